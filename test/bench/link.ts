import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { type Cluster, writeTemp } from '../sandbox/index.js';

/** A TCP relay on loopback that counts the bytes from the server, and may slow them as one shared link would. */
export async function startLink({ url, kubeconfig }: Cluster, { megabits = Infinity, roundTripMs = 0 } = {}) {
  const sockets = new Set<Socket>();
  const counted = { bytes: 0 };
  let freeAt = 0;

  function carry(from: Socket, to: Socket, isReply: boolean): void {
    let queue = Promise.resolve();
    const deliver = (at: number, act: () => unknown) =>
      (queue = queue.then(async () => {
        if (at > performance.now()) await new Promise((done) => setTimeout(done, at - performance.now()));
        act();
      }));
    sockets.add(from.setNoDelay(true));
    from.on('error', () => to.destroy());
    from.on('end', () => deliver(0, () => to.end()));
    from.on('data', (chunk: Buffer) => {
      if (isReply) counted.bytes += chunk.length;
      if (isReply) freeAt = Math.max(freeAt, performance.now()) + (chunk.length * 8) / (megabits * 1000);
      void deliver((isReply ? freeAt : performance.now()) + roundTripMs / 2, () => to.write(chunk));
    });
  }

  const server = createServer((client) => {
    const upstream = connect(Number(new URL(url).port), '127.0.0.1');
    carry(client, upstream, false);
    carry(upstream, client, true);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relayed = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(counted, {
    url: relayed,
    kubeconfig: writeTemp('kubeconfig', readFileSync(kubeconfig, 'utf8').replace(url, relayed)),
    async stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  });
}
