import { expect, it } from 'vitest';
import { gkeLogEntry, orphan, pushEnvelope, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFor } from '../harness.js';
import { serve } from '../queue/events.support.js';

describeWith(['cluster'], 'a request that must do nothing', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));

  it.each(['sweep', 'reconcile', 'admin', 'audit', 'watch', 'unblock'])(
    'gets 405 from %s for any method but POST, and 401 off Cloud Run for a stranger',
    async (target) => {
      const namespace = await cluster.namespace();
      await orphan(cluster, namespace, 'a');
      const env = { RECLAIM_TIMEOUT_SECONDS: '6' };
      const { url } = await serve(target, { config: configFor(proxy, ['milo-quota']), env });
      const work: Record<string, object> = {
        reconcile: pushEnvelope(gkeLogEntry({ namespace, name: 'a' })),
        admin: { apply: true },
      };
      const headers = { 'content-type': 'application/json' };

      for (const method of ['GET', 'HEAD', 'OPTIONS', 'PUT', 'PATCH', 'DELETE']) {
        const body = ['GET', 'HEAD'].includes(method) ? undefined : JSON.stringify(work[target] ?? {});
        const response = await fetch(`${url}/healthz`, { method, headers, body });
        expect([method, response.status, response.headers.get('allow')]).toEqual([method, 405, 'POST']);
      }
      const forwarded = { ...headers, 'x-forwarded-for': '192.0.2.1' };
      const body = JSON.stringify(work[target] ?? {});
      expect((await fetch(url, { method: 'POST', headers: forwarded, body })).status).toBe(401);
      expect(proxy.requests).toEqual([]);
    },
  );
});
