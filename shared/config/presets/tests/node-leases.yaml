# reclaim test --preset node-leases node-leases.yaml
apiVersion: v1
kind: Node
metadata: { name: unreachable }
---
# Its Node is gone.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: kube-node-lease
  name: deleted
  annotations: { kube-reclaim/expect: planned }
spec: { holderIdentity: deleted, leaseDurationSeconds: 40, renewTime: '2025-03-01T10:00:00.123456Z' }
---
# Its kubelet has stopped, but its Node exists.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: kube-node-lease
  name: unreachable
  annotations: { kube-reclaim/expect: live }
spec: { holderIdentity: unreachable, leaseDurationSeconds: 40, renewTime: '2025-03-01T10:00:00.123456Z' }
---
# It has no Node yet, and its kubelet is renewing it. The date is one that stays fresh.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: kube-node-lease
  name: registering
  annotations: { kube-reclaim/expect: none }
spec: { holderIdentity: registering, leaseDurationSeconds: 40, renewTime: '2999-01-01T00:00:00.000000Z' }
---
# It is another program's lock.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: kube-node-lease
  name: maintenance
  annotations: { kube-reclaim/expect: none }
spec: { holderIdentity: drainer-7f9c, leaseDurationSeconds: 3600, renewTime: '2025-03-01T10:00:00.123456Z' }
---
# It is in another namespace.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  namespace: shop
  name: leader
  annotations: { kube-reclaim/expect: none }
spec: { holderIdentity: leader }
