# Removes deleted ServiceAccounts from RoleBindings, as whoever creates one of that name would inherit the grant.
name: rbac-subjects
type: entries
dangerous: true
risk: >-
  An account that is yet to be made, or that a tool such as Flux only impersonates, loses the grant.

# A grant may be for an account that is yet to come, or that is only impersonated.
trusted: false

# HNC refuses every edit of its copies, and updates them when their source changes.
holder: { group: rbac.authorization.k8s.io, kind: RoleBinding, labelSelector: '!hnc.x-k8s.io/inherited-from' }
# The API server writes these back when it starts, and their accounts are made only once they are needed.
when: '!self.metadata.name.startsWith("system:")'

ledgers:
  - path: subjects
    when: entry.kind == "ServiceAccount"
    owner:
      kind: ServiceAccount
      namespace: { cel: 'entry.?namespace.orValue("")' }
      name: { cel: entry.name }
