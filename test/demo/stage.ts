import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  eventually,
  pushEnvelope,
  reclaim,
  startCluster,
  startFunction,
  startPubSub,
  tempDir,
} from '../sandbox/index.js';
import { say } from './narration.js';

export type Stage = Awaited<ReturnType<typeof setStage>>;

const RULES = [
  { preset: 'milo-quota' },
  { preset: 'hnc-quota' },
  { preset: 'resource-bundle-state' },
  { preset: 'pie-probes', stuckFor: '0s', confirmAfter: '0s' },
];

/** A real API server, and the built functions behind Google's emulator where there is one. */
export async function setStage() {
  console.log('Starting etcd and kube-apiserver. The first time, they may have to be installed.');
  const [cluster, pubsub] = await Promise.all([startCluster(), startPubSub()]);
  console.log(
    pubsub
      ? "Events travel through Google's Pub/Sub emulator to the built functions."
      : "Google's Pub/Sub emulator was not found, so the same push envelopes are posted to the built functions directly.",
  );

  const file = join(tempDir(), 'journal.jsonl');
  const transport = pubsub
    ? { pubsub: { project: pubsub.project }, journal: { topic: 'journal' } }
    : { journal: { file } };
  const options = {
    config: { mode: 'enforce', clusters: [cluster.config()], rules: RULES, ...transport },
    env: pubsub?.env,
  };
  const [reconcile, sweep] = await Promise.all([startFunction('reconcile', options), startFunction('sweep', options)]);
  for (const topic of ['journal', 'dead']) await pubsub?.topic(topic);
  for (const topic of ['events', 'shards', 'recheck']) await pubsub?.push(topic, reconcile.url);

  /** Waits for the runs that an action starts, and prints what the functions logged of them. */
  async function narrate(runs: number, action: () => Promise<unknown>) {
    const from = [reconcile.logs.length, sweep.logs.length];
    const logged = (event: string) =>
      [reconcile, sweep].flatMap(({ logs }, index) => logs.slice(from[index])).filter((line) => line.event === event);
    await action();
    await eventually(() => logged('run').length >= runs, { timeout: 60_000 });
    for (const { message } of [...logged('finding'), ...logged('error')]) console.log(`      ${message}`);
  }

  const folder = tempDir();
  /** Runs `reclaim` in the folder, as a user would type it. */
  async function type(line: string): Promise<void> {
    say(`$ reclaim ${line}`);
    const { code, stdout, stderr } = await reclaim(line.split(' '), {
      cwd: folder,
      env: { KUBECONFIG: cluster.kubeconfig },
    });
    console.log((stdout + stderr).replace(/^(?=.)/gm, '      '));
    if (code !== 0) throw new Error(`reclaim ${line} exited with ${code}`);
  }

  return {
    cluster,
    type,
    hear: (...entries: object[]) =>
      narrate(entries.length, async () => {
        for (const entry of entries)
          await (pubsub ? pubsub.publish('events', entry) : reconcile.post(pushEnvelope(entry)));
      }),
    sweep: () => narrate(pubsub ? RULES.length : 1, () => sweep.post({})),
    journaled: async () =>
      (pubsub ? await pubsub.pull('journal') : readFileSync(file, 'utf8').trim().split('\n')).length,
    stop: () => Promise.all([reconcile, sweep, cluster, pubsub].map((part) => part?.stop())),
  };
}
