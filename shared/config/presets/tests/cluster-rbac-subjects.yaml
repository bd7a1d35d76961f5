# reclaim test --preset cluster-rbac-subjects cluster-rbac-subjects.yaml
apiVersion: v1
kind: ServiceAccount
metadata: { namespace: ci, name: deployer }
---
# Users and groups aren't counted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: admins
  annotations: { kube-reclaim/expect: 'planned, live' }
subjects:
  - { kind: ServiceAccount, namespace: kube-system, name: tiller }
  - { kind: User, name: tiller }
  - { kind: Group, name: 'system:serviceaccounts:deleted' }
  - { kind: ServiceAccount, namespace: ci, name: deployer }
---
# It is Kubernetes' own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: system:controller:route-controller
  annotations: { kube-reclaim/expect: none }
subjects: [{ kind: ServiceAccount, namespace: kube-system, name: route-controller }]
