import { describe, expect, it, onTestFinished } from 'vitest';
import { type MockTarget, startTarget, type TargetType, URL_SECRET } from '../../sandbox/chats.js';
import {
  type Child,
  configMap,
  eventually,
  findDebianTool,
  heldWidget,
  type KubeObject,
  reclaim,
  spawnReclaim,
  startChild,
  startProxy,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { decode } from '../../sandbox/wire.js';
import { configFor } from '../harness.js';
import { tunnel } from '../queue/events.support.js';
import { byName } from '../reconcile/unattended.js';
import { lease } from '../user-rules.js';

const PATIENCE = { timeout: 60_000, interval: 100 };
const LISTEN = ['--listen', '127.0.0.1:0'];

const logsOf = (child: Child): any[] => child.stdout.split('\n').slice(0, -1).map(decode);
const logged = (child: Child, fields: object) =>
  logsOf(child).filter((line) => Object.entries(fields).every(([key, value]) => line[key] === value));

async function target(type: TargetType): Promise<MockTarget> {
  const started = await startTarget(type);
  onTestFinished(started.stop);
  return started;
}

async function startProcess(config: object, ...args: string[]) {
  const file = writeTemp('reclaim.yaml', config);
  const child = spawnReclaim(['watch', '--config', file, '--log-format', 'json', ...LISTEN, ...args]);
  onTestFinished(child.stop);
  await child.until(() => logged(child, { event: 'listen' }).length > 0);
  const get = async (path: string, method = 'GET') => {
    const response = await fetch(`http://127.0.0.1:${logged(child, { event: 'listen' })[0].port}${path}`, { method });
    return { status: response.status, text: await response.text() };
  };
  const scans = (cluster = 'lab') => logged(child, { event: 'scan', cluster, complete: true }).length;
  return {
    child,
    get,
    scans,
    /** Waits for a scan that begins after now. */
    scanned: (count = scans()) => eventually(() => scans() >= count + 2, PATIENCE),
    metric: async (series: string) =>
      (await get('/metrics')).text
        .split('\n')
        .find((line) => line.startsWith(`kube_reclaim_${series} `))
        ?.split(' ')[1],
  };
}

describeWith(['cluster', 'prometheus'], 'the long-running process', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));

  async function stuckWidget(namespace: string, name: string): Promise<KubeObject> {
    const widget = await cluster.create(heldWidget(namespace, name));
    await cluster.delete(widget);
    onTestFinished(() => free(widget));
    return widget;
  }
  const free = async (widget: KubeObject) =>
    void (await cluster.request('PATCH', await cluster.pathOf(widget), { metadata: { finalizers: null } }));

  it('scans, exports metrics and tells people once, while a cluster and a target hang', async () => {
    const [namespace, slack, hanging] = [await cluster.namespace(), await target('slack'), await target('webhook')];
    hanging.fail('hang');
    proxy.intercept(
      () => true,
      (_request, { hang }) => hang(),
    );
    onTestFinished(proxy.reset);
    const widget = await stuckWidget(namespace, 'stuck');
    const config = {
      // More of them than scans may run at once.
      clusters: [...['dead', 'b', 'c', 'd', 'e'].map((name) => proxy.config({ name })), cluster.config()],
      requestTimeout: '10m',
      scan: { stuckFor: '0s' },
      notify: [hanging.config(), slack.config()],
    };
    const { child, get, metric, scanned, scans } = await startProcess(config, '--scan-every', '1s', '-n', namespace);

    await eventually(() => slack.messages.length > 0, PATIENCE);
    await scanned();
    expect(slack.messages.map(({ text }) => text)).toEqual(['lab: 1 new problem']);
    expect(JSON.stringify(slack.messages[0])).toContain(`Widget ${namespace}/stuck`);
    expect([hanging.posts > 0, scans('dead')]).toEqual([true, 0]);

    expect(await metric('problems{cluster="lab",type="stuck-finalizer",severity="warning"}')).toBe('1');
    expect(await metric('last_success_timestamp_seconds{cluster="dead",task="scan"}')).toBe('0');
    expect(Number(await metric('last_success_timestamp_seconds{cluster="lab",task="scan"}'))).toBeGreaterThan(1e9);
    expect(await metric('notifications_total{target="slack",result="sent"}')).toBe('1');
    const { text } = await get('/metrics');
    expect(text).not.toContain(namespace);
    const check = await startChild((await findDebianTool('promtool'))!, ['check', 'metrics'], { input: text }).done;
    expect([check.code, check.stdout + check.stderr]).toEqual([0, '']);
    const paths = ['/healthz', '/readyz', '/', '/metrics/../etc'];
    expect(await Promise.all(paths.map(async (path) => (await get(path)).status))).toEqual([200, 200, 404, 404]);
    expect((await get('/healthz', 'POST')).status).toBe(405);

    await free(widget);
    await eventually(() => slack.messages.length > 1, PATIENCE);
    expect(slack.messages[1].text).toBe('lab: 1 problem resolved');
    expect(await metric('problems{cluster="lab",type="stuck-finalizer",severity="warning"}')).toBe('0');

    await hanging.stop();
    child.kill('SIGTERM');
    const { code, stderr } = await child.done;
    expect([code, stderr]).toEqual([0, '']);
    expect(logsOf(child).filter((line) => !(line.time && line.severity && line.message && line.event))).toEqual([]);
    expect(child.output).not.toContain(URL_SECRET);
  });

  it('hands over to a standby at SIGTERM, which repeats no message', async () => {
    const [namespace, webhook] = [await cluster.namespace(), await target('webhook')];
    await stuckWidget(namespace, 'stuck');
    const state = { namespace: `${namespace}-state` };
    const config = { clusters: [cluster.config()], scan: { stuckFor: '0s' }, notify: [webhook.config()], state };
    const args = ['--scan-every', '1s', '--leader-elect', '-n', namespace];
    const leaderLease = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { ...state, name: 'kube-reclaim' },
    };

    const first = await startProcess(config, ...args);
    await eventually(() => webhook.messages.length > 0, PATIENCE);
    const second = await startProcess(config, ...args);
    await eventually(() => logged(second.child, { event: 'leader', leading: false }).length > 0, PATIENCE);
    await first.scanned();
    expect([await first.metric('leader'), await second.metric('leader'), second.scans()]).toEqual(['1', '0', 0]);
    expect((await second.get('/readyz')).status).toBe(200);

    first.child.kill('SIGTERM');
    expect((await first.child.done).code).toBe(0);
    const { holderIdentity } = (await cluster.get(leaderLease))!.spec;
    expect(first.child.stdout).not.toContain(`leading as ${holderIdentity || 'nobody'}`);
    await second.scanned(0);
    expect((await cluster.get(leaderLease))!.spec).toMatchObject({ leaseTransitions: 1, leaseDurationSeconds: 15 });
    expect(webhook.messages).toHaveLength(1);
  });

  it('releases on an event, and tells of held findings with a line that approves them', async () => {
    const [namespace, chat] = [await cluster.namespace(), await target('googleChat')];
    const [{ owner, claim }, orphan] = [await tunnel(cluster, namespace, 'a'), lease(namespace, 'orphan', 'never')];
    await cluster.createAll([configMap(namespace, 'live'), lease(namespace, 'live', 'live'), orphan]);
    const rules = ['milo-quota', { ...byName, name: 'seats', confirmAfter: '0s' }];
    const config = configFor(cluster, rules, { notify: [chat.config()] });
    const schedule = ['--sweep-every', '1h', '--scan-every', '1h'];
    const { child, metric, scans } = await startProcess(config, '--apply', ...schedule, '-n', namespace);

    await eventually(() => chat.messages.length > 0 && scans() > 0, PATIENCE);
    // The scan began after the sweep, so it tells of nothing that the sweep was about to release.
    const [[sweep], [scan]] = [logged(child, { trigger: 'sweep' }), logged(child, { event: 'scan' })];
    expect(Date.parse(scan.time) - 1000 * scan.seconds).toBeGreaterThanOrEqual(Date.parse(sweep.time) - 1);
    expect(await metric('findings_total{cluster="lab",rule="milo-quota",outcome="released"}')).toBe('0');
    await cluster.delete(owner);
    await eventually(async () => (await metric('event_to_release_seconds_count')) === '1', PATIENCE);
    expect(await cluster.exists(claim)).toBe(false);
    expect(await metric('findings_total{cluster="lab",rule="milo-quota",outcome="released"}')).toBe('1');
    expect(await metric('findings_total{cluster="lab",rule="seats",outcome="held"}')).toBe('1');
    expect(await metric('tasks_total{cluster="lab",task="sweep",result="success"}')).toBe('1');
    await child.stop();

    const [, line = ''] = /^reclaim (sweep .*--only .*)$/m.exec(chat.messages[0].text) ?? [];
    const later = await cluster.create(lease(namespace, 'later', 'never'));
    expect((await reclaim(line.split(' '))).code, chat.messages[0].text).toBe(0);
    expect([await cluster.exists(orphan), await cluster.exists(later)]).toEqual([false, true]);
  });

  it('lists what its role does not cover, and tells once even where it may keep no state', async () => {
    const [namespace, webhook] = [await cluster.namespace(), await target('webhook')];
    await stuckWidget(namespace, 'stuck');
    proxy.intercept(
      ({ path }) => /\/(secrets|configmaps)/.test(path),
      (_request, { reply }) => reply(403),
    );
    onTestFinished(proxy.reset);
    const config = { clusters: [proxy.config()], scan: { stuckFor: '0s' }, notify: [webhook.config()] };
    const { child, metric, scanned } = await startProcess(config, '--scan-every', '1s', '-n', namespace);

    await eventually(() => webhook.messages.length > 0, PATIENCE);
    await scanned();
    expect(logged(child, { event: 'scan' })[0]).toMatchObject({ complete: true, uncovered: ['ConfigMap', 'Secret'] });
    expect(await metric('uncovered_kinds{cluster="lab"}')).toBe('2');
    expect(logged(child, { event: 'warning' })[0].message).toContain('cannot store what webhook was told');
    expect(webhook.messages).toHaveLength(1);
  });

  describe('a wrong call', () => {
    it.each([
      [[], 'the config names no rules; add some, or --scan-every'],
      [['--scan-every', '1s', '--listen', '8080'], 'Expected HOST:PORT'],
      [['--scan-every', '1s', '--leader-elect', '-n', 'No_Such'], 'is not a valid namespace'],
      [['--scan-every', '1s', '--cluster', 'typo'], 'unknown cluster "typo"'],
      [['--scan-every', '1s', '--listen', 'TAKEN'], '--listen: listen EADDRINUSE'],
    ])('%j', async (args, message) => {
      const file = writeTemp('reclaim.yaml', { clusters: [cluster.config()] });
      const words = args.map((word) => word.replace('TAKEN', new URL(proxy.url).host));
      const { code, stderr } = await reclaim(['watch', '--config', file, ...words]);
      expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    });
  });
});
