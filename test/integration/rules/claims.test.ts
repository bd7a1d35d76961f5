import { describe, expect, it } from 'vitest';
import {
  claimFor,
  configMap,
  gkeLogEntry,
  httpProxy,
  orphan,
  project,
  startProxy,
  upstreamCrds,
} from '../../sandbox/index.js';
import { describeWith, describeWithData, use, useCluster } from '../../sandbox/suite.js';
import { isWrite, MINUTE, outcomes, reclaimer } from '../harness.js';
import { status } from '../scenes.js';

claimsOn('our own');
describeWithData('crds', 'upstream', () => claimsOn('the upstream', upstreamCrds()!));

function claimsOn(which: string, crds?: object[]) {
  describeWith(['cluster'], `Milo's claims, on ${which} CRDs`, () => {
    const cluster = useCluster(crds && { crds });
    const proxy = use(() => startProxy(cluster));

    describe('survives', () => {
      const cases: [string, string | undefined, (ns: string) => Promise<any>][] = [
        [
          'a claim without the label',
          undefined,
          (ns) => orphan(cluster, ns, 'a', { metadata: { labels: { 'quota.miloapis.com/auto-created': null } } }),
        ],
        [
          'a claim without the annotation',
          undefined,
          (ns) => orphan(cluster, ns, 'a', { metadata: { annotations: { 'quota.miloapis.com/created-by': null } } }),
        ],
        ['a young claim with no ownerReference', 'waiting', (ns) => cluster.create(claimFor(httpProxy(ns, 'a')))],
        [
          'a terminating owner',
          'waiting',
          async (ns) => {
            const owner = await cluster.create(httpProxy(ns, 'a', { metadata: { finalizers: ['example.com/hold'] } }));
            await cluster.delete(owner);
            return cluster.create(claimFor(owner));
          },
        ],
        [
          'a namesake with a new UID',
          'kept',
          async (ns) => {
            const claim = await orphan(cluster, ns, 'a');
            await cluster.create(httpProxy(ns, 'a'));
            return claim;
          },
        ],
        [
          'an owner in another namespace',
          'live',
          async (ns) => {
            const owner = await cluster.create(httpProxy(await cluster.namespace(), 'a'));
            return cluster.create(claimFor(owner, { metadata: { namespace: ns } }));
          },
        ],
        [
          'a cluster-scoped owner that the claim gives a namespace',
          'live',
          async (ns) => {
            const owner = await cluster.create(project(ns));
            return cluster.create(
              claimFor(owner, { metadata: { namespace: ns }, spec: { resourceRef: { namespace: ns } } }),
            );
          },
        ],
        [
          'a second owner that is alive',
          'live',
          async (ns) => {
            const { kind, metadata } = await cluster.create(configMap(ns, 'b'));
            return orphan(cluster, ns, 'a', {
              metadata: { ownerReferences: [{ apiVersion: 'v1', kind, name: 'b', uid: metadata.uid }] },
            });
          },
        ],
        [
          "an owner kind that isn't served",
          'unknown',
          (ns) =>
            cluster.create(
              claimFor({
                apiVersion: 'absent.example.com/v1',
                kind: 'Gadget',
                metadata: { namespace: ns, name: 'a', uid: 'u' },
              }),
            ),
        ],
        [
          'an owner whose name no object can have',
          'unknown',
          (ns) => orphan(cluster, ns, 'a', { spec: { resourceRef: { name: 'A name' } } }),
        ],
        ['a claim with no resourceRef', 'unknown', (ns) => orphan(cluster, ns, 'a', { spec: { resourceRef: null } })],
        [
          'a keep annotation',
          'kept',
          (ns) => orphan(cluster, ns, 'a', { metadata: { annotations: { 'kube-reclaim/keep': 'true' } } }),
        ],
        [
          "Kubernetes' own ResourceClaim",
          undefined,
          (ns) => {
            const { metadata } = claimFor(httpProxy(ns, 'a', { metadata: { uid: 'gone' } }));
            const spec = { devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'gpu' } }] } };
            return cluster.create({ apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaim', metadata, spec });
          },
        ],
      ];

      it.each(cases)('%s', async (_name, outcome, arrange) => {
        const namespace = await cluster.namespace();
        const claim = await arrange(namespace);
        const control = await orphan(cluster, namespace, 'control');
        const milo = reclaimer(cluster, ['milo-quota']);

        await milo.event(gkeLogEntry({ namespace, name: 'a' }));
        const report = await milo.sweep({ namespace }, { all: true, force: true });

        expect(outcomes(report)).toEqual({ 'httpproxy-control': 'released', [claim.metadata.name]: outcome });
        expect(report.ok).toBe(outcome !== 'unknown');
        expect((await cluster.get(claim))?.metadata.resourceVersion).toBe(claim.metadata.resourceVersion);
        expect(await cluster.exists(control)).toBe(false);
      });
    });

    it('releases the claims of deleted proxies, journals each first, and says so in the namespace', async () => {
      const namespace = await cluster.namespace();
      const dead = await Promise.all([...'abcdefg'].map((name) => orphan(cluster, namespace, name)));
      const owners = await cluster.createAll([...'hij'].map((name) => httpProxy(namespace, name)));
      await cluster.createAll(owners.map((owner) => claimFor(owner)));
      const milo = reclaimer(proxy, ['milo-quota']);
      const journaled: boolean[] = [];
      proxy.reset();
      proxy.intercept(
        ({ method }) => method === 'DELETE',
        async ({ path }) =>
          void journaled.push(milo.journal().some(({ before }) => path.endsWith(before.metadata.name))),
      );

      const report = await milo.sweep({ namespace });

      expect(report).toMatchObject({
        version: 1,
        ok: true,
        dryRun: false,
        counts: { checked: 10, live: 3, released: 7 },
      });
      expect(report.findings[0]).toMatchObject({
        id: expect.any(String),
        cluster: 'lab',
        rule: 'milo-quota',
        outcome: 'released',
        code: 'released',
        clusterId: expect.any(String),
        holder: {
          group: 'quota.miloapis.com',
          kind: 'ResourceClaim',
          namespace,
          name: 'httpproxy-a',
          uid: dead[0].metadata.uid,
        },
        owners: [expect.objectContaining({ kind: 'HTTPProxy', namespace, name: 'a' })],
        reason: `HTTPProxy ${namespace}/a no longer exists`,
      });
      expect(journaled).toEqual(Array(7).fill(true));
      expect(milo.journal()).toContainEqual(
        expect.objectContaining({
          version: 1,
          runId: report.runId,
          cluster: 'lab',
          rule: 'milo-quota',
          action: 'delete',
          before: expect.objectContaining({ spec: dead[0].spec }),
        }),
      );
      const { uid, resourceVersion } = dead[0].metadata;
      expect(
        proxy.requests.find(({ method, path }) => method === 'DELETE' && path.endsWith('httpproxy-a'))?.body,
      ).toMatchObject({
        propagationPolicy: 'Background',
        preconditions: { uid, resourceVersion },
      });
      const events = await cluster.list('v1', 'Event', namespace);
      expect(events.map(({ message }) => message)).toEqual([expect.stringContaining('and 4 more')]);

      proxy.reset();
      expect((await milo.sweep({ namespace })).counts).toEqual({ checked: 3, live: 3 });
      expect(proxy.requests.filter(isWrite)).toEqual([]);
    });

    it('releases a claim with no ownerReference once it is five minutes old', async () => {
      const namespace = await cluster.namespace();
      await cluster.create(claimFor(httpProxy(namespace, 'never-stored')));
      const milo = reclaimer(cluster, ['milo-quota']);
      milo.advance(4.5 * MINUTE);
      expect((await milo.sweep({ namespace })).counts.waiting).toBe(1);
      milo.advance(MINUTE);
      expect((await milo.sweep({ namespace })).counts.released).toBe(1);
    });

    it("releases a namesake's old claim only once the namesake has its own", async () => {
      const namespace = await cluster.namespace();
      await orphan(cluster, namespace, 'a');
      await cluster.create(claimFor(await cluster.create(httpProxy(namespace, 'a')), { metadata: { name: 'new' } }));

      const plain = await reclaimer(cluster, [{ preset: 'milo-quota', releaseSuperseded: false }]).sweep({ namespace });
      expect(outcomes(plain)).toEqual({ 'httpproxy-a': 'kept' });
      const report = await reclaimer(cluster, ['milo-quota']).sweep({ namespace }, { all: true });
      expect(outcomes(report)).toEqual({ 'httpproxy-a': 'released', new: 'live' });
    });

    it("keeps a namesake's old claim if the new one was only in a list that expired", async () => {
      const namespace = await cluster.namespace();
      await orphan(cluster, namespace, 'a');
      const owner = await cluster.create(httpProxy(namespace, 'a'));
      const successor = await cluster.create(claimFor(owner, { metadata: { name: 'new' } }));
      proxy.reset();
      proxy.intercept(
        ({ query }) => query.continue === 'expired',
        async (_request, { reply }) => (await cluster.delete(successor), reply(410, status(410, 'Expired'))),
      );
      const firstPage = proxy.intercept(
        ({ query }) => query.fieldSelector?.includes('resourceRef') === true,
        async (_request, { forward, reply }) =>
          reply(200, { ...(await forward()).body, metadata: { continue: 'expired' } }),
        { times: 1 },
      );

      const report = await reclaimer(proxy, ['milo-quota']).sweep({ namespace });

      expect([firstPage.hits, outcomes(report), proxy.requests.filter(isWrite)]).toEqual([
        1,
        { 'httpproxy-a': 'kept' },
        [],
      ]);
      proxy.reset();
    });

    it('drops the writes that queue behind a hung one when it is stopped, and still verifies the earlier ones', async () => {
      const namespace = await cluster.namespace();
      for (const name of 'abcd') await orphan(cluster, namespace, name);
      const stop = new AbortController();
      proxy.reset();
      const isDelete = ({ method }: { method: string }) => method === 'DELETE';
      proxy.intercept(isDelete, () => undefined, { times: 1 });
      const hung = proxy.intercept(isDelete, (_request, { hang }) => (stop.abort(new Error('deadline')), hang()));

      const milo = reclaimer(proxy, ['milo-quota'], { concurrency: 1, requestTimeout: '3s' });
      const report = await milo.sweep({ namespace }, { signal: stop.signal });

      expect(hung.hits).toBe(1);
      expect(report.counts).toEqual({ checked: 4, released: 1, failed: 1, waiting: 2 });
      expect(
        proxy.requests
          .slice(proxy.requests.findLastIndex(isDelete))
          .some(({ path }) => path.endsWith('/httpproxies/a')),
      ).toBe(true);
      proxy.reset();
    });

    it('finds owner kinds of one group in different versions, and core kinds', async () => {
      const namespace = await cluster.namespace();
      const metadata = { namespace, name: 'a', uid: 'gone' };
      await cluster.createAll([
        claimFor({ apiVersion: 'networking.datumapis.com/v1alpha1', kind: 'Connector', metadata }),
        claimFor({ apiVersion: 'networking.datumapis.com/v9', kind: 'HTTPProxy', metadata }),
        claimFor({ apiVersion: 'v1', kind: 'Secret', metadata }),
      ]);
      expect((await reclaimer(cluster, ['milo-quota']).sweep({ namespace })).counts).toEqual({
        checked: 3,
        released: 3,
      });
    });
  });
}
