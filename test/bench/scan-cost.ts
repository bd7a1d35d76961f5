import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import {
  type Cluster,
  crd,
  heldWidget,
  namespaceObject,
  projectRoot,
  QUOTA_API,
  startChild,
  startProxy,
} from '../sandbox/index.js';
import { seedHealthy, seedOrphans } from './claims.js';
import { startLink } from './link.js';
import {
  type Case,
  expectEqual,
  median,
  number,
  PROBE,
  progress,
  type Row,
  seconds,
  times,
  withCluster,
} from './measure.js';
import { plant } from './plant.js';
import { kindsOf, NAMESPACES, part, seed } from './scan.js';

const OURS = join(projectRoot, 'dist/reclaim.js');

/** The dist/reclaim.js of an earlier release, to run side by side. Without it there are no ratios. */
const EARLIER = process.env.RECLAIM_BENCH_BASELINE;

const SCAN = ['scan', '--stuck-for', '0s', '-o', 'json'];
const DRY_RUN = ['sweep', '--preset', 'milo-quota', '--force', '-o', 'json'];

const FLOOR = join(projectRoot, 'test/bench/floor-lists.js');

const commandOf = (program: string, args: string[], { kubeconfig }: { kubeconfig: string }) => [
  ...[program, ...args],
  ...['--kubeconfig', kubeconfig],
];

async function measure(command: string[], server: { bytes?: number } = {}) {
  const before = server.bytes ?? 0;
  const child = startChild(process.execPath, command, { env: PROBE });
  const wall = await seconds(() => child.done);
  const [, cpu, peak] = /cpuSeconds=(\S+) maxRssKiB=(\d+)/.exec(child.stderr)!.map(Number);
  return {
    wall,
    cpu,
    peak: (peak * 1024) / 1e6,
    megabytes: ((server.bytes ?? 0) - before) / 1e6,
    stdout: child.stdout,
  };
}

/** Medians of ours, of a bare client that makes only these `lists`, and of the earlier release, run in turns. */
async function sideBySide(
  { caFile, tokenFile }: Cluster,
  link: { url: string; kubeconfig: string; bytes: number },
  rounds: number,
  { args, check, lists, objects }: { args: string[]; check: (report: any) => void; lists: object[][]; objects: number },
) {
  const commands = [
    commandOf(OURS, args, link),
    [FLOOR, link.url, caFile, tokenFile, JSON.stringify(lists)],
    ...(EARLIER ? [commandOf(EARLIER, args, link)] : []),
  ];
  const runs = commands.map((): Awaited<ReturnType<typeof measure>>[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, command] of commands.entries()) {
      runs[at].push(await measure(command, link));
      const output = JSON.parse(runs[at][round].stdout);
      if (command[0] === FLOOR) expectEqual(`at least ${objects} objects listed`, output >= objects, true);
      else check(output);
    }
  }
  const middle = (all: (typeof runs)[0], key: 'wall' | 'cpu' | 'megabytes') => median(all.map((run) => run[key]));
  return runs.map((all) => ({
    wall: middle(all, 'wall'),
    cpu: middle(all, 'cpu'),
    megabytes: middle(all, 'megabytes'),
  }));
}

function against(work: string, [ours, floor, earlier]: number[], ratio: number): Row[] {
  const beside = (took: number, more = '') =>
    `${took.toFixed(2)} s${earlier ? `; the earlier release takes ${more}${times(earlier / took)} as long` : ''}`;
  const verdict = earlier ? { target: `at least ${ratio}×`, met: earlier / ours >= ratio } : {};
  return [
    { work, measured: beside(ours, `${earlier?.toFixed(2)} s, `), ...verdict },
    { work: '… a bare client that makes only the requests that this needs', measured: beside(floor) },
  ];
}

/** The requests that list every kind once: the groups, the kinds of each version, and the lists. */
async function inventoryOf(cluster: Cluster): Promise<object[][]> {
  const read = async (path: string) => (await cluster.request('GET', path)).body;
  const { groups } = await read('/apis');
  const pathsOf = (versions: any[]) => ['/api/v1', ...versions.map(({ groupVersion }) => `/apis/${groupVersion}`)];
  const lists = pathsOf(groups.map((group: any) => group.preferredVersion)).map(async (path) =>
    (await read(path)).resources
      .filter(({ kind, verbs }: any) => kind !== 'Event' && verbs.includes('list') && verbs.includes('delete'))
      .map(({ name }: any) => ({ path: `${path}/${name}` })),
  );
  const documents = pathsOf(groups.flatMap((group: any) => group.versions)).map((path) => ({ path, whole: true }));
  return [[{ path: '/apis', whole: true }], documents, (await Promise.all(lists)).flat()];
}

const createNamespaces = (cluster: Cluster) => cluster.createAll(NAMESPACES.map((name) => namespaceObject(name)));

export const scanCost: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [size, rounds] = full ? [10_000, 3] : [2000, 1];
    const kinds = kindsOf(2);
    const work = `Scan of ${number(size)} objects, a tenth dangling`;
    progress(`seeding ${number(size)} objects`);
    await cluster.installCrds(kinds.map((kind) => crd(kind)));
    await createNamespaces(cluster);
    await seed(cluster, kinds, 0, size - 1000);
    const indexes = Array.from({ length: 1000 }, (_, index) => size + index);
    const goneOwner = (index: number) => {
      const owner = part(kinds, size + index);
      return { ...owner, metadata: { ...owner.metadata, uid: randomUUID() } };
    };
    await plant(
      cluster,
      indexes.map((index, at) => part(kinds, index, at < size / 10 ? goneOwner(index) : undefined)),
    );

    const [near, far] = await Promise.all([
      own(startLink(cluster)),
      own(startLink(cluster, { megabits: 50, roundTripMs: 40 })),
    ]);
    // The inventory, and then the owners afresh.
    const parts = kinds.map(({ group, kind }) => ({ path: `/apis/${group}/v1/${kind.toLowerCase()}s` }));
    const findsAll = ({ problems }: any) => expectEqual('problems', problems.length, size / 10);
    const scan = { args: SCAN, check: findsAll, lists: [...(await inventoryOf(cluster)), parts], objects: 2 * size };
    const [scanned, scannedFar] = [
      await sideBySide(cluster, near, rounds, scan),
      await sideBySide(cluster, far, rounds, scan),
    ];

    progress(`seeding ${number(size)} claims`);
    await seedHealthy(cluster, size * 0.9);
    await seedOrphans(cluster, size / 10);
    const plansAll = ({ counts }: any) => expectEqual('planned', counts.planned, size / 10);
    const lists = [
      [{ path: `/apis/${QUOTA_API}/resourceclaims`, whole: true }],
      [{ path: '/apis/networking.datumapis.com/v1alpha/httpproxies' }],
    ];
    const dry = await sideBySide(cluster, far, rounds, { args: DRY_RUN, check: plansAll, lists, objects: size * 1.9 });
    const [start, empty] = [await measure([OURS, '--version']), await measure(['--eval', '0'])];
    const [ours, , earlier] = scanned;
    const each = (runs: typeof dry, key: 'wall' | 'cpu') => runs.map((run) => run[key]);
    const link = 'over 50 Mbit/s and 40 ms';
    return [
      {
        work: `${work}: bytes read`,
        measured: `${ours.megabytes.toFixed(2)} MB${earlier ? `; the earlier release reads ${earlier.megabytes.toFixed(1)} MB` : ''}`,
        ...(full && { target: 'at most 2 MB', met: ours.megabytes <= 2 }),
      },
      ...against(`${work}: CPU time`, each(scanned, 'cpu'), 2),
      { work: "… loading the command, beyond Node's own start", measured: `${(start.cpu - empty.cpu).toFixed(2)} s` },
      ...against(`${work}, with --stuck-for 0s, ${link}`, each(scannedFar, 'wall'), 3),
      ...against(`Dry run of ${number(size)} claims, ${link}`, each(dry, 'wall'), 3),
    ];
  });

export const scanFinalizers: Case = ({ full }) =>
  withCluster(async (cluster) => {
    const sizes = full ? [2500, 10_000] : [250, 1000];
    const cpu: number[] = [];
    for (const [at, size] of sizes.entries()) {
      const from = sizes[at - 1] ?? 0;
      const held = Array.from({ length: size - from }, (_, offset) => from + offset).map((index) =>
        heldWidget('default', `w${index}`, {
          metadata: { finalizers: [`f${index}.example.com/cleanup`], deletionTimestamp: '2020-01-01T00:00:00Z' },
        }),
      );
      // The first of a shape goes through the API server, which drops its deletionTimestamp.
      await plant(cluster, [heldWidget('default', `pattern${at}`, { metadata: { finalizers: [] } }), ...held]);
      const run = await measure(commandOf(OURS, ['scan'], cluster));
      expectEqual('causes', /from (\d+) causes/.exec(run.stdout)?.[1], String(size));
      cpu.push(run.cpu);
    }
    const growth = cpu[1] / cpu[0];
    return [
      {
        work: `Scan with a different finalizer on each of ${sizes.map(number).join(', then ')} objects`,
        measured: `${cpu.map((each) => each.toFixed(1)).join(', then ')} CPU seconds`,
        target: 'at most 4×',
        met: growth <= 4,
      },
    ];
  });

export const scanHanging: Case = () =>
  withCluster(async (cluster, own) => {
    await cluster.installCrds(kindsOf(90).map((kind) => crd(kind)));
    const proxy = await own(startProxy(cluster));
    proxy.intercept(
      ({ path }) => /\/part\d+items$/.test(path),
      (_request, { hang }) => hang(),
    );
    const { wall, stdout } = await measure(commandOf(OURS, SCAN, proxy));
    expectEqual('unread kinds', JSON.parse(stdout).errors.length, 90);
    const timeouts = wall / 15;
    return [
      {
        work: 'Scan in which 90 kinds hang',
        measured: `${wall.toFixed(1)} s, or ${timeouts.toFixed(1)} time-outs`,
        target: 'under 1.5',
        met: timeouts < 1.5,
      },
    ];
  });
