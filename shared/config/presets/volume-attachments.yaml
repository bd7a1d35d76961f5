# Deletes the VolumeAttachments of deleted Nodes. The attacher then detaches the volume, and removes its own finalizer.
name: volume-attachments
type: claim
dangerous: true
risk: >-
  The disk is detached. If the machine still runs although its Node is gone, what it was writing may be lost.

holder: { group: storage.k8s.io, kind: VolumeAttachment }
# A Node may register again, and then needs its attachments.
confirmAfter: 10m

owner: { kind: Node, name: { cel: self.spec.nodeName } }
# The machine may outlive its Node, and its pods go on writing.
usedBy:
  - kind: Pod
    when: '!(object.?status.?phase.orValue("") in ["Succeeded", "Failed"])'
    refs: '[object.?spec.?nodeName.orValue("")]'
    key: self.spec.nodeName
