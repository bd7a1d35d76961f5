import { readdirSync, readFileSync } from 'node:fs';
import {
  type Cluster,
  eventually,
  type KubeObject,
  type Served,
  startCluster,
  startPubSub,
  ownCrds,
} from '../sandbox/index.js';

export interface Bar {
  label: string;
  seconds: number;
  ours?: boolean;
}

export interface Row {
  work: string;
  measured: string;
  target?: string;
  met?: boolean;
  bars?: Bar[];
}

/** A case throws if the product gets a result wrong. A missed target is only reported. */
export type Case = (options: { full: boolean }) => Promise<Row[]>;

export const progress = (text: string) => console.error(`  … ${text}`);

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

export const median = (values: number[]) => percentile(values, 50);
export const number = (value: number) => Math.round(value).toLocaleString('en');
export const times = (ratio: number) => `${ratio.toFixed(ratio < 10 ? 2 : 1)}×`;

/** The median of these seconds, with the least and the most. */
export function spread(all: number[]): string {
  const [middle, least, most] = [median(all), Math.min(...all), Math.max(...all)].map((value) => value.toFixed(1));
  return all.length > 1 ? `${middle} s (${least} to ${most})` : `${middle} s`;
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function expectEqual(what: string, actual: unknown, expected: unknown): void {
  if (actual !== expected) throw new Error(`${what}: expected ${expected}, got ${actual}`);
}

type Own = <T extends { stop(): Promise<unknown> }>(starting: Promise<T>) => Promise<T>;

/** Claims lose their status subresource, so that seeding one takes one request and not two. */
function lightCrds(): KubeObject[] {
  const crds = structuredClone(ownCrds);
  delete crds.find(({ spec }) => spec.names.kind === 'ResourceClaim')!.spec.versions[0].subresources;
  return crds;
}

/** A new cluster for one case. Whatever is passed through `own` is stopped with it. */
export async function withCluster<T>(work: (cluster: Cluster, own: Own) => Promise<T>, crds = lightCrds()): Promise<T> {
  const owned: { stop(): Promise<unknown> }[] = [];
  const own: Own = async (starting) => {
    const started = await starting;
    owned.unshift(started);
    return started;
  };
  try {
    return await work(await own(startCluster({ crds })), own);
  } finally {
    for (const part of owned) await part.stop();
  }
}

/** The emulator with its topics, and the config that uses them as a deployment would. */
export async function startTransport() {
  const pubsub = await startPubSub();
  if (!pubsub)
    throw new Error("This case needs Java and Google's Pub/Sub emulator: `gcloud components install pubsub-emulator`.");
  for (const topic of ['events', 'shards', 'recheck', 'dead', 'journal', 'receipts']) await pubsub.topic(topic);
  return {
    ...pubsub,
    options: (cluster: object, rules: object[] = [{ preset: 'milo-quota' }]) => ({
      config: {
        mode: 'enforce',
        clusters: [cluster],
        rules,
        pubsub: { project: pubsub.project, shardsSubscription: 'shards' },
        journal: { topic: 'journal', receiptsTopic: 'receipts' },
      },
      env: pubsub.env,
    }),
  };
}

/** Makes a Node process report its memory: see probe.js. */
export const PROBE = { NODE_OPTIONS: `--expose-gc --import ${new URL('probe.js', import.meta.url).href}` };

export async function heapMegabytes(served: Pick<Served, 'pid' | 'output'>): Promise<number> {
  const readings = () => served.output.match(/(?<=heapUsed=)\d+(?=\n)/g) ?? [];
  const before = readings().length;
  process.kill(served.pid, 'SIGUSR2');
  await eventually(() => readings().length > before);
  return Number(readings().at(-1)) / 1e6;
}

/** The most that the process has had resident since it began. */
export async function peakMegabytes(served: Pick<Served, 'pid' | 'output'>): Promise<number> {
  await heapMegabytes(served);
  return (Number(served.output.match(/(?<=peakKiB=)\d+/g)!.at(-1)) * 1024) / 1e6;
}

/** Starts counting. The function returned gives the CPU seconds that a program has used since; NaN except on Linux. */
export function countCpu(): (program: string) => number {
  const before = cpuOfChildren();
  return (program) => cpuOfChildren()[program] - before[program];
}

export const cpuSeconds = (used: number) => (Number.isNaN(used) ? 'unmeasured' : used.toFixed(1));

/** CPU seconds so far of each program that this process has started, by its name. */
function cpuOfChildren(): Record<string, number> {
  const used: Record<string, number> = {};
  if (process.platform !== 'linux') return used;
  for (const task of readdirSync('/proc/self/task')) {
    for (const pid of readFileSync(`/proc/self/task/${task}/children`, 'utf8').split(' ').filter(Boolean)) {
      const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
      const name = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')[0].split('/').at(-1)!;
      used[name] = (used[name] ?? 0) + (Number(fields[11]) + Number(fields[12])) / 100;
    }
  }
  return used;
}
