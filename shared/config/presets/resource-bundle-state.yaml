# Removes the entries of deleted objects from a ResourceBundleState's status, in ONAP's shape and in EMCO's.
name: resource-bundle-state
type: entries
risk: >-
  Only the status changes. The monitor lists an object again when that is made or changed.

holder: { group: k8splugin.io, kind: ResourceBundleState }

# The monitor lists only objects that it has seen, so an entry never comes before its owner, and one that comes
# back is listed anew.
confirmAfter: 0s
lookup: { sameNamespace: true }

# Entries may lack kind, namespace and UID. Each list's name gives the kind.
ledgers:
  - path: status.podStatuses
    owner:
      kind: Pod
      name: &name { cel: entry.metadata.name }
      namespace: &namespace { cel: 'entry.metadata.?namespace.orValue("")' }
      uid: &uid { cel: 'entry.metadata.?uid.orValue("")' }
  - path: status.serviceStatuses
    owner: { kind: Service, name: *name, namespace: *namespace, uid: *uid }
  - path: status.configMapStatuses
    owner: { kind: ConfigMap, name: *name, namespace: *namespace, uid: *uid }
  - path: status.secretStatuses
    owner: { kind: Secret, name: *name, namespace: *namespace, uid: *uid }
  - path: status.deploymentStatuses
    owner: { group: apps, kind: Deployment, name: *name, namespace: *namespace, uid: *uid }
  - path: status.daemonSetStatuses
    owner: { group: apps, kind: DaemonSet, name: *name, namespace: *namespace, uid: *uid }
  - path: status.statefulSetStatuses
    owner: { group: apps, kind: StatefulSet, name: *name, namespace: *namespace, uid: *uid }
  - path: status.jobStatuses
    owner: { group: batch, kind: Job, name: *name, namespace: *namespace, uid: *uid }
  - path: status.ingressStatuses
    owner: { group: networking.k8s.io, kind: Ingress, name: *name, namespace: *namespace, uid: *uid }
  - path: status.csrStatuses
    owner: { group: certificates.k8s.io, kind: CertificateSigningRequest, name: *name, uid: *uid }
  - path: status.resourceStatuses
    owner:
      group: { cel: 'entry.?group.orValue("")' }
      kind: { cel: entry.kind }
      name: { cel: entry.name }
      namespace: { cel: 'entry.?namespace.orValue("")' }
