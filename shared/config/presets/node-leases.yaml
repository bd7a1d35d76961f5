# Deletes the heartbeat Leases of Nodes that are gone. A kubelet that starts before its Node exists leaves one with no
# ownerReference, which the garbage collector never takes.
name: node-leases
type: claim
risk: >-
  A kubelet that is still running makes its Lease again within seconds.

holder: { group: coordination.k8s.io, kind: Lease }
namespaces: { include: [kube-node-lease] }
# A kubelet's Lease is held under its own name, unlike a lock that another program keeps there. One that is still being
# renewed belongs to a kubelet whose Node is yet to be registered.
when: >-
  self.metadata.namespace == "kube-node-lease" &&
  self.?spec.?holderIdentity.orValue(self.metadata.name) == self.metadata.name &&
  (!self.?spec.?renewTime.hasValue() || now - timestamp(self.spec.renewTime) > duration("1m"))
# A Node that comes back is given a new Lease, so the wait is only to give the garbage collector its turn.
confirmAfter: 5s

owner: { kind: Node, name: { cel: self.metadata.name } }
