# reclaim test --preset resource-quota resource-quota.yaml
#
# One claim of 200Mi exists. Three more creates of it were refused as duplicates, and charged all the same.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { namespace: shop, name: data }
    spec: { resources: { requests: { storage: 200Mi } } }
  - apiVersion: v1
    kind: ResourceQuota
    metadata: { namespace: shop, name: storage, annotations: { kube-reclaim/expect: planned } }
    spec: { hard: { requests.storage: 800Mi } }
    status: { hard: { requests.storage: 800Mi }, used: { requests.storage: 800Mi } }
  - apiVersion: v1
    kind: ResourceQuota
    metadata: { namespace: shop, name: claims, annotations: { kube-reclaim/expect: live } }
    spec: { hard: { persistentvolumeclaims: '4' } }
    status: { hard: { persistentvolumeclaims: '4' }, used: { persistentvolumeclaims: '1' } }
  # Kubernetes counts only the requests of an extended resource, so nothing is guessed for this key.
  - apiVersion: v1
    kind: ResourceQuota
    metadata: { namespace: shop, name: odd, annotations: { kube-reclaim/expect: kept } }
    spec: { hard: { limits.example.com/gpu: '4' } }
    status: { hard: { limits.example.com/gpu: '4' }, used: { limits.example.com/gpu: '4' } }
