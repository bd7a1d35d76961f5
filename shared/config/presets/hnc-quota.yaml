# Corrects the subtree totals of HNC's HierarchicalResourceQuotas.
name: hnc-quota
type: rollup
risk: >-
  A running HNC writes its own figure back, and enforces what it has in memory. Only a restart changes that.

holder: { group: hnc.x-k8s.io, kind: HierarchicalResourceQuota }
# A fork of HNC has scoped quotas, which total other ResourceQuotas than the ones below.
when: size(self.?spec.?scopeSelector.?matchExpressions.orValue([])) == 0

total: { path: status.used, keys: spec.hard }
# A healthy HNC lags its members by some hundred milliseconds.
confirmAfter: 2s
controller: { namespace: hnc-system, deployment: hnc-controller-manager }

# By name: the fork's scoped quotas carry the same label, and would be counted twice.
members:
  kind: ResourceQuota
  name: hrq.hnc.x-k8s.io
  path: status.used
  managed: self.metadata.?labels[?"hnc.x-k8s.io/included-namespace"].orValue("") == "true"

# Parents in HNC's own order of precedence. Tree labels lag behind a move, and stop at a halted namespace.
hierarchy:
  group: hnc.x-k8s.io
  kind: HierarchyConfiguration
  name: hierarchy
  parent: >-
    cel.bind(manager, self.metadata.?annotations[?"hnc.x-k8s.io/managed-by"].orValue(""),
    cel.bind(anchor, self.metadata.?annotations[?"hnc.x-k8s.io/subnamespace-of"].orValue(""),
      manager != "" && manager != "hnc.x-k8s.io" ? ""
      : anchor != "" && !has(self.metadata.deletionTimestamp) ? anchor
      : link.?spec.?parent.orValue("")))
