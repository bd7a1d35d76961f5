# reclaim test --preset volume-attachments volume-attachments.yaml
apiVersion: v1
kind: Node
metadata: { name: node-1 }
---
# Its Node is gone.
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata:
  name: stranded
  annotations: { kube-reclaim/expect: planned }
  finalizers: [external-attacher/disk-example-com]
spec: { nodeName: deleted }
---
# Its Node exists.
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata:
  name: attached
  annotations: { kube-reclaim/expect: live }
  finalizers: [external-attacher/disk-example-com]
spec: { nodeName: node-1 }
---
# It has been deleted, and only the attacher knows when the volume is detached.
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata:
  name: detaching
  annotations: { kube-reclaim/expect: waiting }
  finalizers: [external-attacher/disk-example-com]
  deletionTimestamp: '2025-03-01T10:00:00Z'
spec: { nodeName: deleted }
---
apiVersion: v1
kind: Pod
metadata: { namespace: shop, name: db-0 }
spec: { nodeName: cut-off }
status: { phase: Running }
---
apiVersion: v1
kind: Pod
metadata: { namespace: shop, name: backup }
spec: { nodeName: deleted }
status: { phase: Succeeded }
---
# Its Node is gone, but a pod there hasn't finished.
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata:
  name: in-use
  annotations: { kube-reclaim/expect: live }
  finalizers: [external-attacher/disk-example-com]
spec: { nodeName: cut-off }
