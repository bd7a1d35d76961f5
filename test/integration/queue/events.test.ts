import { beforeEach, describe, expect, it } from 'vitest';
import {
  auditEvent,
  claimFor,
  configMap,
  eventually,
  gkeLogEntry,
  httpProxy,
  orphan,
  pod,
  pushEnvelope,
  startFunction,
  startProxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { deployment, gone, logged, PROXY_KIND, serve, tunnel } from './events.support.js';
import { isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';

describeWith(['cluster', 'pubsub'], 'reconcile', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const proxy = use(() => startProxy(cluster));
  const live = use(async () => {
    const stack = await deployment(pubsub, proxy);
    const reconcile = await startFunction('reconcile', stack.options);
    return { ...stack, reconcile, stop: reconcile.stop };
  });
  const post = (data: unknown) => live.reconcile.post(pushEnvelope(data));
  const held = { metadata: { finalizers: ['example.com/hold'] } };
  const recheckOf = (namespace: string, ageMs = 0) => ({
    version: 1,
    type: 'recheck',
    since: new Date(Date.now() - ageMs).toISOString(),
    scopes: [{ cluster: 'lab', hints: [{ transition: 'deleted', ...PROXY_KIND, namespace, name: 'a' }] }],
  });
  let namespace: string;

  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
    await Promise.all((['recheck', 'deadLetter', 'journal'] as const).map((role) => pubsub.pull(live.topics[role])));
  });

  it('releases the claim that a GKE log entry points to, pushed by Pub/Sub, and journals it to a topic', async () => {
    const [heard, unheard] = await Promise.all(['a', 'b'].map((name) => orphan(cluster, namespace, name)));
    const answers = await live.push(live.reconcile, 'events');
    const journaled: unknown[] = [];
    proxy.intercept(
      ({ method }) => method === 'DELETE',
      async () => journaled.push(...(await live.pull('journal'))),
    );

    await pubsub.publish(live.topics.events, gkeLogEntry({ namespace, name: 'a' }));

    await eventually(() => expect(answers.events).toEqual([200]), { timeout: 60_000 });
    expect([await cluster.exists(heard!), await cluster.exists(unheard!)]).toEqual([false, true]);
    expect(journaled).toMatchObject([{ version: 1, action: 'delete', cluster: 'lab', before: heard }]);
    const [run] = await logged(live.reconcile, 'run');
    expect(run).toMatchObject({ severity: 'INFO', trigger: 'event', cluster: 'lab', counts: { released: 1 } });
    expect(await logged(live.reconcile, 'finding')).toMatchObject([{ runId: run!.runId, outcome: 'released' }]);
    expect(await live.pull('recheck')).toEqual([]);
  });

  it('releases once when the same event comes five times at once', async () => {
    const claim = await orphan(cluster, namespace, 'a');
    const entry = gkeLogEntry({ namespace, name: 'a' });

    const replies = await Promise.all(Array.from({ length: 5 }, () => post(entry)));

    expect(replies.map(({ status, body }) => [status, body.ok])).toEqual(Array(5).fill([200, true]));
    expect(replies.flatMap(({ body }) => body.findings)).toMatchObject([{ outcome: 'released' }]);
    expect(await cluster.exists(claim)).toBe(false);
    expect(await cluster.list('v1', 'Event', namespace)).toHaveLength(1);
  });

  it('releases once when the same event comes to five instances at once', async () => {
    const claim = await orphan(cluster, namespace, 'a');
    const entry = gkeLogEntry({ namespace, name: 'a' });
    // None may delete until all have decided to.
    const deletes = proxy.intercept(
      ({ method }) => method === 'DELETE',
      () => eventually(() => deletes.hits >= 5),
    );

    const reports = await Promise.all(Array.from({ length: 5 }, () => reclaimer(proxy, ['milo-quota']).event(entry)));

    expect(reports.map(({ ok }) => ok)).toEqual(Array(5).fill(true));
    expect(reports.flatMap(({ findings }) => findings)).toMatchObject([{ outcome: 'released' }]);
    expect(await cluster.exists(claim)).toBe(false);
    expect(await cluster.list('v1', 'Event', namespace)).toHaveLength(1);
  });

  it('releases once when the event comes early, again, and after the name is reused', async () => {
    const { owner } = await tunnel(cluster, namespace, 'a');
    const counts = async () => (await post(gkeLogEntry({ namespace, name: 'a' }))).body.counts;

    expect(await counts()).toEqual({ checked: 1, live: 1 });
    await cluster.delete(owner);
    expect(await counts()).toEqual({ checked: 1, released: 1 });
    proxy.reset();
    expect(await counts()).toEqual({ checked: 0 });
    await tunnel(cluster, namespace, 'a');
    expect([await counts(), await counts()]).toEqual(Array(2).fill({ checked: 1, live: 1 }));
    expect(proxy.requests.filter(isWrite)).toEqual([]);
  });

  const ce = {
    specversion: '1.0',
    id: '1',
    source: '//sandbox',
    type: 'google.cloud.pubsub.topic.v1.messagePublished',
  };
  const binary = Object.fromEntries(Object.entries(ce).map(([key, value]) => [`ce-${key}`, value]));
  const structured = { 'content-type': 'application/cloudevents+json' };
  it.each<[string, (call: { namespace: string; name: string }) => unknown, Record<string, string>?]>([
    ['an audit Event', (call) => pushEnvelope(auditEvent(call), { cluster: 'lab' })],
    ['an EventList', (call) => pushEnvelope({ kind: 'EventList', items: [auditEvent(call)] })],
    ['a watch event', (call) => pushEnvelope({ type: 'DELETED', object: httpProxy(call.namespace, call.name) })],
    ['a binary CloudEvent', (call) => pushEnvelope(gkeLogEntry(call)), binary],
    ['a structured CloudEvent', (call) => ({ ...ce, data: pushEnvelope(gkeLogEntry(call)) }), structured],
    ["Eventarc's bare log entry", gkeLogEntry, binary],
  ])('takes %s', async (_name, body, headers) => {
    await orphan(cluster, namespace, 'a');
    const reply = await live.reconcile.post(body({ namespace, name: 'a' }), { headers });
    expect(reply).toMatchObject({ status: 200, body: { ok: true, counts: { checked: 1, released: 1 } } });
  });

  describe.each([
    ['a log entry', gkeLogEntry],
    ['an audit event', auditEvent],
  ])('the scope of %s', (_form, event) => {
    const everything = ['configmap-a', 'httpproxy-a', 'httpproxy-b', 'pod-a'];
    it.each<[string, (ns: string) => object, string[]]>([
      ['delete', (ns) => ({ namespace: ns, name: 'a' }), ['httpproxy-a']],
      ['deletecollection', (ns) => ({ namespace: ns, verb: 'deletecollection' }), ['httpproxy-a', 'httpproxy-b']],
      [
        'eviction',
        (ns) => ({ namespace: ns, name: 'a', resource: 'pods', subresource: 'eviction', verb: 'create' }),
        ['pod-a'],
      ],
      ['namespace deletion', (ns) => ({ resource: 'namespaces', namespace: ns, name: ns }), everything],
      ['finalize', (ns) => ({ resource: 'namespaces', name: ns, subresource: 'finalize', verb: 'update' }), everything],
    ])('%s', async (_name, call, expected) => {
      const uid = { metadata: { uid: 'gone' } };
      const owners = [httpProxy, configMap, pod].map((make) => make(namespace, 'a', uid));
      owners.push(httpProxy(namespace, 'b', uid), httpProxy(await cluster.namespace(), 'a', uid));
      await cluster.createAll(owners.map((owner) => claimFor(owner)));

      const { findings } = await reclaimer(cluster, ['milo-quota']).event(event(call(namespace)));

      expect(findings.map(({ holder, outcome }) => `${outcome} ${holder.namespace}/${holder.name}`)).toEqual(
        expected.map((name) => `released ${namespace}/${name}`),
      );
    });
  });

  it("acts on the rest of a batch when one event's API group is broken", async () => {
    await orphan(cluster, namespace, 'a');
    const broken = proxy.intercept(
      ({ path }) => path === '/apis/batch/v1',
      (_request, { reply }) => reply(503),
    );
    const jobs = ['x', 'y'].map((name) => auditEvent({ group: 'batch', resource: 'jobs', namespace, name }));
    const items = [...jobs, auditEvent({ namespace, name: 'a' })];

    const report = await reclaimer(proxy, ['milo-quota']).event({ kind: 'EventList', items });

    expect(broken.hits).toBeGreaterThan(0);
    expect(outcomes(report)).toEqual({ 'httpproxy-a': 'released' });
    expect(report.errors).toMatchObject([{ message: expect.stringContaining('/apis/batch/v1: 503'), retryable: true }]);
  });

  describe('recheck', () => {
    it('gets an event that meets a transient fault, and is refused until the fault has passed', async () => {
      const claim = await orphan(cluster, namespace, 'a');
      const fault = proxy.intercept(
        ({ path }) => path.includes('/httpproxies'),
        (_request, { reply }) => reply(500),
      );

      expect(await post(gkeLogEntry({ namespace, name: 'a' }))).toMatchObject({ status: 200, body: { ok: false } });
      const [recheck, ...more] = await live.pull('recheck');
      expect((await post(recheck)).status).toBe(503);
      fault.remove();
      expect((await post(recheck)).status).toBe(200);

      await gone(cluster, claim);
      expect([...more, ...(await live.pull('recheck'))]).toEqual([]);
    });

    it('gets an event that meets a fault which seems lasting too', async () => {
      await orphan(cluster, namespace, 'a');
      proxy.intercept(
        ({ path }) => path.includes('/httpproxies'),
        (_request, { reply }) => reply(403),
      );
      const reply = await post(gkeLogEntry({ namespace, name: 'a' }));
      expect(reply).toMatchObject({ status: 200, body: { counts: { unknown: 1 } } });
      expect(await live.pull('recheck')).toMatchObject([{ scopes: [{ hints: [{ name: 'a' }] }] }]);
    });

    it('leaves a record to the sweep after 15 minutes, and never publishes', async () => {
      await cluster.delete((await tunnel(cluster, namespace, 'a', held)).owner);
      const queuedLongAgo = pushEnvelope(recheckOf(namespace, -60 * MINUTE));
      queuedLongAgo.message.publishTime = new Date(Date.now() - 15 * MINUTE).toISOString();

      expect((await post(recheckOf(namespace, 13 * MINUTE))).status).toBe(503);
      expect(await post(recheckOf(namespace, 15 * MINUTE))).toMatchObject({
        status: 200,
        body: { counts: { waiting: 1 } },
      });
      expect((await live.reconcile.post(queuedLongAgo)).status).toBe(200);
      expect(await live.pull('recheck')).toEqual([]);
    });
  });

  describe('dead letters', () => {
    const shard = { version: 1, type: 'shard', sweepId: 's', cluster: 'lab', rule: 'milo-quota', apply: true };
    it.each<[string, unknown, string]>([
      ['text', 'hunter2 is not JSON', 'not JSON'],
      ['no data', '', 'empty'],
      ['deep nesting', '['.repeat(100_000), 'nested deeper'],
      ['an unknown form', { password: 'hunter2' }, 'neither a log entry'],
      [
        'an unknown GKE cluster',
        gkeLogEntry({ cluster: 'other', namespace: 'x', name: 'a' }),
        'sandbox/us-central1/other',
      ],
      ['a newer version', { ...shard, version: 2 }, 'newer than this release'],
      ['a shard of a rule that is gone', { ...shard, rule: 'retired' }, 'retired'],
    ])('keep %s unchanged, and it is logged and acknowledged', async (_name, data, reason) => {
      const attributes = { origin: 'somewhere' };
      const envelope = pushEnvelope(data, attributes);

      expect(await live.reconcile.post(envelope)).toMatchObject({ status: 200, body: { ok: false } });

      expect(await pubsub.pull(live.topics.deadLetter)).toEqual([
        { data: Buffer.from(envelope.message.data, 'base64').toString(), attributes },
      ]);
      const line = await eventually(
        () => live.reconcile.logs.find(({ messageId }) => messageId === envelope.message.messageId) ?? false,
      );
      expect(line).toMatchObject({
        severity: 'WARNING',
        event: 'dead-letter',
        reason: expect.stringContaining(reason),
      });
      expect(live.reconcile.output).not.toContain('hunter2');
    });

    it('keep a batch with one bad event, whose other events still count', async () => {
      await orphan(cluster, namespace, 'a');
      const batch = { kind: 'EventList', items: [{ stage: 7 }, auditEvent({ namespace, name: 'a' })] };
      expect(await post(batch)).toMatchObject({ status: 200, body: { ok: false, counts: { released: 1 } } });
      expect(await live.pull('deadLetter')).toEqual([batch]);
    });
  });

  it("refuses an event only when it can't hand it over, and releases nothing that it can't journal", async () => {
    const { options } = await deployment(pubsub, cluster, { missing: ['recheck', 'deadLetter', 'journal'] });
    const reconcile = await serve('reconcile', options);
    const claim = await orphan(cluster, namespace, 'a');

    const event = await reconcile.post(pushEnvelope(gkeLogEntry({ namespace, name: 'a' })));
    const junk = await reconcile.post(pushEnvelope('junk'));

    expect(event).toMatchObject({ status: 503, body: { counts: { failed: 1 } } });
    expect(event.body.errors.at(-1).message).toContain('cannot publish to the topic recheck');
    expect(junk.status).toBe(503);
    expect(await cluster.exists(claim)).toBe(true);
  });
});
