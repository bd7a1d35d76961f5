import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { defineConfig, type Problem, scan, type ScanReport } from '../../../shared/index.js';
import {
  aggregatedApi,
  batchJob,
  CLEANUP,
  configMap,
  conversionBy,
  crd,
  eventually,
  headlessService,
  heldWidget,
  type KubeObject,
  merge,
  namespaceObject,
  orphan,
  pod,
  type ProxiedRequest,
  referenceTo,
  startProxy,
  volumeClaim,
  webhookConfiguration,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { deployment, endpointOf, grantOf } from './operators.js';
import { chainsOf, PATIENCE, reportOf, run, summaryOf } from './support.js';

const HELD = { metadata: { finalizers: [CLEANUP] } };
const RELICS = crd({ group: 'relics.example.com', kind: 'Relic' });
const ONE_VERSION = merge(crd({ group: 'single.example.com', kind: 'Single' }), conversionBy('no-converter'));
const OPERATORS = ['running', 'scaled', 'crashing', 'removed', 'reporting', 'leading', 'named', 'outside'];
const ownedBy = (owner: KubeObject) => ({
  metadata: { ownerReferences: [referenceTo(owner, { blockOwnerDeletion: true })] },
});
const rulesFor = (operation: string, resource: string, overrides?: object) => ({
  rules: [{ operations: [operation], apiGroups: [''], apiVersions: ['*'], resources: [resource], ...overrides }],
});
const selecting = (name: string) => merge(headlessService('default', name), { spec: { selector: { app: name } } });

// No controller runs here, so what is planted stays as it is. One scan sees it all.
describeWith(['cluster'], 'a scan of planted faults', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  const rules = [{ preset: 'node-leases', grace: { byName: '0s' }, confirmAfter: '0s' }];
  const config = () => defineConfig({ clusters: [cluster.config()], rules });
  let report: ScanReport;
  const on = (name: string): Problem[] => report.problems.filter(({ object }) => object.name === name);

  async function deleted(object: KubeObject, options?: object): Promise<KubeObject> {
    const created = await cluster.create(object);
    await cluster.delete(created, options);
    return created;
  }
  const withStatus = async (object: KubeObject, status: object) =>
    cluster.patch(await cluster.create(object), { status }, 'status');

  async function plantChains(): Promise<void> {
    await cluster.createAll(['wiped', 'down', 'ignored', 'shielded', 'empty'].map((name) => namespaceObject(name)));
    const mounting = (volume: object) => ({ spec: { nodeName: 'node-1', volumes: [volume] } });
    const scratch = { volumeClaimTemplate: { spec: volumeClaim('', '', '1Gi').spec } };
    await cluster.createAll([
      pod('default', 'database', mounting({ name: 'data', persistentVolumeClaim: { claimName: 'data' } })),
      pod('default', 'builder', mounting({ name: 'scratch', ephemeral: scratch })),
      { apiVersion: 'relics.example.com/v1', kind: 'Relic', metadata: { name: 'urn', ...HELD.metadata } },
      deployment('wiped', 'forgotten'),
      volumeClaim('wiped', 'forgotten-data', '1Gi'),
    ]);
    for (const name of ['data', 'builder-scratch']) await deleted(volumeClaim('default', name, '1Gi'));
    for (const [namespace, name] of Object.entries({ wiped: 'stranded', down: 'refused', ignored: 'let-through' }))
      await deleted(heldWidget(namespace, name));
    await deleted(
      heldWidget(
        'default',
        'child',
        ownedBy(await deleted(configMap('default', 'parent'), { propagationPolicy: 'Foreground' })),
      ),
    );
    for (const [name, propagationPolicy] of Object.entries({ fore: 'Foreground', orphaning: 'Orphan' }))
      await cluster.create(
        configMap('shielded', `of-${name}`, ownedBy(await deleted(configMap('shielded', name), { propagationPolicy }))),
      );

    await withStatus(
      { apiVersion: 'v1', kind: 'Node', metadata: { name: 'cut-off' } },
      { conditions: [{ type: 'Ready', status: 'Unknown' }] },
    );
    await deleted(pod('default', 'unheard', { ...HELD, spec: { nodeName: 'cut-off' } }), { gracePeriodSeconds: 1 });
    await deleted(pod('default', 'lingering', { spec: { nodeName: 'cut-off' } }), { gracePeriodSeconds: 1 });
    await deleted(pod('default', 'graceful', { spec: { nodeName: 'cut-off' } }), { gracePeriodSeconds: 3600 });

    const wiped = namespaceObject('wiped');
    for (const object of [RELICS, wiped, namespaceObject('empty')]) await cluster.delete(object);
    // The usual advice for a stuck namespace.
    await cluster.request('PUT', '/api/v1/namespaces/wiped/finalize', { ...(await cluster.get(wiped)), spec: {} });
  }

  async function plantOperators(): Promise<void> {
    const things = OPERATORS.map((name) =>
      deleted({ ...heldWidget('default', name), apiVersion: `${name}.test/v1`, kind: 'Thing' }),
    );
    await cluster.createAll([
      ...['running', 'scaled', 'crashing', 'removed'].flatMap((name) =>
        grantOf(`${name}.test`, 'default', `${name}-operator`),
      ),
      deployment('default', 'scaled-operator', 0),
      ...Object.entries({ named: 'system:serviceaccount:default:scaled-operator', outside: 'laptop' }).flatMap(
        ([name, user]) => {
          const [, role, binding] = grantOf(`${name}.test`, 'default', name);
          return [role, { ...binding, subjects: [{ kind: 'User', name: user }] }];
        },
      ),
      deployment('default', 'crashing-operator'),
      {
        apiVersion: 'coordination.k8s.io/v1',
        kind: 'Lease',
        metadata: { namespace: 'default', name: '1a2b3c4d.leading.test' },
        spec: { renewTime: new Date().toISOString().replace('Z', '000Z') },
      },
      deployment('default', 'paused-api', 0),
      selecting('paused-api'),
      aggregatedApi('paused-api'),
    ]);
    await withStatus(deployment('default', 'running-operator'), { replicas: 1, readyReplicas: 1 });
    await deleted(configMap('default', 'balanced', { metadata: { finalizers: ['service.running.test/resources'] } }));
    await deleted(configMap('default', 'sibling', { metadata: { finalizers: ['ingress.cloud.test/resources'] } }));
    await cluster.createAll([
      ...grantOf('elb.cloud.test', 'default', 'balancer'),
      deployment('default', 'balancer', 0),
    ]);
    const reporting = (await Promise.all(things))[OPERATORS.indexOf('reporting')];
    const lastTransitionTime = (await cluster.get(reporting))!.metadata.deletionTimestamp;
    const conditions = [
      { type: 'Ready', status: 'False', reason: 'BucketNotEmpty', message: 'hunter2', lastTransitionTime },
    ];
    await cluster.patch(reporting, { status: { conditions } }, 'status');
  }

  async function plantStakes(): Promise<void> {
    const set = await cluster.create(
      configMap('default', 'between', ownedBy(await deleted(heldWidget('default', 'postgres')))),
    );
    const cloud = { metadata: { finalizers: ['finalizer.managedresource.crossplane.io'] } };
    await cluster.createAll([
      volumeClaim('default', 'pgdata', '1Gi', ownedBy(set)),
      volumeClaim(
        'default',
        'wal',
        '1Gi',
        ownedBy(
          await deleted(
            heldWidget('default', 'crunchy', {
              metadata: { finalizers: ['postgres-operator.crunchydata.com/finalizer'] },
            }),
          ),
        ),
      ),
      heldWidget('default', 'bucket', merge(cloud as any, ownedBy(await deleted(heldWidget('default', 'stack'))))),
    ]);
    await cluster.create(
      namespaceObject(
        'child',
        ownedBy(await deleted(namespaceObject('parent-tenant', { metadata: { finalizers: ['example.com/tenant'] } }))),
      ),
    );
    await deleted(heldWidget('default', 'kept', { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } }));
  }

  async function plantLeftovers(): Promise<void> {
    const revision = (name: string, version: number, status: string): KubeObject => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: {
        namespace: 'default',
        name: `${name}.v${version}`,
        labels: { owner: 'helm', name, version: `${version}`, status },
      },
    });
    const volume = {
      capacity: { storage: '5Gi' },
      accessModes: ['ReadWriteOnce'],
      csi: { driver: 'disk.test', volumeHandle: 'a' },
    };
    await Promise.all([
      withStatus(
        { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'released' }, spec: volume },
        { phase: 'Released' },
      ),
      withStatus(volumeClaim('default', 'lost', '2Gi'), { phase: 'Lost' }),
      cluster.createAll([
        revision('web', 9, 'deployed'),
        revision('web', 10, 'pending-upgrade'),
        revision('mended', 1, 'pending-install'),
        revision('mended', 2, 'deployed'),
        ...['www-nginx-0', 'www-mounted-0'].map((name) => volumeClaim('default', name, '3Gi')),
        pod('default', 'mounting', {
          spec: { volumes: [{ name: 'www', persistentVolumeClaim: { claimName: 'www-mounted-0' } }] },
        }),
        {
          apiVersion: 'coordination.k8s.io/v1',
          kind: 'Lease',
          metadata: { namespace: 'kube-node-lease', name: 'old-node' },
        },
        grantOf('', 'default', 'former-admin')[2],
      ]),
    ]);
  }

  const plantWebhooks = () =>
    cluster.createAll([
      ...['restarting', 'portless', 'healthy', 'no-pods'].map((name) => headlessService('default', name)),
      endpointOf('restarting', { conditions: { ready: false } }),
      ...['portless', 'healthy'].map((name) => endpointOf(name)),
      webhookConfiguration('restarting', 'down'),
      webhookConfiguration('optional', 'ignored', { failurePolicy: 'Ignore' }),
      webhookConfiguration('healthy', 'nowhere'),
      webhookConfiguration('portless', 'nowhere', { clientConfig: { service: { port: 9443 } } }),
      webhookConfiguration('no-pods', 'nowhere', rulesFor('CREATE', 'pods')),
      webhookConfiguration('outdated', 'nowhere', rulesFor('CREATE', 'pods', { apiVersions: ['v1beta1'] })),
      webhookConfiguration('everything', 'empty', rulesFor('*', '*/*')),
      webhookConfiguration('shield', 'shielded', {
        ...rulesFor('*', 'configmaps'),
        objectSelector: { matchLabels: { tier: 'gold' } },
      }),
    ]);

  beforeAll(async () => {
    await cluster.installCrds([
      RELICS,
      ONE_VERSION,
      crd({ group: 'elb.cloud.test', kind: 'Target' }),
      merge(crd({ group: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot' }), {
        metadata: { annotations: { 'api-approved.kubernetes.io': 'unapproved, for a test' } },
      }),
      ...OPERATORS.map((name) => crd({ group: `${name}.test`, kind: 'Thing', status: true })),
    ]);
    await Promise.all([plantChains(), plantOperators(), plantStakes(), plantLeftovers()]);
    for (const name of ['of-fore', 'of-orphaning'])
      await cluster.patch(configMap('shielded', name), { metadata: { labels: { tier: 'gold' } } });
    await plantWebhooks();
    await eventually(async () => {
      report = await scan(config(), { stuckFor: 0 });
      expect(
        ['unheard', 'lingering', 'urn', 'v1beta1.paused-api.example.com'].filter((name) => on(name).length === 0),
      ).toEqual([]);
    }, PATIENCE);
  });

  describe('names what holds each object', () => {
    it.each([
      ['data', ['Pod/database'], 'A pod still mounts the claim', false],
      ['builder-scratch', ['Pod/builder'], 'A pod still mounts the claim', false],
      ['parent', ['Widget/child'], `The finalizer ${CLEANUP} is not being removed`, false],
      ['fore', ['ConfigMap/of-fore → ValidatingWebhookConfiguration/shield'], 'has not deleted a dependent', false],
      [
        'orphaning',
        ['ConfigMap/of-orphaning → ValidatingWebhookConfiguration/shield'],
        'has not released a dependent',
        false,
      ],
      [RELICS.metadata.name, ['Relic/urn'], `The finalizer ${CLEANUP} is not being removed`, false],
      ['unheard', ['Pod/unheard'], 'Node cut-off is unreachable', true],
      ['stranded', ['Widget/stranded'], 'Namespace wiped was removed before its contents', false],
      ['refused', ['ValidatingWebhookConfiguration/restarting'], 'has no ready endpoint', false],
      ['empty', ['ValidatingWebhookConfiguration/everything'], 'is gone', false],
    ])('%s waits for %j', (name, chains, cause, curable) => {
      const [problem] = on(name).filter(({ type }) => type.startsWith('stuck-'));
      // The APIService that is down holds every namespace.
      expect(chainsOf(problem).filter((chain) => !chain.startsWith('APIService'))).toEqual(chains);
      expect(problem.causes!.map((each) => each.cause).join()).toContain(cause);
      expect(problem.curable).toBe(curable);
    });

    it('blames no webhook that is skipped when it fails', () => {
      expect(on('let-through').map(chainsOf)).toEqual([[]]);
    });

    it('explains any terminating object, with nothing but its own chain', async () => {
      const { problems } = await reportOf(cluster, 'explain', 'configmap/fore');
      expect(problems.map(summaryOf)).toEqual([
        'dead-webhook ValidatingWebhookConfiguration/shield',
        'stuck-finalizer ConfigMap/fore',
      ]);
      const { code, stdout } = await run(cluster, 'explain', 'pod/lingering');
      expect([code, stdout]).toEqual([
        0,
        expect.stringMatching(/^Pod default\/lingering is held\n.*Node cut-off is unreachable/),
      ]);
    });
  });

  it.each([
    ['running', 'running', 'Deployment default/running-operator', false],
    ['scaled', 'down', 'Deployment default/scaled-operator, which is granted things by name, is scaled to zero', false],
    ['balanced', 'running', 'Deployment default/running-operator', false],
    ['sibling', 'down', 'Deployment default/balancer', false],
    ['named', 'down', 'Deployment default/scaled-operator', false],
    ['outside', 'unknown', 'User laptop', false],
    ['crashing', 'down', 'has no ready pod', false],
    ['reporting', 'running', 'Ready=False (BucketNotEmpty)', false],
    ['leading', 'running', 'Lease default/1a2b3c4d.leading.test', false],
    ['removed', 'gone', 'Nothing runs as ServiceAccount default/removed-operator', true],
    ['v1beta1.paused-api.example.com', 'down', 'Deployment default/paused-api', false],
    ['restarting', 'down', 'none is ready', false],
    ['no-pods', 'gone', 'No workload', true],
  ])('says of %s that its operator is %s', (name, state, evidence, curable) => {
    expect(on(name)).toMatchObject([{ operator: { state, evidence: expect.stringContaining(evidence) }, curable }]);
  });

  it('lists what an operator that is gone has left, and quotes no condition', () => {
    expect(on('removed')[0].operator!.left!.map(({ kind }) => kind)).toEqual([
      'CustomResourceDefinition',
      'ClusterRole',
      'ClusterRoleBinding',
    ]);
    expect(JSON.stringify(report)).not.toContain('hunter2');
  });

  it.each([
    ['postgres', 'pgdata', 'destroy data'],
    ['crunchy', 'wal', 'destroy data'],
    ['stack', 'bucket', 'the cloud resource'],
  ])('offers no cure for %s, which would take %s along', (name, atStake, risk) => {
    expect(on(name)).toMatchObject([
      { curable: false, atStake: { name: atStake }, risk: expect.stringContaining(risk) },
    ]);
  });

  it.each([
    ['deployments', 'unknown'],
    ['leases', 'unknown'],
    ['customresourcedefinitions', 'unknown'],
    ['persistentvolumeclaims', 'gone'],
    ['volumesnapshots', 'gone'],
  ])('offers no cure if it may not read %s', async (plural, state) => {
    proxy.reset();
    proxy.intercept(
      ({ path }) => path.endsWith(`/${plural}`),
      (_request, { reply }) => reply(403, {}),
    );
    const { problems, scanned, errors } = await scan(defineConfig({ clusters: [proxy.config()] }), {
      stuckFor: 0,
      namespace: 'ignored',
      scheduled: true,
    });
    expect(problems.filter(({ object }) => object.name === 'let-through')).toMatchObject([
      { operator: { state }, curable: false },
    ]);
    expect([scanned.planes[0].notCovered, errors.filter(({ forbidden }) => forbidden)]).toMatchObject([
      { length: 1 },
      [],
    ]);
  });

  /** Whether the finalizer of this object has a cure, in a scan of its namespace through the proxy. */
  async function hasCure({ metadata: { namespace, name } }: KubeObject, ...skip: string[]): Promise<boolean> {
    const { problems } = await scan(defineConfig({ clusters: [proxy.config()] }), { stuckFor: 0, namespace, skip });
    return problems.find(({ type, object }) => type === 'stuck-finalizer' && object.name === name)!.curable;
  }
  const refuse = (match: (path: string) => boolean) =>
    proxy.intercept(
      ({ path }) => match(path),
      (_request, { reply }) => reply(403, {}),
    );

  describe('offers no cure on a guess', () => {
    let namespace: string;
    beforeEach(async () => {
      proxy.reset();
      namespace = await cluster.namespace();
    });
    const holding = (finalizer: string) => ({ metadata: { finalizers: [finalizer] } });

    it("for a cloud's finalizer, if the Leases are unread", async () => {
      const balancer = holding('service.kubernetes.io/load-balancer-cleanup');
      const service = await deleted(merge(headlessService(namespace, 'balanced-service'), balancer));
      expect([await hasCure(service), await hasCure(service, 'leases')]).toEqual([true, false]);
    });

    it.each([
      ['list', '/seatleases', 'seatleases'],
      ['discovery', '/apis/snapshot.storage.k8s.io/v1', undefined],
    ])('if the %s fails of a kind that the object may own', async (_what, ending, skipped) => {
      const widget = await deleted(heldWidget(namespace, 'may-own'));
      expect(await hasCure(widget)).toBe(true);
      refuse((path) => path.endsWith(ending));
      expect(await hasCure(widget)).toBe(false);
      if (skipped) expect(await hasCure(widget, skipped)).toBe(true);
    });

    it('if it would set off the same finalizer in a dependent, and the operator may be there', async () => {
      const parent = await deleted(configMap(namespace, 'unsure', holding('unknown.invalid/hold')));
      expect(await hasCure(parent)).toBe(true);
      await cluster.create(configMap(namespace, 'kid', merge(holding('unknown.invalid/hold') as any, ownedBy(parent))));
      expect(await hasCure(parent)).toBe(false);
    });

    it("for a preset's finalizer that the preset keeps", async () => {
      const job = await cluster.create(batchJob(namespace, 'counting'));
      const metadata = { finalizers: ['batch.kubernetes.io/job-tracking'], ...ownedBy(job).metadata };
      expect(await hasCure(await deleted(pod(namespace, 'tracked', { metadata })))).toBe(false);
    });

    it("if the conditions that show a controller at work can't be read", async () => {
      const thing = { ...heldWidget('default', 'reporting'), apiVersion: 'reporting.test/v1', kind: 'Thing' };
      const isAgain = ({ path, headers }: ProxiedRequest) =>
        /reporting\.test\/.*things/.test(path) && !headers.accept!.includes('PartialObjectMetadata');
      proxy.intercept(isAgain, (_request, { reply }) => reply(403, {}));
      const { problems } = await scan(defineConfig({ clusters: [proxy.config()] }), { stuckFor: 0 });
      const [{ operator }] = problems.filter(({ object }) => object.name === thing.metadata.name);
      expect(operator!.state).not.toBe('gone');
    });
  });

  it('counts the stale records of a paused namespace as left out, and not as resolved', async () => {
    const paused = { metadata: { annotations: { 'kube-reclaim/paused': 'for a test' } } };
    await cluster.create(namespaceObject('resting', paused));
    await orphan(cluster, 'resting', 'a');
    const { younger } = await scan(config(), { stuckFor: 0, namespace: 'resting' });
    expect(younger.filter(({ type }) => type === 'stale-record')).toHaveLength(1);
  });

  it.each<[string, object]>([
    ['lingering', { type: 'stuck-pod', node: 'cut-off', nodeState: 'unreachable', curable: false }],
    ['no-pods', { type: 'dead-webhook', severity: 'critical', failure: 'no-endpoints' }],
    [
      'portless',
      { type: 'dead-webhook', failure: 'no-port', cause: expect.stringContaining('has no port 9443'), curable: false },
    ],
    ['optional', { type: 'dead-webhook', severity: 'warning', failure: 'gone' }],
    ['forgotten', { type: 'stranded-object', curable: false }],
    ['forgotten-data', { type: 'stranded-object', atStake: { name: 'forgotten-data' } }],
    [
      'web.v10',
      { type: 'stuck-release', command: expect.stringMatching(/^helm rollback web 9 -n default --kube-context .*lab/) },
    ],
    ['released', { type: 'idle-volume', severity: 'info', size: '5Gi', curable: false }],
    ['lost', { type: 'idle-volume', severity: 'warning', size: '2Gi' }],
    ['www-nginx-0', { type: 'idle-volume', size: '3Gi', reason: expect.stringContaining('StatefulSet nginx') }],
    ['old-node', { type: 'stale-record', preset: 'node-leases', risk: expect.stringContaining('kubelet') }],
    ['former-admin', { type: 'stale-record', preset: 'cluster-rbac-subjects', risk: expect.stringContaining('grant') }],
  ])('finds %s', (name, expected) => {
    expect(on(name)).toMatchObject([expected]);
  });

  it.each(['healthy', 'outdated', ONE_VERSION.metadata.name, 'graceful', 'mended.v1', 'www-mounted-0', 'kept'])(
    'does not report %s',
    (name) => {
      expect(on(name)).toEqual([]);
    },
  );

  it.each<[string, object, object, string]>([
    ['a kind between it and a volume claim is unread', { namespace: 'default', skip: ['configmaps'] }, {}, 'postgres'],
    ['it owns a Namespace beyond the scanned one', { namespace: 'parent-tenant' }, {}, 'parent-tenant'],
    [
      'a rule on its kind is a dry run',
      { namespace: 'default' },
      { rules: [{ name: 'r', type: 'claim', holder: { group: 'removed.test', kind: 'Thing' }, mode: 'dry-run' }] },
      'removed',
    ],
  ])('offers no cure if %s', async (_why, options, settings, name) => {
    const { problems } = await scan(defineConfig({ clusters: [cluster.config()], ...settings }), {
      stuckFor: 0,
      ...options,
    });
    expect(problems.filter(({ type, object }) => type === 'stuck-finalizer' && object.name === name)).toMatchObject([
      { curable: false },
    ]);
  });

  it('offers no cure for a preset that the config overrides', () => {
    expect([on('old-node'), on('former-admin')]).toMatchObject([[{ curable: false }], [{ curable: true }]]);
  });

  it('leaves an ignored problem out of what others block, and takes load for no unlistable kind', async () => {
    proxy.reset();
    proxy.intercept(
      ({ path }) => path.endsWith('/rosters'),
      (_request, { reply }) => reply(429, {}),
    );
    const ignore = [{ name: 'refused', reason: 'known' }];
    const { problems } = await scan(defineConfig({ clusters: [proxy.config()], scan: { ignore } }), {
      stuckFor: 0,
      namespace: 'down',
    });
    expect(problems).toMatchObject([{ object: { name: 'restarting' }, blocks: [] }]);
  });

  it('finds what is stranded in a namespace that it is asked about', async () => {
    const { problems } = await scan(config(), { stuckFor: 0, namespace: 'wiped' });
    expect(problems.map(summaryOf)).toEqual(expect.arrayContaining(['stranded-object Deployment/forgotten']));
  });

  it('only counts all of this, under the same ids, until it has lasted', async () => {
    const { problems, younger, ignored } = await scan(config(), { stuckFor: '1d' });
    expect(problems).toEqual([]);
    expect(younger.map(({ id }) => id)).toEqual(expect.arrayContaining(report.problems.map(({ id }) => id)));
    expect(new Set(report.problems.map(({ id }) => id)).size).toBe(report.problems.length);
    expect(ignored).toMatchObject([{ type: 'stuck-finalizer', reason: 'annotated kube-reclaim/keep' }]);
  });

  it('opens with a summary that fits a screen, most severe first', async () => {
    const { stdout } = await run(cluster, 'scan', '--stuck-for', '0s');

    const summary = stdout.slice(0, stdout.indexOf('\n\n')).split('\n');
    expect(summary.length).toBeLessThan(24);
    expect(summary.slice(0, 2)).toEqual([expect.stringMatching(/^# +SEVERITY/), expect.stringMatching(/^1 +critical/)]);
    expect(summary.at(-1)).toEqual(expect.stringMatching(/^Stuck Terminating: .*empty/));
  });
});
