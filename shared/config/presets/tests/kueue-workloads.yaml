# reclaim test --preset kueue-workloads kueue-workloads.yaml
apiVersion: batch/v1
kind: Job
metadata: { namespace: batch, name: training-with-a-long-name, uid: uid-live }
---
apiVersion: v1
kind: Pod
metadata: { namespace: batch, name: left-running, labels: { batch.kubernetes.io/controller-uid: uid-orphaning } }
status: { phase: Running }
---
apiVersion: v1
kind: Pod
metadata: { namespace: batch, name: left-finished, labels: { batch.kubernetes.io/controller-uid: uid-finished } }
status: { phase: Succeeded }
---
# No Job has its UID.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-deleted-1a2b3
  annotations: { kube-reclaim/expect: planned }
  labels: { kueue.x-k8s.io/job-uid: uid-deleted }
---
# Its Job is gone, and the pod that it left has finished.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-finished-1a2b3
  annotations: { kube-reclaim/expect: planned }
  labels: { kueue.x-k8s.io/job-uid: uid-finished }
---
# Its Job exists, under a name that was cut short here.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-training-with-1a2b3
  annotations: { kube-reclaim/expect: live }
  labels: { kueue.x-k8s.io/job-uid: uid-live }
---
# Its Job is gone, but left a pod running.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-orphaning-1a2b3
  annotations: { kube-reclaim/expect: live }
  labels: { kueue.x-k8s.io/job-uid: uid-orphaning }
---
# It is a JobSet's.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: jobset-deleted-1a2b3
  annotations: { kube-reclaim/expect: none }
  labels: { kueue.x-k8s.io/job-uid: uid-of-a-jobset }
---
# Its owner is of another kind, whatever its name says.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-ray-1a2b3
  annotations: { kube-reclaim/expect: none }
  labels: { kueue.x-k8s.io/job-uid: uid-of-a-rayjob }
  ownerReferences: [{ apiVersion: ray.io/v1, kind: RayJob, name: ray, uid: uid-of-a-rayjob, controller: true }]
---
# Someone made it by hand.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-by-hand
  annotations: { kube-reclaim/expect: none }
---
# It is MultiKueue's copy, whose Job is in the manager cluster.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata:
  namespace: batch
  name: job-remote-1a2b3
  annotations: { kube-reclaim/expect: none }
  labels: { kueue.x-k8s.io/job-uid: uid-in-the-manager, kueue.x-k8s.io/multikueue-origin: multikueue }
