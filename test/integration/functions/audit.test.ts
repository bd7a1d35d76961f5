import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, it } from 'vitest';
import { parse } from 'yaml';
import {
  auditEvent,
  claimFor,
  eventually,
  orphan,
  pod,
  projectRoot,
  type Served,
  startCluster,
  startFunction,
} from '../../sandbox/index.js';
import { describeWith, use, usePubSub } from '../../sandbox/suite.js';
import { deployment, gone, serve, startServer, tunnel } from '../queue/events.support.js';
import { configFor } from '../harness.js';

const batchOf = (...items: object[]) => ({ apiVersion: 'audit.k8s.io/v1', kind: 'EventList', items });

describeWith(['cluster', 'pubsub'], 'audit', () => {
  const pubsub = usePubSub();
  // The API server needs its webhook's address before the function can be given the server's.
  const webhook = { audit: undefined as Served | undefined, answered: [] as any[], refusals: 0 };
  const front = use(() =>
    startServer(async (_request, body) => {
      if (!webhook.audit) return { status: 200, body: {} };
      if (webhook.refusals > 0 && body.includes('"verb":"deletecollection"')) {
        webhook.refusals--;
        return { status: 503, body: {} };
      }
      const reply = await webhook.audit.post(body, { raw: true, query: { cluster: 'lab' } });
      webhook.answered.push(...JSON.parse(body).items.map((item: object) => ({ ...item, answer: reply.status })));
      return reply;
    }),
  );
  const cluster = use(() => startCluster({ auditWebhook: front.url }));
  const live = use(async () => {
    const stack = await deployment(pubsub, cluster);
    const [audit, reconcile] = await Promise.all([
      startFunction('audit', stack.options),
      startFunction('reconcile', stack.options),
    ]);
    webhook.audit = audit;
    return { ...stack, reconcile, stop: async () => void (await Promise.all([audit.stop(), reconcile.stop()])) };
  });
  const heard = (match: (event: any) => boolean) =>
    eventually(() => webhook.answered.find(match) ?? false, { timeout: 60_000 });
  let namespace: string;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    await live.pull('events');
  });

  it("releases a claim on the word of the API server's own webhook, and starts no loop", async () => {
    await live.push(live.reconcile, 'events');
    const [a, b] = [await tunnel(cluster, namespace, 'a'), await tunnel(cluster, namespace, 'b')];
    await cluster.delete(b.owner, { dryRun: ['All'] });
    await cluster.request('DELETE', `${await cluster.pathOf(b.owner)}?dryRun=All`);
    await cluster.request('DELETE', `${await cluster.pathOf(b.owner)}-absent`);

    await cluster.delete(a.owner);

    await gone(cluster, a.claim);
    const ours = await heard(({ verb, objectRef }) => verb === 'delete' && objectRef.name === 'httpproxy-a');
    expect(ours).toMatchObject({ answer: 200, userAgent: expect.stringMatching(/^kube-reclaim\//) });
    await heard(({ verb, objectRef }) => verb === 'create' && objectRef?.resource === 'events');
    // At the Metadata level, a dry run that is asked for in the body alone looks real. The fresh read sees through it.
    const names = (await live.pull('events')).map(({ scopes }) => scopes[0].hints[0].name);
    expect(names.sort()).toEqual(['a', 'b']);
    expect(await cluster.exists(b.claim)).toBe(true);
  });

  it('releases the claim of an owner with a finalizer, with no sweep and no refusal on events', async () => {
    const answers = await live.push(live.reconcile, 'events', 'recheck');
    const { owner, claim } = await tunnel(cluster, namespace, 'a', { metadata: { finalizers: ['example.com/hold'] } });
    await cluster.delete(owner);
    await eventually(() => answers.recheck.length >= 2, { timeout: 60_000 });
    expect(await cluster.exists(claim)).toBe(true);

    await cluster.patch(owner, { metadata: { finalizers: null } });

    await gone(cluster, claim);
    await eventually(() => expect(answers.recheck.join()).toMatch(/^(503,)+200$/));
    const isOwners = ({ objectRef }: any) => objectRef?.namespace === namespace && objectRef.name === 'a';
    await heard((event) => isOwners(event) && event.verb === 'patch');
    expect(webhook.answered.filter((event) => isOwners(event) && event.verb === 'delete')).toHaveLength(1);
    expect(answers.events).toEqual([200]);
    expect(await live.pull('recheck')).toHaveLength(1);
  });

  it('hears a real deletecollection and a real eviction, though the first batch is refused', async () => {
    await live.push(live.reconcile, 'events');
    const { owner, claim } = await tunnel(cluster, namespace, 'a');
    const evicted = await cluster.create(pod(namespace, 'p'));
    const podsClaim = await cluster.create(claimFor(evicted));
    webhook.refusals = 1;

    await cluster.request('DELETE', (await cluster.pathOf(owner)).replace(/\/a$/, ''));
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name: 'p' } };
    await cluster.request('POST', `${await cluster.pathOf(evicted)}/eviction`, eviction);

    await Promise.all([gone(cluster, claim), gone(cluster, podsClaim)]);
    expect(webhook.refusals).toBe(0);
  });

  it('checks the token, the cluster and the batch, and publishes only what a rule cares about', async () => {
    const clusters = [cluster.config(), cluster.config({ name: 'milo', projects: 'milo' })];
    const { options, pull } = await deployment(pubsub, cluster, { clusters });
    const audit = await serve('audit', { ...options, env: { ...options.env, RECLAIM_AUDIT_TOKEN: 'sesame\n' } });
    const post = (body: unknown, cluster?: string, token = 'sesame') =>
      audit.post(body, { headers: { authorization: `Bearer ${token}` }, query: cluster ? { cluster } : {} });
    const deletion = auditEvent({ namespace, name: 'a' });
    const read = auditEvent({ namespace, name: 'a', verb: 'get' });
    const lease = auditEvent({ namespace, name: 'a', group: 'coordination.k8s.io', resource: 'leases' });

    expect((await audit.post(batchOf(deletion), { query: { cluster: 'lab' } })).status).toBe(401);
    expect((await post(batchOf(deletion), 'lab', 'wrong')).status).toBe(401);
    for (const name of [undefined, 'other', 'milo/*']) expect((await post(batchOf(deletion), name)).status).toBe(400);
    const headers = { authorization: 'Bearer sesame', 'content-type': 'application/json' };
    const at = async (path: string) =>
      (await fetch(audit.url + path, { method: 'POST', headers, body: JSON.stringify(batchOf(read)) })).status;
    expect([await at('/clusters/milo/orchard/'), await at('/clusters/other')]).toEqual([200, 400]);
    expect((await post({ kind: 'Pod' }, 'lab')).status).toBe(400);
    expect(await post(batchOf(read, { stage: 7 }), 'lab')).toMatchObject({
      status: 200,
      body: { published: 0, warnings: [{ message: expect.stringContaining('items[1]') }] },
    });
    expect(await pull('events')).toEqual([]);

    expect(await post(batchOf(read, lease, deletion, deletion), 'lab')).toMatchObject({
      status: 200,
      body: { published: 1 },
    });
    expect(await pull('events')).toMatchObject([{ type: 'event', scopes: [{ cluster: 'lab' }] }]);

    // What Vector's HTTP sink sends when it is set up as the docs say: its JSON array, inside the prefix and suffix.
    const docs = readFileSync(join(projectRoot, 'docs/events.md'), 'utf8');
    const sink = parse(/```yaml\n(sinks:[^]*?)```/.exec(docs)![1]!).sinks.kube_reclaim;
    const { apiVersion, kind, ...item } = auditEvent({
      namespace,
      name: 's',
      group: 'core',
      resource: 'secrets',
      project: 'orchard',
    });
    const body = JSON.parse(sink.payload_prefix + JSON.stringify([item]) + sink.payload_suffix);
    await post(body, new URL(sink.uri).searchParams.get('cluster')!);
    expect(await pull('events')).toMatchObject([{ scopes: [{ cluster: 'milo/orchard', hints: [{ group: '' }] }] }]);
    expect(audit.output).not.toContain('sesame');
  });

  it("answers 503 when it can't store the events", async () => {
    const audit = await serve('audit', (await deployment(pubsub, cluster, { missing: ['events'] })).options);
    const reply = await audit.post(batchOf(auditEvent({ namespace, name: 'a' })));
    expect(reply).toMatchObject({ status: 503, body: { ok: false, published: 0 } });
  });

  it('reconciles in place when there is no Pub/Sub', async () => {
    const audit = await serve('audit', { config: configFor(cluster, ['milo-quota']) });
    const claim = await orphan(cluster, namespace, 'a');
    expect((await audit.post(batchOf(auditEvent({ namespace, name: 'a' })))).status).toBe(200);
    expect(await cluster.exists(claim)).toBe(false);
  });
});
