# Drops a DRA ResourceClaim's reservations for pods that are gone, finished or replaced.
name: dra-reservations
type: entries
risk: >-
  The device may be given to another pod at once. If the old pod's node is only cut off, both may then use it.

holder: { group: resource.k8s.io, kind: ResourceClaim }

# A pod's UID never returns, so the wait is only to give Kubernetes' controller its turn.
confirmAfter: 5s

ledgers:
  - path: status.reservedFor
    when: entry.resource == "pods" && entry.?apiGroup.orValue("") == ""
    owner:
      kind: Pod
      name: { cel: entry.name }
      uid: { cel: entry.uid }
      goneWhen: owner.metadata.uid != entry.uid || owner.?status.?phase.orValue("") in ["Succeeded", "Failed"]
    # Kubernetes' controller frees a device only when it removes the last reservation itself.
    whenEmpty:
      remove: [status.allocation, status.devices]
      finalizers: [resource.kubernetes.io/delete-protection]
