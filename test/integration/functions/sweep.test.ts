import { beforeEach, describe, expect, it } from 'vitest';
import { startProxy, type ProxiedRequest } from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { configFor } from '../harness.js';
import { deployment, serve } from '../queue/events.support.js';

const listsProjects = ({ path }: ProxiedRequest) => path.endsWith('/projects');

describeWith(['cluster', 'pubsub'], "a sweep that can't list Milo's projects", () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const proxy = use(() => startProxy(cluster, { projects: () => cluster }));
  const fleet = () => ({ clusters: [proxy.config({ name: 'milo', projects: 'milo' })], requestTimeout: '1m' });
  beforeEach(() => proxy.reset());

  describe.each([
    ['as shards', async () => (await deployment(pubsub, proxy, fleet())).options],
    ['inline', async () => ({ config: configFor(proxy, ['milo-quota'], fleet()), env: {} })],
  ])('%s', (_name, deploy) => {
    it('asks for a retry after a transient fault, and for none after a lasting one', async () => {
      const sweep = await serve('sweep', await deploy());
      let fault = 503;
      const intercept = proxy.intercept(listsProjects, (_request, { reply }) => reply(fault));

      expect(await sweep.post()).toMatchObject({ status: 503, body: { errors: [{ cluster: 'milo' }] } });
      fault = 403;
      expect(await sweep.post()).toMatchObject({ status: 200, body: { ok: false } });
      intercept.remove();
      expect(await sweep.post()).toMatchObject({ status: 200, body: { ok: true } });
    });

    it('asks for a retry when the list outlasts its deadline', async () => {
      const options = await deploy();
      const sweep = await serve('sweep', { ...options, env: { ...options.env, RECLAIM_TIMEOUT_SECONDS: '2' } });
      proxy.intercept(listsProjects, (_request, { hang }) => hang());
      expect((await sweep.post()).status).toBe(503);
    });
  });

  it("is told from one whose rule fails, which the next sweep's turn mends", async () => {
    const sweep = await serve('sweep', { config: configFor(proxy, ['milo-quota'], fleet()) });
    proxy.intercept(
      ({ path }) => path.endsWith('/resourceclaims'),
      (_request, { reply }) => reply(503),
    );
    expect(await sweep.post()).toMatchObject({ status: 200, body: { errors: [{ retryable: true }] } });
  });
});
