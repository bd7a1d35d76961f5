// The loader and the JSON Schema are both held to these.

export const claim = { name: 'a', type: 'claim', holder: { group: 'example.com', kind: 'SeatLease' } };
export const ledger = { path: 'status.names', owner: { kind: 'Namespace', name: { cel: 'entry' } } };
export const entries = { ...claim, type: 'entries', ledgers: [ledger] };
export const finalizer = { ...claim, type: 'finalizer', finalizer: 'example.com/hold' };

const owner = { kind: 'Pod', name: 'a' };
const server = { name: 'a', server: 'https://api.example.com' };
const gke = { project: 'acme', location: 'europe-west1', cluster: 'main' };
const rule = (base: object, overrides?: object) => ({ rules: [{ ...base, ...overrides }] });
const cluster = (fields: object) => ({ clusters: [{ name: 'a', ...fields }] });

const users = { kind: 'Pod', refs: '[object.metadata.name]' };
const members = { ...users, amounts: '{"pods": 1}' };
const total = { ...claim, type: 'total', total: { path: 'status.used', keys: 'spec.hard' }, members };
const withLedger = (fields: object) => rule(entries, { ledgers: [{ ...ledger, ...fields }] });
const sum = (path: string) => ({ path, amounts: 'entry.used' });

const PERILOUS = [
  ...['Namespace', 'Node', 'PersistentVolume', 'PersistentVolumeClaim'].map((kind) => ({ kind })),
  { group: 'core', kind: 'Node' },
  { group: '', kind: 'Node' },
  { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' },
];

export const EXAMPLE = `# Every form of cluster.
mode: enforce
concurrency: 32
clusters:
  - name: prod
    gke: {project: acme, location: europe-west1, cluster: main}
  - name: lab
    kubeconfig: {path: ./kubeconfig, context: lab}
  - name: milo
    server: https://api.example.com
    caFile: /secrets/ca.crt
    tokenFile: /secrets/token
    projects: milo
    projectNames: {include: ["canary-*"], exclude: []}
    mode: dry-run
pubsub: {project: acme, events: events, shards: shards, recheck: recheck, deadLetter: dead}
journal: {topic: journal}
rules:
  - preset: milo-quota
    brake: {count: 500}
  - name: seat-leases
    type: claim
    holder: {group: example.com, kind: SeatLease}
    owner: {group: apps, kind: Deployment, name: {cel: "self.spec.workload"}}
  - name: team-members
    type: entries
    holder: {group: example.com, kind: Team}
    ledgers:
      - {path: status.namespaces, owner: {kind: Namespace, name: {cel: entry}}, count: status.size}
`;

type Config = Record<string, unknown>;

export const ACCEPTED: [string, Config][] = [
  ['a total', rule(total)],
  ['a finalizer rule with usedBy alone', rule(finalizer, { usedBy: [users] })],
  [
    'patterns on a whole group',
    rule(finalizer, { holder: { group: 'a.io', kind: '*' }, finalizer: ['a.io/*', 'b'], dangerous: true }),
  ],
  [
    'a ledger in a list',
    withLedger({ path: 'a[*].b', when: 'key != 0', total: sum('a[*].c'), whenEmpty: { remove: ['d'] } }),
  ],
  ['nothing at all', {}],
  ['enforce with a journal', { mode: 'enforce', journal: { file: 'journal.jsonl' } }],
  ['the current context', cluster({ kubeconfig: {} })],
  ['projects on GKE', cluster({ gke, projects: 'milo' })],
  ['a server with a path', cluster({ server: 'https://api.example.com/k8s/lab' })],
  ['plain http on loopback', cluster({ server: 'http://127.0.0.1:8001' })],
  ['a claim with only ownerReferences', rule(claim)],
  ['a Node of another group', rule(claim, { holder: { group: 'longhorn.io', kind: 'Node' } })],
  ['a path with an escaped dot', rule(entries, { ledgers: [{ ...ledger, path: 'data.a\\.json' }] })],
  ['an owner whose name only begins like a variable', rule(claim, { owner: { kind: 'Pod', name: 'self-service' } })],
  ['a confirmAfter of a minute', rule(claim, { confirmAfter: '1m' })],
  ['a version, which changes nothing', { version: 1 }],
  ['a brake that always holds', rule(claim, { brake: { count: 0, percent: 0 } })],
  ['a finalizer with an owner', rule(finalizer, { owner })],
  ['a finalizer with releaseFirst', rule(finalizer, { releaseFirst: true })],
  ['a bare finalizer that says dangerous', rule(finalizer, { dangerous: true })],
  ['a part of a map of a preset', rule({ preset: 'milo-quota', holder: { labelSelector: 'a=b' } })],
  ['a restart', rule({ preset: 'hnc-quota', restart: { namespace: 'hnc-system', deployment: 'hnc' } })],
  ['a preset twice, by two names', { rules: [{ preset: 'pie-probes' }, { preset: 'pie-probes', name: 'b' }] }],
  ...PERILOUS.map((holder): [string, Config] => [
    `a claim on ${JSON.stringify(holder)} that says dangerous`,
    rule(claim, { holder, dangerous: true }),
  ]),
];

/** Each with the start of its message. */
export const REFUSED: [Config, string][] = [
  [rule(claim, { usedBy: [] }), 'rules[0].usedBy: Too small'],
  [rule(claim, { usedBy: [{ ...users, kind: 'Secret' }] }), 'rules[0].usedBy[0].kind: may not read Secrets'],
  [
    rule(total, { members: { ...members, group: 'core', kind: 'Secret' } }),
    'rules[0].members.kind: may not read Secrets',
  ],
  [
    rule(claim, { owner: { ...owner, kind: 'Secret', goneWhen: 'true' } }),
    'rules[0].owner.goneWhen: may not read Secrets',
  ],
  [rule(claim, { holder: { group: 'a.io', kind: '*' } }), 'rules[0].holder.kind: expected a kind'],
  [rule(finalizer, { owner, holder: { kind: '*' } }), "rules[0].holder.kind: '*' needs a holder.group"],
  [rule(finalizer, { owner, finalizer: '*' }), 'rules[0].finalizer: a pattern needs a fixed prefix'],
  [rule(finalizer, { owner, finalizer: ['a', '*.a.io/b'] }), 'rules[0].finalizer[1]: a pattern needs a fixed prefix'],
  [rule(finalizer, { owner, finalizer: [] }), 'rules[0].finalizer: Too small'],
  [{ version: 3 }, 'version: expected one of 1|2'],
  [{ modes: 'enforce' }, 'modes: unknown key "modes"'],
  [{ mode: 'apply' }, 'mode: expected one of "dry-run"|"enforce"'],
  [{ mode: 'enforce' }, 'mode: enforce mode needs a journal'],
  [{ concurrency: 0 }, 'concurrency: Too small'],
  [{ concurrency: 1025 }, 'concurrency: Too big'],
  [{ concurrency: '8' }, 'concurrency: expected number'],
  [{ requestTimeout: 15 }, 'requestTimeout: expected a duration such as 90s'],
  [{ requestTimeout: '1d' }, 'requestTimeout: expected a duration such as 90s or 1h30m, not "1d"'],
  [{ journal: {} }, 'journal: needs exactly one of topic and file'],
  [{ journal: { topic: 'a', file: 'b' } }, 'journal: needs exactly one of topic and file'],
  [{ pubsub: {} }, 'pubsub.project: is missing'],
  [{ watch: { maxStreams: 0 } }, 'watch.maxStreams: Too small'],
  [cluster({}), 'clusters[0]: a cluster needs exactly one of gke, kubeconfig and server'],
  [cluster({ ...server, gke }), 'clusters[0]: a cluster needs exactly one'],
  [cluster({ ...server, name: 'a/b' }), 'clusters[0].name: expected a name without'],
  [cluster({ gke: { project: 'a', cluster: 'b' } }), 'clusters[0].gke.location: is missing'],
  [cluster({ server: 'http://api.example.com' }), 'clusters[0].server: expected an https:// URL'],
  [cluster({ server: 'http://127.0.0.1.example.com' }), 'clusters[0].server: expected an https:// URL'],
  [cluster({ server: 'api.example.com' }), 'clusters[0].server: expected an https:// URL'],
  [cluster({ gke, tokenFile: 'token' }), 'clusters[0].tokenFile: needs server'],
  [cluster({ gke, caFile: 'ca.crt' }), 'clusters[0].caFile: needs server'],
  [cluster({ gke, projectNames: {} }), 'clusters[0].projectNames: needs projects'],
  [cluster({ gke, projects: 'all' }), 'clusters[0].projects: expected "milo"'],
  [rule({ preset: 'milo' }), 'rules[0].preset: unknown preset "milo"; the presets are: hnc-quota, milo-quota, pie'],
  [rule(claim, { preset: '../milo-quota' }), 'rules[0].preset: unknown preset'],
  [rule({ preset: 'milo-quota', ledgers: [ledger] }), 'rules[0].ledgers: unknown key "ledgers"'],
  [rule({ preset: 'milo-quota', brake: { counts: 1 } }), 'rules[0].brake.counts: unknown key "counts"'],
  [rule({ preset: 'milo-quota', when: null }), 'rules[0].when: expected string'],
  [rule({ preset: 'hnc-quota', restart: { namespace: 'a' } }), 'rules[0].restart.deployment: is missing'],
  [rule({ name: 'a' }), 'rules[0].type: a rule needs a preset, or a type'],
  [rule({ type: 'claim', holder: claim.holder }), 'rules[0].name: is missing'],
  [rule(claim, { holder: { kind: 'Deployment.apps' } }), 'rules[0].holder.kind: expected a kind such as'],
  [rule(claim, { holder: { group: 'apps/v1', kind: 'A' } }), 'rules[0].holder.group: expected an API group'],
  [rule(claim, { holder: { kind: 'A', labelSelector: { a: 'b' } } }), 'rules[0].holder.labelSelector: expected string'],
  [rule(claim, { owner: { kind: 'Pod' } }), 'rules[0].owner.name: is missing'],
  [rule(claim, { owner: { ...owner, name: '' } }), 'rules[0].owner.name: Too small'],
  [rule(claim, { owner: { ...owner, name: 7 } }), 'rules[0].owner.name: expected text, or {cel:'],
  [rule(claim, { owner: { ...owner, group: 'apps/v1' } }), 'rules[0].owner.group: expected an API group'],
  [rule(claim, { owner: { ...owner, name: { cel: 'self.a', x: 1 } } }), 'rules[0].owner.name.x: unknown key "x"'],
  ...['group', 'kind', 'name', 'namespace', 'uid'].map((key): [Config, string] => [
    rule(claim, { owner: { ...owner, [key]: 'self.spec.workload' } }),
    `rules[0].owner.${key}: is taken as text; to compute it, write {cel: "self.spec.workload"}`,
  ]),
  [
    rule(entries, { ledgers: [{ ...ledger, owner: { kind: 'Pod', name: 'entry.name' } }] }),
    'rules[0].ledgers[0].owner.name: is taken as text; to compute it, write {cel: "entry.name"}',
  ],
  [rule(claim, { ownerKinds: ['pods'] }), 'rules[0].ownerKinds[0]: expected Kind.group'],
  [rule(claim, { brake: { percent: 101 } }), 'rules[0].brake.percent: Too big'],
  [rule(claim, { brake: { count: -1 } }), 'rules[0].brake.count: Too small'],
  [rule(claim, { grace: { byUid: '-1m' } }), 'rules[0].grace.byUid: expected a duration'],
  [rule(claim, { confirmAfter: 'soon' }), 'rules[0].confirmAfter: expected a duration'],
  [rule(claim, { when: '' }), 'rules[0].when: invalid CEL'],
  [rule(entries, { ledgers: [] }), 'rules[0].ledgers: Too small'],
  [rule(entries, { ledgers: [{ ...ledger, path: 'a..b' }] }), 'rules[0].ledgers[0].path: expected a dotted path'],
  [rule(finalizer), 'rules[0]: with neither owner nor releaseFirst'],
  [rule(finalizer, { releaseFirst: false, dangerous: false }), 'rules[0]: with neither owner nor releaseFirst'],
  [rule({ preset: 'milo-quota', holder: { group: '', kind: 'Node' } }), 'rules[0].holder.kind: a mistake would'],
  ...PERILOUS.map((holder): [Config, string] => [rule(claim, { holder }), 'rules[0].holder.kind: a mistake would']),
];

/** What a JSON Schema has no words for. */
export const REFUSED_BY_THE_LOADER_ALONE: [Config, string][] = [
  [
    rule(claim, { usedBy: [{ ...users, refs: '"a"' }] }),
    'rules[0].usedBy[0].refs: invalid CEL: it yields string, not list',
  ],
  [
    rule(claim, { usedBy: [{ ...users, refs: '[self.a]' }] }),
    'rules[0].usedBy[0].refs: invalid CEL: Unknown variable: self',
  ],
  [
    rule(total, { members: { ...members, amounts: '1' } }),
    'rules[0].members.amounts: invalid CEL: it yields int, not map',
  ],
  [
    rule(total, { total: { path: 'status.zones[*].used' } }),
    'rules[0].total.path: [*] is only for the paths of a ledger',
  ],
  [withLedger({ count: 'a[*].size' }), "rules[0].ledgers[0].count: may hold [*] only where the ledger's own path does"],
  [withLedger({ total: sum('status') }), 'rules[0].ledgers[0].total.path: must lie outside the ledger'],
  [
    withLedger({ path: 'a[*].b', whenEmpty: { remove: ['a[*]'] } }),
    'rules[0].ledgers[0].whenEmpty.remove[0]: must name a field',
  ],
  [
    withLedger({ path: 'a[*].b', whenEmpty: { remove: ['a'] } }),
    'rules[0].ledgers[0].whenEmpty.remove[0]: may not hold a list',
  ],
  [
    rule(entries, {
      ledgers: [
        { ...ledger, whenEmpty: { remove: ['a'] } },
        { ...ledger, path: 'a.b' },
      ],
    }),
    'rules[0].ledgers[0].whenEmpty.remove[0]: must lie outside the other',
  ],
  [
    rule(entries, { ledgers: ['a', 'b'].map((path) => ({ ...ledger, path, total: sum('c') })) }),
    'rules[0].ledgers[0].total.path: is the total of another',
  ],
  [{ clusters: [server, server] }, 'clusters[1].name: the name "a" is used twice'],
  [{ rules: [claim, entries] }, 'rules[1].name: the name "a" is used twice'],
  [{ requestTimeout: '99ms' }, 'requestTimeout: must lie between 100ms and 1h'],
  [rule(claim, { confirmAfter: '61s' }), 'rules[0].confirmAfter: may be 60s at most'],
  [rule(claim, { when: 'self.a ==' }), 'rules[0].when: invalid CEL'],
  [rule(claim, { when: '"text"' }), 'rules[0].when: invalid CEL: it yields string, not bool'],
  [rule(claim, { owner: ledger.owner }), 'rules[0].owner.name.cel: invalid CEL: Unknown variable: entry'],
  [rule(entries, { ledgers: [ledger, { ...ledger, path: 'status' }] }), 'rules[0].ledgers: two ledgers have the same'],
  [rule(entries, { ledgers: [{ ...ledger, count: 'status.names.n' }] }), 'rules[0].ledgers[0].count: must lie outside'],
];
