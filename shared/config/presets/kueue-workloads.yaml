# Deletes the Kueue Workloads that hold quota for a Job which is gone, once no pod of that Job runs.
name: kueue-workloads
type: claim
risk: >-
  Its quota goes to the next Workload in the queue at once, and an undo would not take that back.

# MultiKueue's copy on a worker cluster has the UID of a Job in the manager cluster, and no ownerReference.
holder:
  group: kueue.x-k8s.io
  kind: Workload
  labelSelector: kueue.x-k8s.io/job-uid,!kueue.x-k8s.io/multikueue-origin
# Workloads of every kind carry that label. Once orphaned, only the start of the name tells which kind it was.
when: >-
  size(self.metadata.?ownerReferences.orValue([])) > 0
    ? self.metadata.ownerReferences.all(r, r.kind == "Job" && r.apiVersion.startsWith("batch/"))
    : self.metadata.name.startsWith("job-")
ownerKinds: [Job.batch, Pod]
# The garbage collector gets its turn first, however long its backlog.
confirmAfter: 10m

# By UID: the Job's name may have been cut short in the Workload's.
usedBy:
  - group: batch
    kind: Job
    refs: '[object.metadata.uid]'
    key: &uid self.metadata.labels["kueue.x-k8s.io/job-uid"]
  # A delete that orphans the Workload leaves the Job's pods running too.
  - kind: Pod
    when: '!(object.?status.?phase.orValue("") in ["Succeeded", "Failed"])'
    refs: >-
      ["batch.kubernetes.io/controller-uid", "controller-uid"].map(label, object.metadata.?labels[?label].orValue("")) +
      object.metadata.?ownerReferences.orValue([]).map(r, r.uid)
    key: *uid

# A reservation lasts until the Workload has finished. Its pods that have finished give their share back earlier.
holds: >-
  self.?status.?conditions.orValue([]).exists(c, c.type + c.status in ["FinishedTrue", "QuotaReservedFalse"]) ? [] :
  self.?status.?admission.?podSetAssignments.orValue([]).map(given,
    cel.bind(pods, self.spec.podSets.filter(s, s.name == given.name).map(s, s.?count.orValue(1)).sum(),
    cel.bind(done, self.status.?reclaimablePods.orValue([]).filter(r, r.name == given.name).map(r, r.count).sum(), {
      "quota": "ClusterQueue " + self.status.admission.clusterQueue,
      "amounts": given.?resourceUsage.orValue({}),
      "flavors": given.?flavors.orValue({}),
      "share": done == 0 ? [1, 1] : [pods - done, given.?count.orValue(pods)]
    })))
