import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { beforeEach, expect, it } from 'vitest';
import { readDocuments } from '../../../shared/format/documents.js';
import { journalLineOf } from '../../../shared/journal/read.js';
import {
  eventually,
  projectRoot,
  reclaim,
  spawnReclaim,
  startChild,
  startFunction,
  startProxy,
  writeTemp,
  type Proxy,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { configFor } from '../harness.js';
import { claims, scenes, writes } from '../scenes.js';

const DEAD = Array.from({ length: 30 }, (_, index) => `dead-${index}`);

async function journalLines(file: string) {
  const lines = [];
  for await (const document of readDocuments([readFileSync(file)])) lines.push(journalLineOf(document));
  return lines;
}
const recordsIn = async (file: string) =>
  (await journalLines(file)).flatMap((line) => ('record' in line ? [line.record] : []));

/** Every holder that the proxy saw a write for is among the records. */
function expectJournaled(proxy: Proxy, plural: string, records: { before: { metadata: { name: string } } }[]) {
  const written = proxy.requests.filter(writes(plural)).map(({ path }) => path.split(`/${plural}/`)[1].split('/')[0]);
  expect(written).not.toEqual([]);
  expect(records.map(({ before }) => before.metadata.name)).toEqual(expect.arrayContaining(written));
}

/** A port in front of the emulator that can be made to drop every connection. */
async function startRelay(target: string) {
  const [host, port] = target.split(':');
  const sockets = new Set<Socket>();
  let isUp = true;
  const server = createServer((near) => {
    if (!isUp) return void near.destroy();
    const far = connect(Number(port), host);
    for (const socket of [near, far]) sockets.add(socket.on('error', () => undefined));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, host), 'listening');
  const setUp = (up: boolean) => {
    isUp = up;
    if (!up) sockets.forEach((socket) => socket.destroy());
  };
  const stop = async () => {
    setUp(false);
    await once(server.close(), 'close');
  };
  return { host: `${host}:${(server.address() as AddressInfo).port}`, setUp, stop };
}

describeWith(['cluster'], 'crashes', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  function command(rule: object) {
    const config = configFor(proxy, [{ ...rule, confirmAfter: '0s' }], { concurrency: 2 });
    const args = ['sweep', '--config', writeTemp('reclaim.json', config), '-n', namespace, '--apply', '-o', 'json'];
    return { args, file: config.journal.file };
  }

  it.each(scenes)('SIGKILL as a write of type $type arrives leaves it journaled', async (scene) => {
    await scene.arrange(cluster, namespace, DEAD);
    const { args, file } = command(scene.rule);
    const child = spawnReclaim(args);
    proxy.intercept(writes(scene.holders.plural), () => child.stop());

    expect((await child.done).signal).toBe('SIGKILL');
    expectJournaled(proxy, scene.holders.plural, await recordsIn(file));

    proxy.reset();
    expect(await reclaim(args)).toMatchObject({ code: 0 });
    expect(await scene.standing(cluster, namespace)).toEqual(['live']);
  });

  it('SIGKILL midway leaves the rest to the next run', async () => {
    await claims.arrange(cluster, namespace, DEAD);
    const { args, file } = command(claims.rule);
    const child = spawnReclaim(args);
    const injected = proxy.intercept(writes('resourceclaims'), () => injected.hits >= 10 && child.stop());

    expect((await child.done).signal).toBe('SIGKILL');
    expectJournaled(proxy, 'resourceclaims', await recordsIn(file));

    injected.remove();
    const next = await reclaim(args);
    expect(next.code).toBe(0);
    expect(JSON.parse(next.stdout).counts.released).toBeLessThan(DEAD.length);
    expect(await claims.standing(cluster, namespace)).toEqual(['live']);
    expectJournaled(proxy, 'resourceclaims', await recordsIn(file));
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  it('a disk that fills up stops the writes, and the torn line costs no later record', async () => {
    await claims.arrange(cluster, namespace, DEAD);
    const { args, file } = command(claims.rule);
    // A limit on file size cuts a write short just as a full disk does, and needs no mount.
    const limited = ['-c', 'ulimit -f 48 && exec "$@"', 'sh', process.execPath, join(projectRoot, 'dist/reclaim.js')];

    const { code, stdout } = await startChild('sh', [...limited, ...args]).done;

    expect(code).toBe(1);
    const { counts, findings } = JSON.parse(stdout);
    expect(counts.released + counts.failed).toBe(DEAD.length);
    expect(findings[0].reason).toContain('not attempted: cannot write the journal');
    expect(await claims.standing(cluster, namespace)).toHaveLength(counts.failed + 1);
    expectJournaled(proxy, 'resourceclaims', await recordsIn(file));

    const next = await reclaim(args);
    expect(next.code).toBe(0);
    expect(await claims.standing(cluster, namespace)).toEqual(['live']);
    expect((await recordsIn(file)).filter(({ runId }) => runId === JSON.parse(next.stdout).runId)).toHaveLength(
      counts.failed,
    );
    expect((await journalLines(file)).filter((line) => 'problem' in line && !line.cutShort)).toEqual([]);
  });

  describeWith(['pubsub'], 'with the journal on Pub/Sub', () => {
    const pubsub = usePubSub();
    const relay = use(() => startRelay(pubsub.env.PUBSUB_EMULATOR_HOST));
    const admin = use(async () => {
      await pubsub.topic('journal');
      return startFunction('admin', {
        config: configFor(proxy, [claims.rule], { concurrency: 2, journal: { topic: 'journal' } }),
        env: { ...pubsub.env, PUBSUB_EMULATOR_HOST: relay.host },
      });
    });

    it('an outage midway stops the writes, and the same instance finishes once it is back', async () => {
      await claims.arrange(cluster, namespace, DEAD);
      const sweep = async () => (await admin.post({ namespace, apply: true })).body;
      const stored = async () => (await pubsub.pull('journal')).map(({ data }) => JSON.parse(data));
      proxy.intercept(writes('resourceclaims'), () => relay.setUp(false), { times: 1 });

      const { ok, counts, findings } = await sweep();

      expect(ok).toBe(false);
      expect(counts.released + counts.failed).toBe(DEAD.length);
      expect(findings[0]).toMatchObject({ retryable: true, reason: expect.stringContaining('not attempted') });
      expectJournaled(proxy, 'resourceclaims', await stored());

      proxy.reset();
      relay.setUp(true);
      await eventually(async () => (await sweep()).ok, { timeout: 60_000, interval: 500 });
      expect(await claims.standing(cluster, namespace)).toEqual(['live']);
      expectJournaled(proxy, 'resourceclaims', await stored());
    });
  });
});
