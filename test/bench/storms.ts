import { join } from 'node:path';
import pLimit from 'p-limit';
import {
  bundleState,
  eventually,
  gkeLogEntry,
  hierarchy,
  hncNamespace,
  hrq,
  memberQuota,
  pod,
  pushEnvelope,
  type Served,
  spawnReclaim,
  startFunction,
  startProxy,
  startStubbornHnc,
  tempDir,
  writeTemp,
} from '../sandbox/index.js';
import { countClaims, seedNamespaces, seedOrphans, timeFloor } from './claims.js';
import { release } from './events.js';
import {
  type Case,
  countCpu,
  cpuSeconds,
  expectEqual,
  median,
  number,
  progress,
  seconds,
  spread,
  startTransport,
  times,
  withCluster,
} from './measure.js';

const named = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
const report = async (served: Served, call: object) => (await served.post(pushEnvelope(gkeLogEntry(call)))).body;

export const deletionStorm: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [count, atOnce, rounds] = full ? [1000, 64, 5] : [500, 64, 1];
    const [transport, proxy] = [await own(startTransport()), await own(startProxy(cluster))];
    await seedNamespaces(cluster);
    const post = async (served: Served, events: number) => {
      const owners = await seedOrphans(cluster, events);
      const cpuOf = countCpu();
      const took = await seconds(() => pLimit(atOnce).map(owners, (owner) => release(served, owner)));
      const cpu = ['node', 'kube-apiserver', 'etcd', 'java'].map((name) => `${name} ${cpuSeconds(cpuOf(name))}`);
      progress(`${events} events: ${took.toFixed(2)} s; CPU seconds: ${cpu.join(', ')}`);
      return took;
    };

    const counted = await own(startFunction('reconcile', transport.options(proxy.config())));
    await post(counted, 1);
    proxy.reset();
    await post(counted, count);
    const each = proxy.requests.length / count;

    const timed = await own(startFunction('reconcile', transport.options(cluster.config())));
    await post(timed, atOnce);
    const [ours, floor]: number[][] = [[], []];
    for (let round = 0; round < rounds; round++) {
      ours.push(await post(timed, count));
      await seedOrphans(cluster, count);
      floor.push(await timeFloor(cluster));
      expectEqual('claims left', await countClaims(cluster), 0);
    }
    const ratio = median(ours) / median(floor);
    return [
      {
        work: `${number(count)} deletions, posted ${atOnce} at a time`,
        measured: `${each.toFixed(2)} requests each; ${spread(ours)}, ${times(ratio)} the bare client's ${spread(floor)}`,
        target: 'at most 2.5 requests, and 2×',
        met: each <= 2.5 && ratio <= 2,
      },
    ];
  });

export const ledgerStorm: Case = () =>
  withCluster(async (cluster, own) => {
    const transport = await own(startTransport());
    const rule = { preset: 'resource-bundle-state' };
    const metadata = { annotations: { note: 'x'.repeat(400) } };
    const [dead, live] = [named('dead', 200), named('live', 200)];
    const pods = await cluster.createAll(live.map((name) => pod('default', name)));
    const entries = [...dead, ...live].map((name) => pod('default', name, { metadata }));
    const ledger = await cluster.create(bundleState('default', 'app', entries));
    const entriesLeft = async () => (await cluster.get(ledger))!.status.podStatuses.length;

    const served = await own(startFunction('reconcile', transport.options(cluster.config(), [rule])));
    const reports = await pLimit(16).map(dead, (name) =>
      report(served, { resource: 'pods', namespace: 'default', name }),
    );
    const failed = dead.filter(
      (name, at) =>
        !reports[at].findings.some(({ outcome, owners }: any) => outcome === 'released' && owners[0].name === name),
    ).length;
    const journaled = (await transport.pull('journal')).length;
    expectEqual('entries left', await entriesLeft(), live.length + failed);

    const [deletions, confirmAfter] = [40, 2];
    const config = {
      clusters: [cluster.config()],
      rules: [{ ...rule, confirmAfter: `${confirmAfter}s`, ownerKinds: ['Pod'] }],
    };
    const watch = spawnReclaim([
      'watch',
      '--apply',
      '--config',
      writeTemp('config.json', config),
      '--journal',
      join(tempDir(), 'journal'),
    ]);
    await own(watch.until(() => watch.stderr.includes('watching Pod')).then(() => watch));
    const took = await seconds(async () => {
      await Promise.all(pods.slice(0, deletions).map((leaving) => cluster.delete(leaving)));
      await eventually(async () => (await entriesLeft()) === live.length + failed - deletions, {
        timeout: 120_000,
        interval: 100,
      });
    });

    return [
      {
        work: `${dead.length} pod deletions, 16 at a time, against one ledger of ${(JSON.stringify(ledger).length / 1e6).toFixed(1)} MB`,
        measured: `${failed} not released; ${journaled} journal records`,
        target: 'none failed; at most 50 records',
        met: failed === 0 && journaled <= 50,
      },
      {
        work: `\`reclaim watch\`: ${deletions} deletions in one ledger, with \`confirmAfter: ${confirmAfter}s\``,
        measured: `${took.toFixed(1)} s`,
        target: 'about two waits',
        met: took < 3 * confirmAfter,
      },
    ];
  });

export const totalStorm: Case = () =>
  withCluster(async (cluster, own) => {
    const [transport, proxy] = [await own(startTransport()), await own(startProxy(cluster))];
    const [hard, wrong, members] = [{ configmaps: '1k' }, { configmaps: '999' }, named('member', 200)];
    const objects = members.flatMap((name, index) => [
      hncNamespace(name),
      hierarchy(name, index ? members[0] : undefined),
      memberQuota(name, hard, { configmaps: '1' }),
    ]);
    const [total] = await cluster.createAll([hrq(members[0], 'budget', hard, wrong), ...objects]);
    await own(startStubbornHnc(cluster, total, wrong));
    const served = await own(startFunction('reconcile', transport.options(proxy.config(), [{ preset: 'hnc-quota' }])));

    const link = { verb: 'patch', group: 'hnc.x-k8s.io', resource: 'hierarchyconfigurations', name: 'hierarchy' };
    await Promise.all(members.slice(1, 17).map((namespace) => report(served, { ...link, namespace })));
    const patches = proxy.requests.filter(({ method }) => method === 'PATCH');
    const writes = patches.filter(({ body }) => body.at(-1).path.startsWith('/status')).length;
    const nudges = patches.filter(({ path }) => path.includes('/resourcequotas/')).length;
    expectEqual('rechecks of the run that stamped it', (await transport.pull('recheck')).length, 1);

    for (const name of named('unrelated', 20)) {
      const { counts } = await report(served, { resource: 'namespaces', name });
      expectEqual('totals that wait', counts.waiting, 1);
    }
    const rechecks = (await transport.pull('recheck')).length;

    return [
      {
        work: `16 hierarchy events; one total that is reverted; ${members.length} members`,
        measured: `writes of the total: ${writes}; nudges: ${nudges}`,
        target: `one write, ${members.length} nudges`,
        met: writes === 1 && nudges === members.length,
      },
      {
        work: '… then 20 unrelated namespaces are deleted',
        measured: `${rechecks} rechecks`,
        target: 'none',
        met: rechecks === 0,
      },
    ];
  });
