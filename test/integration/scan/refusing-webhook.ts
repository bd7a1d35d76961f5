import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { createAuthority, tempDir } from '../../sandbox/index.js';

/** An admission webhook on loopback that denies every request, in words that a scan must not repeat. */
export async function startRefusingWebhook() {
  const authority = createAuthority(tempDir());
  const { certFile, keyFile } = authority.serverCert();
  const server = createServer(
    { cert: readFileSync(certFile), key: readFileSync(keyFile) },
    async (request, response) => {
      const review: any = await json(request);
      const verdict = { uid: review.request.uid, allowed: false, status: { message: 'hunter2' } };
      response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response: verdict }));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    caBundle: readFileSync(authority.caFile, 'base64'),
    stop: async () => void server.close().closeAllConnections(),
  };
}
