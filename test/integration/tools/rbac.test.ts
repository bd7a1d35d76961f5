import { expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { configMap, QUOTA_API, reclaim, startStubbornHnc, claimFor, orphan, pod } from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { applyRbac, configFlags, fullQuota, staleBundle, strandedPod, wrongTotal } from '../cli/cli-stories.js';
import { MINUTE, reclaimer } from '../harness.js';
import { volumeClaim } from '../rules/stories.js';

describeWith(['cluster'], 'reclaim rbac', () => {
  const cluster = useCluster();
  const as = (user: string) => ({ config: () => cluster.config({ tokenFile: cluster.user(user).tokenFile }) });

  async function rbac(rule: string | object, ...flags: string[]) {
    const { code, stdout, stderr } = await reclaim([
      'rbac',
      '--user',
      'reclaimer',
      ...configFlags(cluster, [rule]),
      ...flags,
    ]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).not.toContain('*');
    const objects = parseAllDocuments(stdout).map((document) => document.toJS());
    const rules: any[] = objects.flatMap((object) => object.rules ?? []);
    return { yaml: stdout, objects, rules, resources: rules.flatMap(({ resources }) => resources) };
  }

  const stories: [string, (ns: string) => Promise<unknown>, object][] = [
    ['milo-quota', (ns) => fullQuota(cluster, ns, 1, 1), { released: 1 }],
    ['hnc-quota', (ns) => wrongTotal(cluster, `${ns}-tree`), { corrected: 1 }],
    ['resource-bundle-state', (ns) => staleBundle(cluster, ns), { released: 2 }],
    ['pie-probes', (ns) => strandedPod(cluster, ns), { released: 1 }],
  ];

  it.each(stories)('for %s is enough for a dry run, and for a sweep', async (preset, create, counts) => {
    await create(await cluster.namespace());
    const product = reclaimer(as('reclaimer'), [preset]);
    product.advance(11 * MINUTE);
    expect((await product.sweep()).ok).toBe(false);

    const reading = await rbac(preset, '--read-only');
    expect(reading.rules.flatMap(({ verbs }) => verbs).filter((verb) => !/^(get|list|watch)$/.test(verb))).toEqual([]);
    const revoke = await applyRbac(cluster, reading.yaml);
    const dryRun = await product.sweep({}, { apply: false, buckets: true });
    await revoke();
    expect(dryRun).toMatchObject({ ok: true, counts: { planned: Object.values(counts)[0] } });
    expect(dryRun.warnings).toBeUndefined();

    const writing = await rbac(preset);
    onTestFinished(async () => void (await revokeWriting()));
    const revokeWriting = await applyRbac(cluster, writing.yaml);
    const sweep = await product.sweep();
    expect(sweep).toMatchObject({ ok: true, counts });
    expect(sweep.warnings).toBeUndefined();

    const needsSecrets = preset === 'resource-bundle-state';
    expect(writing.resources.includes('secrets')).toBe(needsSecrets);
    expect(/^# Secrets are granted because rule/m.test(writing.yaml)).toBe(needsSecrets);
  });

  it('takes owner kinds from claims and policies, or else from ownerKinds alone', async () => {
    const ns = await cluster.namespace();
    const trigger = { resource: { apiVersion: 'networking.datumapis.com/v1alpha1', kind: 'Connector' } };
    const made = await cluster.createAll([
      claimFor(await cluster.create(configMap(ns, 'a'))),
      claimFor({ apiVersion: 'absent.example.com/v1', kind: 'Gadget', metadata: { namespace: ns, name: 'a' } }),
      { apiVersion: QUOTA_API, kind: 'ClaimCreationPolicy', metadata: { name: 'connectors' }, spec: { trigger } },
    ]);
    onTestFinished(async () => void (await Promise.all(made.map((object) => cluster.delete(object)))));

    const found = await rbac('milo-quota');
    expect(found.resources).toEqual(expect.arrayContaining(['configmaps', 'connectors']));
    expect(found.yaml).toContain('# Rule milo-quota names Gadget.absent.example.com, which is not served');

    const listed = await rbac({ preset: 'milo-quota', ownerKinds: ['Deployment.apps'] });
    expect(listed.resources.filter((name) => /configmaps|connectors|deployments/.test(name))).toEqual(['deployments']);
    expect(listed.yaml).not.toContain('#');
  });

  it('leaves Secrets out when ownerKinds does', async () => {
    const { resources } = await rbac({ preset: 'resource-bundle-state', ownerKinds: ['ConfigMap'] });
    expect(resources).toEqual([
      'configmaps',
      'events',
      'namespaces',
      'resourcebundlestates',
      'resourcebundlestates/status',
    ]);
  });

  it('grants nudges and restarts by name, and that is enough for both', async () => {
    const quota = await wrongTotal(cluster, 'stubborn');
    const hnc = await startStubbornHnc(cluster, quota, { configmaps: '6' });
    onTestFinished(hnc.stop);
    const labels = { app: 'hnc' };
    const deployment = await cluster.create({
      ...{ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { namespace: 'default', name: 'hnc' } },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'registry.example/hnc' }] } },
      },
    });
    const rule = { preset: 'hnc-quota', restart: { namespace: 'default', deployment: 'hnc' } };
    const { yaml, rules, objects } = await rbac(rule);
    const patched = rules.filter(({ verbs }) => verbs.includes('patch'));
    expect(Object.fromEntries(patched.map(({ resources, resourceNames }) => [resources[0], resourceNames]))).toEqual({
      hierarchicalresourcequotas: undefined,
      resourcequotas: ['hrq.hnc.x-k8s.io'],
      deployments: ['hnc'],
    });
    expect(objects.find(({ kind }) => kind === 'Role').metadata.namespace).toBe('default');

    const revoke = await applyRbac(cluster, yaml);
    onTestFinished(async () => void (await revoke()));
    const product = reclaimer(as('reclaimer'), [rule]);
    // The wait after a write lasts until the stand-in has reverted it, however busy the machine is.
    product.runtime.clock.sleep = () => hnc.setUsed({ configmaps: '6' });
    expect(await product.sweep({ namespace: 'stubborn' })).toMatchObject({ errors: [], counts: { waiting: 1 } });
    product.advance(3 * MINUTE);
    expect(await product.sweep({ namespace: 'stubborn' })).toMatchObject({ errors: [], counts: { contested: 1 } });
    const { annotations } = (await cluster.get(deployment))!.spec.template.metadata;
    expect(Object.keys(annotations)).toEqual(['kubectl.kubernetes.io/restartedAt']);
  });

  it('grants writes only in the namespaces that a rule names', async () => {
    const ns = await cluster.namespace();
    await orphan(cluster, ns, 'a');
    const rule = { preset: 'milo-quota', namespaces: { include: [ns] } };
    const { yaml, objects } = await rbac(rule, '--name', 'one-team');
    const deleting = objects.filter(({ rules }) => rules?.some(({ verbs }: any) => verbs.includes('delete')));
    expect(deleting).toMatchObject([{ kind: 'Role', metadata: { name: 'one-team', namespace: ns } }]);

    const revoke = await applyRbac(cluster, yaml);
    onTestFinished(async () => void (await revoke()));
    expect(await reclaimer(as('reclaimer'), [rule]).sweep()).toMatchObject({ ok: true, counts: { released: 1 } });
  });

  const verbsOn = (objects: any[], resource: string) =>
    objects.flatMap(({ metadata, rules = [] }) =>
      rules.flatMap(({ resources, verbs }: any) => (resources[0] === resource ? [[metadata.namespace, ...verbs]] : [])),
    );
  const scratch = { name: 'scratch', type: 'claim', holder: { group: 'example.com', kind: 'SeatLease' } };

  it("prints the memory's namespace and Role, only for a rule that uses it", async () => {
    const { objects } = await rbac('rbac-subjects');
    expect(objects[0]).toEqual({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-reclaim' } });
    expect(verbsOn(objects, 'configmaps')).toEqual([['kube-reclaim', 'get', 'create', 'patch']]);
    expect(verbsOn((await rbac('rbac-subjects', '--read-only')).objects, 'configmaps')).toEqual([
      ['kube-reclaim', 'get'],
    ]);
    expect((await rbac('job-pods')).yaml).not.toMatch(/kind: Namespace|configmaps/);
  });

  it('grants a read-only process its Lease, and the state of its notifications', async () => {
    const settings = { state: { namespace: 'ops' }, notify: [{ type: 'slack', urlEnv: 'SLACK' }] };
    for (const mode of ['--read-only', '--scan']) {
      const flags = [...configFlags(cluster, ['job-pods'], settings), mode, '--leader-elect', '-o', 'json'];
      const { items } = JSON.parse((await reclaim(['rbac', '--user', 'a', ...flags])).stdout);
      expect(items[0]).toMatchObject({ kind: 'Namespace', metadata: { name: 'ops' } });
      const role = items.filter(({ kind }: any) => kind === 'Role');
      expect(verbsOn(role, 'configmaps')).toEqual([['ops', 'get', 'create', 'patch']]);
      expect(verbsOn(role, 'leases')).toEqual([['ops', 'get', 'create', 'patch']]);
    }
  });

  it("grants what Kubernetes 1.36 asks for a DRA claim's status, the binding in the whole cluster", async () => {
    const { objects } = await rbac({ preset: 'dra-reservations', namespaces: { include: ['gpu'] } });
    expect(verbsOn(objects, 'resourceclaims/status')).toEqual([['gpu', 'patch']]);
    expect(verbsOn(objects, 'resourceclaims/binding')).toEqual([[undefined, 'patch']]);
    expect(verbsOn(objects, 'resourceclaims/driver')).toEqual([['gpu', 'arbitrary-node:patch']]);
  });

  it("grants a user's rule the reads that tell whether a holder owns a volume", async () => {
    const ns = await cluster.namespace();
    await cluster.create(volumeClaim(ns, 'scratch', await cluster.create(pod(ns, 'web'))));
    const { objects } = await rbac({ ...scratch, namespaces: { include: [ns] } });
    expect(verbsOn(objects, 'persistentvolumeclaims')).toEqual([[ns, 'list']]);
    expect(verbsOn(objects, 'pods')).toEqual([[ns, 'get']]);
    expect((await rbac({ ...scratch, dangerous: true })).yaml).not.toContain('persistentvolumeclaims');
  });

  it('says why a rule in mode: dry-run gets no writes', async () => {
    const { yaml, rules } = await rbac({ preset: 'pie-probes', mode: 'dry-run' });
    expect(rules.flatMap(({ verbs }) => verbs)).not.toContain('patch');
    expect(yaml).toContain('# Rule pie-probes is granted only reads, because of mode: dry-run');
  });

  it('prints a List as JSON, for several users', async () => {
    const { objects } = await rbac('pie-probes', '--user', 'reader', '-o', 'json');
    expect(objects).toMatchObject([
      { kind: 'List', items: [{ kind: 'ClusterRole' }, { subjects: [{ name: 'reclaimer' }, { name: 'reader' }] }] },
    ]);
  });

  it('prints nothing rather than a role that may lack something', async () => {
    const exit = await reclaim(['rbac', '--user', 'a', ...configFlags(as('stranger'), ['milo-quota'])]);
    expect(exit).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('403') });
  });

  it('points to --scan where there are no rules', async () => {
    const exit = await reclaim(['rbac', '--user', 'a', ...configFlags(cluster, [])]);
    expect(exit).toMatchObject({ code: 2, stderr: expect.stringContaining('add --scan') });
  });

  it('is for one cluster at a time', async () => {
    const clusters = ['a', 'b'].map((name) => cluster.config({ name }));
    const exit = await reclaim(['rbac', '--user', 'a', ...configFlags(cluster, ['milo-quota'], { clusters })]);
    expect(exit).toMatchObject({ code: 2, stderr: expect.stringContaining('choose a or b with --cluster') });
  });
});
