import { beforeEach, describe, expect, it } from 'vitest';
import { claimFor, configMap, gkeLogEntry, httpProxy, startProxy, type Handler } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, outcomes } from '../harness.js';
import { claims, deadClaim, entries, finalizers, impatient, reads, scenes, status, touch, writes } from '../scenes.js';

describeWith(['cluster'], 'what is believed', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const owned = [claims, entries, finalizers];
  const many = ['dead', 'dead-2', 'dead-3'];
  const sweep = (rule: object) => impatient(proxy, [rule]).sweep({ namespace });

  describe('rule 1: an event is a hint', () => {
    it.each(owned)('a deletion that never happened releases no $type', async (scene) => {
      await scene.arrange(cluster, namespace);
      const report = await impatient(proxy, [scene.rule]).event(gkeLogEntry({ namespace, name: 'live' }));
      expect(report.counts).toEqual({ checked: 1, live: 1 });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });
  });

  describe('rule 2: live, gone or unknown', () => {
    const list = { kind: 'PartialObjectMetadataList', metadata: {} };
    it.each([
      ['a 404 that names no object', ['dead'], 404, status(404, 'NotFound')],
      ['a 404 for another kind', ['dead'], 404, status(404, 'NotFound', { details: { name: 'live', kind: 'pods' } })],
      ['a 200 with another object', ['dead'], 200, { metadata: { namespace: 'a', name: 'other', uid: 'u' } }],
      ['a list with no items', many, 200, list],
      ['a list with no kind', many, 200, { metadata: {}, items: [] }],
      ['a list of things with no names', many, 200, { ...list, items: [{ metadata: {} }] }],
      ['a list that never ends', many, 200, { ...list, metadata: { continue: 'again' }, items: [] }],
    ])('%s is unknown', async (_name, dead, code, body) => {
      await claims.arrange(cluster, namespace, dead);
      proxy.intercept(reads('httpproxies'), (_request, { reply }) => reply(code, body));
      const report = await sweep(claims.rule);
      expect(report.counts).toEqual({ checked: dead.length + 1, unknown: dead.length + 1 });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it.each([[['dead']], [many]])('owners are read as metadata, and with no label selector (%j)', async (dead) => {
      await claims.arrange(cluster, namespace, dead);
      await sweep(claims.rule);
      const ownerReads = proxy.requests.filter(reads('httpproxies'));
      expect(ownerReads).not.toEqual([]);
      for (const { headers, query } of ownerReads) {
        expect(headers.accept).toMatch(/^application\/json;as=PartialObjectMetadata[^,]*$/);
        expect(query).not.toHaveProperty('labelSelector');
      }
    });

    it('owners that may not be listed are read one by one', async () => {
      await claims.arrange(cluster, namespace, many);
      const injected = proxy.intercept(
        ({ path }) => path.endsWith('/httpproxies'),
        (_request, { reply }) => reply(403),
      );
      expect((await sweep(claims.rule)).counts).toEqual({ checked: 4, live: 1, released: 3 });
      expect(injected.hits).toBe(1);
    });

    const refuse =
      (code: number, retryAfter?: string): Handler =>
      (_request, { reply }) =>
        reply(code, '', retryAfter ? { 'retry-after': retryAfter } : {});

    it.each([
      ['seconds', () => '7', 7000],
      ['a date', () => new Date(Date.now() + 25_000).toUTCString(), 7000],
    ])('a 429 is retried after its Retry-After, in %s', async (_name, header, atLeast) => {
      const product = impatient(proxy, [claims.rule]);
      proxy.intercept(reads('resourceclaims'), (...args) => refuse(429, header())(...args), { times: 1 });
      expect((await product.sweep({ namespace })).ok).toBe(true);
      expect(product.time.waits).toHaveLength(1);
      expect(product.time.waits[0]).toBeGreaterThanOrEqual(atLeast);
    });

    it.each([
      ['a 503', refuse(503), 4, true],
      ['a 429', refuse(429, '1'), 4, true],
      ['a 429 that asks for an hour', refuse(429, '3600'), 1, true],
      ['a 401', refuse(401), 2, undefined],
      ['a 403', refuse(403), 1, undefined],
    ])('retries are bounded: %s', async (_name, handler, tries, retryable) => {
      const injected = proxy.intercept(reads('resourceclaims'), handler);
      const { errors } = await sweep(claims.rule);
      expect(injected.hits).toBe(tries);
      expect(errors.map((error) => error.retryable)).toEqual([retryable]);
    });
  });

  describe('rule 3: the proof is younger than the record', () => {
    it.each(scenes)('a rule of type $type reads holders first, and nothing from a cache', async (scene) => {
      await scene.arrange(cluster, namespace, many);
      expect((await sweep(scene.rule)).counts).toHaveProperty(scene.done);
      const first = (plural: string) => proxy.requests.findIndex(reads(plural));
      expect(first(scene.owners.plural)).toBeGreaterThan(first(scene.holders.plural));
      expect(proxy.requests.filter(({ query }) => 'resourceVersion' in query)).toEqual([]);
    });

    it("an event's search for claims may lag, which costs a conflict and never a claim", async () => {
      await claims.arrange(cluster, namespace);
      const claim = (await cluster.get(deadClaim(namespace, 'dead')))!;
      await cluster.patch(claim, { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } });
      const lagging = proxy.intercept(
        ({ query }) => 'resourceVersion' in query,
        (_request, { reply }) => reply(200, { kind: 'ResourceClaimList', metadata: {}, items: [claim] }),
      );

      const report = await impatient(proxy, [claims.rule]).event(gkeLogEntry({ namespace, name: 'dead' }));

      expect(outcomes(report)).toEqual({ 'httpproxy-dead': 'kept' });
      expect(proxy.requests.filter(isWrite)).toMatchObject([{ status: 409 }]);
      expect(lagging.hits).toBe(1);
    });

    it('no absence is remembered from one run to the next', async () => {
      await claims.arrange(cluster, namespace);
      const product = impatient(proxy, [claims.rule]);
      expect((await product.sweep({ namespace }, { apply: false })).counts.planned).toBe(1);
      await cluster.create(httpProxy(namespace, 'dead'));
      expect(outcomes(await product.sweep({ namespace }))).toEqual({ 'httpproxy-dead': 'kept' });
    });
  });

  describe('rule 4: a terminating owner is not gone', () => {
    it.each(owned)('its $type waits', async (scene) => {
      await scene.arrange(cluster, namespace);
      const owner = await cluster.patch(httpProxy(namespace, 'live'), { metadata: { finalizers: ['example.com/a'] } });
      await cluster.delete(owner);
      expect((await sweep(scene.rule)).counts).toEqual({ checked: 2, waiting: 1, released: 1 });
      expect(await scene.standing(cluster, namespace)).toEqual(['live']);
    });
  });

  describe('rule 5: kinds go by group and kind', () => {
    it("a kind of the same name in another group doesn't answer for the owner", async () => {
      const spec = { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } };
      const metadata = { namespace, name: 'native' };
      const owners = await cluster.createAll([
        { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaim', metadata, spec },
        deadClaim(namespace, 'manual', { metadata: { labels: null } }),
      ]);
      await cluster.createAll(owners.map((owner) => claimFor(owner)));
      expect((await sweep(claims.rule)).counts).toEqual({ checked: 2, live: 2 });
    });

    it('only the groups that are needed are discovered', async () => {
      await claims.arrange(cluster, namespace);
      expect((await sweep(claims.rule)).counts.released).toBe(1);
      const discovered = proxy.requests.filter(({ path }) => !path.includes('/namespaces'));
      const groups = new Set(discovered.map(({ path }) => path.split('/').slice(0, 3).join('/')));
      expect([...groups].sort()).toEqual(['/apis', '/apis/networking.datumapis.com', '/apis/quota.miloapis.com']);
    });
  });

  describe('rule 6: a namesake keeps the record', () => {
    beforeEach(async () => {
      await claims.arrange(cluster, namespace);
      await cluster.create(httpProxy(namespace, 'dead'));
    });

    it('while it has none of its own', async () => {
      expect(outcomes(await sweep(claims.rule))).toEqual({ 'httpproxy-dead': 'kept' });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it("and if that can't be read, the other records still go", async () => {
      await cluster.create(deadClaim(namespace, 'other'));
      const injected = proxy.intercept(
        ({ path }) => path.endsWith('/v1alpha1/resourceclaims'),
        (_request, { reply }) => reply(503),
      );
      const report = await sweep(claims.rule);
      expect(injected.hits).toBeGreaterThan(0);
      expect(outcomes(report)).toEqual({ 'httpproxy-dead': 'unknown', 'httpproxy-other': 'released' });
    });
  });

  describe('confirmAfter', () => {
    const patient = { ...entries.rule, confirmAfter: '5s' };

    it('shares one wait, and spares an owner that appears during it', async () => {
      await entries.arrange(cluster, namespace, many);
      const product = impatient(proxy, [patient]);
      product.time.meanwhile = () => cluster.create(httpProxy(namespace, 'dead'));
      expect((await product.sweep({ namespace })).counts).toEqual({ checked: 4, live: 2, released: 2 });
      expect(product.time.waits).toEqual([5000]);
    });

    it('is not skipped for a holder that was replaced', async () => {
      const roster = await entries.arrange(cluster, namespace);
      const replace = async () => {
        await cluster.delete(roster);
        await cluster.create({ ...roster, metadata: { namespace, name: 'roster' } });
      };
      proxy.intercept(writes('rosters'), replace, { times: 1 });
      expect((await sweep(patient)).counts).toEqual({ checked: 2, live: 1, waiting: 1 });
    });

    it('is not repeated for a holder that was only edited', async () => {
      const roster = await entries.arrange(cluster, namespace);
      const product = impatient(proxy, [patient]);
      product.time.meanwhile = () => touch(cluster, roster);
      expect((await product.sweep({ namespace })).counts.released).toBe(1);
      expect(product.time.waits).toEqual([5000]);
    });
  });

  it('ownerKinds keeps the records of other owners, and never reads those kinds', async () => {
    await claims.arrange(cluster, namespace);
    await cluster.create(claimFor(configMap(namespace, 'a', { metadata: { uid: 'gone' } })));
    const report = await sweep({ ...claims.rule, ownerKinds: ['HTTPProxy.networking.datumapis.com'] });
    expect(outcomes(report)).toEqual({ 'httpproxy-dead': 'released', 'configmap-a': 'kept' });
    expect(proxy.requests.filter(reads('configmaps'))).toEqual([]);
  });
});
