import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import {
  createAuthority,
  eventually,
  freePort,
  projectRoot,
  startCluster,
  tempDir,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith } from '../../sandbox/suite.js';
import { gone, serve, tunnel } from '../queue/events.support.js';
import { configFor } from '../harness.js';

function documented(kind: string): string {
  const blocks = readFileSync(join(projectRoot, 'docs/events.md'), 'utf8').matchAll(/```yaml\n([^]*?)```/g);
  return [...blocks].map(([, text]) => text!).find((text) => text.includes(`kind: ${kind}\n`))!;
}

/** Ends TLS in front of a function, as Cloud Run does. The API server sends its token over nothing else. */
async function startFront(port: number) {
  const { caFile, serverCert } = createAuthority(tempDir());
  const { certFile, keyFile } = serverCert();
  const statuses: number[] = [];
  const server = createServer({ cert: readFileSync(certFile), key: readFileSync(keyFile) }, (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const onward = request({ host: '127.0.0.1', port, method, path, headers }, (reply) => {
      statuses.push(reply.statusCode!);
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
    });
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, caFile, statuses };
}

describeWith(['cluster'], 'an API server that is set up as the docs say', () => {
  it('gets its token and its name through to audit, in a fleet of several', async () => {
    const port = await freePort();
    const front = await startFront(port);
    const cluster = await startCluster({ auditWebhook: `https://${front.host}` });
    onTestFinished(cluster.stop);
    const clusters = [cluster.config({ name: 'other', mode: 'dry-run' }), cluster.config()];
    const config = configFor(cluster, ['milo-quota'], { clusters });
    await serve('audit', { port, config, env: { RECLAIM_AUDIT_TOKEN: 'sesame' } });

    const webhook = parse(documented('Config').replace('AUDIT_HOST', front.host).replace('AUDIT_TOKEN', 'sesame'));
    webhook.clusters[0].cluster['certificate-authority'] = front.caFile;
    writeTemp('audit-webhook.kubeconfig', webhook, cluster.dir);
    writeTemp('audit-policy.json', documented('Policy'), cluster.dir);
    await cluster.restart();
    const namespace = await cluster.namespace();
    await eventually(() => cluster.list('networking.datumapis.com/v1alpha', 'HTTPProxy'));
    const { owner, claim } = await tunnel(cluster, namespace, 'a');

    await cluster.delete(owner);

    expect(await eventually(() => front.statuses[0] ?? false)).toBe(200);
    await gone(cluster, claim);
  });
});
