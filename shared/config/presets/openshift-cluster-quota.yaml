# Removes deleted namespaces from an OpenShift ClusterResourceQuota, each with its share of the total.
name: openshift-cluster-quota
type: entries
risk: >-
  The other namespaces may use up the freed share at once.

holder: { group: quota.openshift.io, kind: ClusterResourceQuota }

# A namespace that comes back is given a new entry.
confirmAfter: 5s

ledgers:
  - path: status.namespaces
    owner: { kind: Namespace, name: { cel: entry.namespace } }
    # OpenShift moves the total by differences and never adds it up again, so the entry must not go alone.
    total: { path: status.total.used, amounts: 'entry.?status.?used.orValue({})' }

holds: '[{"quota": "ClusterResourceQuota " + self.metadata.name, "amounts": entry.?status.?used.orValue({})}]'
