import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { defineConfig, scan } from '../../../shared/index.js';
import {
  AS_TERMINAL,
  crd,
  eventually,
  findTool,
  heldWidget,
  namespaceObject,
  projectRoot,
  reclaim,
  spawnReclaim,
  startChild,
  startProxy,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { MINUTE } from '../harness.js';
import { armAndSweep, AT_ONCE, PATIENCE, reportOf, run, suggest } from './support.js';

const RBAC = 'rbac.authorization.k8s.io';

describeWith(['cluster', 'kubectl'], 'reclaim scan', () => {
  const cluster = useCluster({ crds: [crd({ group: 'example.com', kind: 'Widget' })] });
  const proxy = use(() => startProxy(cluster));

  beforeEach(() => proxy.reset());
  beforeAll(async () => {
    const widgets = Array.from({ length: 500 }, (_, index) => heldWidget('shop', `w${index}`));
    await cluster.createAll([namespaceObject('shop'), ...widgets]);
    await cluster.request('DELETE', '/apis/example.com/v1/namespaces/shop/widgets');
  });

  async function grant(user: string, rules: object[], namespace?: string): Promise<{ kubeconfig: string }> {
    const kind = namespace ? 'Role' : 'ClusterRole';
    const common = { apiVersion: `${RBAC}/v1`, metadata: { namespace, name: user } };
    const binding = { roleRef: { apiGroup: RBAC, kind, name: user }, subjects: [{ kind: 'User', name: user }] };
    return apply(user, [
      { ...common, kind, rules },
      { ...common, kind: `${kind}Binding`, ...binding },
    ]);
  }

  /** Waits until the authorizer has heard of these. */
  async function apply(user: string, objects: object[]): Promise<{ kubeconfig: string }> {
    await cluster.createAll(objects);
    const resourceAttributes = { verb: 'list', group: 'example.com', resource: 'widgets', namespace: 'shop' };
    const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', metadata: {} };
    await eventually(
      async () => (await cluster.create({ ...review, spec: { user, resourceAttributes } })).status.allowed,
    );
    return cluster.user(user);
  }

  it('shows 500 objects with one cause as one group, and ends with the next command', async () => {
    const { code, stdout } = await run(cluster, 'scan', ...AT_ONCE, '--context', 'lab');
    expect(code).toBe(0);
    const steady = stdout.replace(/for \w+\./, 'for AGE.').replace(/Scanned .* in/, 'Scanned … in');
    expect(steady.replace(cluster.kubeconfig, 'FILE')).toMatchInlineSnapshot(`
      "1. The finalizer example.com/cleanup is not being removed, and its operator is gone  [stuck-finalizer]
         found     500 objects: Widget shop/w0, shop/w1, shop/w2 and 497 more
         why       shop/w0: Terminating for AGE. According to managedFields, sandbox added the finalizer.
         operator  No workload is granted widgets by name.
         it left   CustomResourceDefinition widgets.example.com
         risk      This finalizer is unknown. Stripping it skips whatever its controller cleans up, here or in a cloud.
         fix       If its controller is gone for good, clean up by hand and remove this one finalizer. Otherwise get it running.

      Scanned … in lab.
      Found 500 problems (500 warning), from 1 cause.
      Next, cure this; it shows each step's risk, and asks:
        reclaim fix --stuck-for 0s --apply --kubeconfig FILE --context lab
      "
    `);
  });

  it('lists every one in JSON, and exits 1 with --check', async () => {
    const { code, stdout } = await run(cluster, 'scan', ...AT_ONCE, '--check', '-o', 'json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ version: 1, ok: true, errors: [], problems: { length: 500 } });
  });

  it("measures the default wait on the server's clock", async () => {
    const ahead = `--import=data:text/javascript,Date.now=(now=>()=>now()+${60 * MINUTE})(Date.now)`;
    const local = await reclaim(['scan', '--check'], { env: { KUBECONFIG: cluster.kubeconfig, NODE_OPTIONS: ahead } });
    expect(local).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(
        'No problems.\nLeft out 500 that began less than 10m ago (--stuck-for): 500 stuck-finalizer.',
      ),
    });

    proxy.intercept(
      () => true,
      async (_request, { forward, reply }) => {
        const { status, body } = await forward();
        reply(status, body, { date: new Date(Date.now() + 11 * MINUTE).toUTCString() });
      },
    );
    expect((await reportOf(proxy, 'scan')).problems).toHaveLength(500);
  });

  it('shows progress on a terminal while it waits', async () => {
    const env = { KUBECONFIG: proxy.kubeconfig, NODE_OPTIONS: AS_TERMINAL };
    const shown = () => /Working for \w+: \d+ of \d+ kinds, [\d,]+ objects/.test(child.stderr);
    proxy.intercept(
      ({ path }) => path.endsWith('/widgets'),
      () => eventually(shown, PATIENCE),
    );
    const child = spawnReclaim(['scan', '-o', 'json'], { env });
    expect(JSON.parse((await child.done).stdout).ok).toBe(true);
    expect(shown()).toBe(true);
  });

  it("gives a limited identity what it can see, and one line on what it couldn't", async () => {
    const reader = await grant('reader', [
      { apiGroups: ['example.com', RBAC, 'apiregistration.k8s.io'], resources: ['*'], verbs: ['list'] },
    ]);
    const { code, stdout, stderr } = await run(reader, 'scan', ...AT_ONCE);
    expect(code).toBe(1);
    expect(stdout).toContain('Found 500 problems (500 warning), from 1 cause. The scan is incomplete.');
    expect(stderr).toMatch(/^error: lab: this identity may not read \d+ kinds: .* and \d+ more .*rbac --scan.*\n$/);
  });

  it('lets a tenant scan their own namespace, and tells them how', async () => {
    const tenant = await grant('tenant', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }], 'shop');
    expect((await run(tenant, 'scan')).stderr).toContain('-n NAME scans one namespace');
    const { problems, errors } = await reportOf(tenant, 'scan', ...AT_ONCE, '-n', 'shop');
    expect(problems).toHaveLength(500);
    expect(errors.filter(({ forbidden }) => !forbidden)).toEqual([]);
  });

  it.each([
    ['user-0', [], ['Secret']],
    ['user-1', ['--with-secrets'], []],
  ])('needs no more than the role that rbac --scan prints for %s %j', async (user, flags, unread) => {
    const { stdout } = await run(cluster, 'rbac', '--scan', '--user', user, '--name', user, ...flags);
    const objects = parseAllDocuments(stdout).map((document) => document.toJS());
    expect(new Set(objects[0].rules.flatMap(({ verbs }: any) => verbs))).toEqual(new Set(['get', 'list']));
    expect(stdout).not.toContain('*');

    const identity = await apply(user, objects);
    expect((await reportOf(identity, 'scan')).errors.map((error) => error.unread)).toEqual(unread);
    expect(await run(identity, 'scan', '--skip', 'secrets')).toMatchObject({ code: 0, stderr: '' });
  });

  it.each([
    [['--stuck-for', 'soon'], 'Expected a duration'],
    [['-n', 'Not_A_Name'], 'is not a valid namespace'],
    [['--skip', 'secrest'], 'cannot skip "secrest"'],
    [['--suggest', 'no/such/folder.yaml'], '--suggest cannot write'],
    [['--apply'], "unknown option '--apply'"],
  ])('refuses %j', async (flags, message) => {
    expect(await run(cluster, 'scan', ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });

  it('gives up on kinds that hang without asking for them again and again', async () => {
    const hanging = proxy.intercept(
      ({ path, query }) => Boolean(query.limit) && !path.endsWith('/namespaces'),
      (_request, { hang }) => hang(),
    );
    const { errors } = await scan(defineConfig({ clusters: [proxy.config()], requestTimeout: '3s' }), {
      stuckFor: 0,
    });
    expect(errors.length).toBeGreaterThan(50);
    expect(hanging.hits).toBeLessThan(2 * errors.length);
  });

  it('replaces its own suggestions, and no other file', async () => {
    const config = writeTemp('reclaim.yaml', 'rules: []\n');
    expect(await run(cluster, 'scan', '--suggest', config)).toMatchObject({ code: 2 });
    expect(readFileSync(config, 'utf8')).toBe('rules: []\n');

    const { file } = await suggest(cluster);
    expect((await run(cluster, 'scan', '--suggest', file)).stdout).toContain('had no rule to suggest');
    expect(readFileSync(file, 'utf8')).toContain('rules: []');
  });

  it("is what a sweep points to when it finds no preset's system", async () => {
    expect(await run(cluster, 'sweep')).toMatchObject({ code: 0, stdout: expect.stringContaining('run reclaim scan') });
  });

  it("answers to kubectl reclaim, once the package's commands are on the PATH", async () => {
    const folder = tempDir();
    const { bin } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
    for (const [name, file] of Object.entries<string>(bin)) symlinkSync(join(projectRoot, file), join(folder, name));
    const env = { KUBECONFIG: cluster.kubeconfig, PATH: `${folder}:${process.env.PATH}` };
    const exit = await startChild(findTool('kubectl')!, ['reclaim', 'scan'], { env }).done;
    expect(exit).toMatchObject({ code: 0, stdout: expect.stringContaining('No problems.') });
  });

  it('suggests one rule for the 500, which spares what is deleted later', async () => {
    const suggested = await suggest(cluster);
    expect(suggested.text.match(/mode: dry-run/g)).toHaveLength(1);
    const later = await cluster.create(heldWidget('shop', 'later'));
    await cluster.delete(later);

    expect(await armAndSweep(cluster, suggested)).toHaveLength(500);
    expect(await cluster.list('example.com/v1', 'Widget')).toMatchObject([{ metadata: { name: 'later' } }]);
  });
});
