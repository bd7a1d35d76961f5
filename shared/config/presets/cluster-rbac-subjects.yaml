# Removes deleted ServiceAccounts from ClusterRoleBindings, as whoever creates one of that name would inherit the grant.
name: cluster-rbac-subjects
type: entries
dangerous: true
risk: >-
  An account that is yet to be made, or that a tool such as Flux only impersonates, loses a grant in every namespace.

# A grant may be for an account that is yet to come, or that is only impersonated.
trusted: false

holder: { group: rbac.authorization.k8s.io, kind: ClusterRoleBinding }
# The API server writes these back when it starts, and their accounts are made only once they are needed.
when: '!self.metadata.name.startsWith("system:")'

ledgers:
  - path: subjects
    when: entry.kind == "ServiceAccount"
    owner:
      kind: ServiceAccount
      namespace: { cel: entry.namespace }
      name: { cel: entry.name }
