# Frees the terminating pods that wait to be counted by a Job which no longer exists.
name: job-pods
type: finalizer
risk: >-
  The pod vanishes with its logs. No Job is left that could miss it.

holder: { kind: Pod }
finalizer: batch.kubernetes.io/job-tracking
# A pod whose controller is of another kind is that controller's to count. An orphaned pod has only its labels.
when: >-
  cel.bind(controllers, self.metadata.?ownerReferences.orValue([]).filter(r, r.?controller.orValue(false)),
    controllers.all(r, r.kind == "Job" && r.apiVersion.startsWith("batch/")) &&
    (self.metadata.?ownerReferences.orValue([]).exists(r, r.kind == "Job" && r.apiVersion.startsWith("batch/")) ||
      ["batch.kubernetes.io/job-name", "job-name"].exists(label, label in self.metadata.?labels.orValue({}))))
# A Job's UID never returns.
confirmAfter: 0s

owner:
  group: batch
  kind: Job
  name:
    cel: >-
      (self.metadata.?ownerReferences.orValue([]).filter(r, r.kind == "Job" && r.apiVersion.startsWith("batch/")).map(r, r.name) +
        ["batch.kubernetes.io/job-name", "job-name"].map(label, self.metadata.?labels[?label].orValue(""))).filter(name, name != "")[0]
  # A namesake never counts its predecessor's pods. A pod that tells no UID waits for any Job of that name.
  goneWhen: >-
    cel.bind(uids,
      (self.metadata.?ownerReferences.orValue([]).filter(r, r.kind == "Job").map(r, r.uid) +
        ["batch.kubernetes.io/controller-uid", "controller-uid"].map(label, self.metadata.?labels[?label].orValue(""))).filter(uid, uid != ""),
      size(uids) > 0 && !(owner.metadata.uid in uids))
