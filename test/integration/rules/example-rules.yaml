# Rules that use every field of the rule types. Each has a scene in documented-rules.test.ts, or a story in stories.ts.
- name: seat-leases
  type: claim
  holder: { group: example.com, kind: SeatLease }
  owner: { group: apps, kind: Deployment, name: { cel: self.spec.workload } }

- name: pod-scratch
  type: claim
  holder: { kind: ConfigMap, labelSelector: example.com/scratch-of }
  when: '!self.?immutable.orValue(false)'
  owner: { kind: Pod, name: { cel: 'self.metadata.labels["example.com/scratch-of"]' } }

- name: finished-seats
  type: claim
  holder: { group: example.com, kind: SeatLease, labelSelector: pod }
  owner:
    kind: Pod
    name: { cel: self.metadata.labels.pod }
    goneWhen: owner.status.phase in ["Succeeded", "Failed"]

- name: unused-pools
  type: claim
  holder: { group: example.com, kind: Pool }
  usedBy:
    - group: apps
      kind: Deployment
      labelSelector: pool
      when: object.spec.replicas > 0
      refs: '[object.metadata.labels.pool]'

- name: team-members
  type: entries
  holder: { group: example.com, kind: Team }
  ledgers:
    - { path: status.namespaces, owner: { kind: Namespace, name: { cel: entry } }, count: status.size }

- name: team-accounts
  type: entries
  holder: { group: example.com, kind: Team }
  ledgers:
    - path: spec.accounts
      owner:
        kind: ServiceAccount
        namespace: { cel: 'entry.split("/")[0]' }
        name: { cel: 'entry.split("/")[1]' }

- name: rosters
  type: entries
  holder: { group: example.com, kind: Roster }
  ledgers:
    - path: spec.targets
      owner:
        group: { cel: 'entry.?group.orValue("")' }
        kind: { cel: entry.kind }
        name: { cel: entry.name }
    - path: status.pods
      owner: { kind: Pod, name: { cel: key }, uid: { cel: entry.uid } }

- name: shifts
  type: entries
  holder: { group: example.com, kind: Roster }
  ledgers:
    - path: status.shifts[*].workers
      when: entry.kind == "Pod"
      owner: { kind: Pod, name: { cel: entry.name } }
      count: status.shifts[*].size
      total: { path: status.used, amounts: entry.requests }
      whenEmpty: { remove: ['status.shifts[*].lead'] }

- name: settings-in-use
  type: finalizer
  holder: { kind: ConfigMap }
  finalizer: example.com/in-use
  usedBy:
    - kind: Pod
      refs: object.spec.?volumes.orValue([]).map(v, v.?configMap.?name.orValue(""))

- name: storage-uninstalled
  type: finalizer
  holder: { group: storage.example.com, kind: '*' }
  finalizer: ['storage.example.com/*', detach.example.com]
  dangerous: true
