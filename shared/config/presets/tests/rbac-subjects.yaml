# reclaim test --preset rbac-subjects rbac-subjects.yaml
apiVersion: v1
kind: ServiceAccount
metadata: { namespace: shop, name: web }
---
# A subject without a namespace is in the binding's. Users and groups aren't counted.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: shop
  name: editors
  annotations: { kube-reclaim/expect: 'planned, live, planned' }
subjects:
  - { kind: ServiceAccount, namespace: shop, name: deleted }
  - { kind: User, name: deleted }
  - { kind: Group, name: deleted }
  - { kind: ServiceAccount, name: web }
  - { kind: ServiceAccount, namespace: elsewhere, name: web }
---
# It is Kubernetes' own.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: shop
  name: system:image-builders
  annotations: { kube-reclaim/expect: none }
subjects: [{ kind: ServiceAccount, namespace: shop, name: builder }]
---
# It is HNC's copy of a parent namespace's binding.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: shop-canary
  name: editors
  labels: { hnc.x-k8s.io/inherited-from: shop }
  annotations: { kube-reclaim/expect: none }
subjects: [{ kind: ServiceAccount, namespace: shop, name: deleted }]
