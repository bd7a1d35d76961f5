import { type KubeObject, startProxy, writeTemp } from '../sandbox/index.js';
import { timeSweep } from './claims.js';
import { type Case, median, number, progress, spread, times, withCluster } from './measure.js';
import { plant } from './plant.js';

const RULE = {
  name: 'seats',
  type: 'claim',
  holder: { group: 'example.com', kind: 'SeatLease' },
  owner: { group: 'example.com', kind: 'Roster', name: { cel: 'self.spec.owner' } },
};

const example = (kind: string, name: string, spec: object): KubeObject => ({
  ...{ apiVersion: 'example.com/v1', kind, metadata: { namespace: 'default', name } },
  spec,
});

/** What the memory adds to the sweep of one large rule. */
export const memoryScale: Case = ({ full }) =>
  withCluster(async (cluster, own) => {
    const [records, owners] = [full ? 100_000 : 10_000, 1000];
    progress(`seeding ${number(records)} records`);
    await plant(
      cluster,
      Array.from({ length: owners }, (_, index) => example('Roster', `team-${index}`, {})),
    );
    for (let done = 0; done < records; done += 5000) {
      const seats = Array.from({ length: 5000 }, (_, index) =>
        example('SeatLease', `seat-${done + index}`, { owner: `team-${index % owners}` }),
      );
      await plant(cluster, seats);
    }
    const sweep = (rule: object, kubeconfig = cluster.kubeconfig) =>
      timeSweep(kubeconfig, { checked: records, changed: 0 }, [
        '--config',
        writeTemp('reclaim.json', { rules: [rule] }),
      ]);

    const first = await sweep(RULE);
    const [remembering, forgetful]: Awaited<ReturnType<typeof sweep>>[][] = [[], []];
    for (let round = 0; round < 3; round++) {
      forgetful.push(await sweep({ ...RULE, trusted: true, confirmAfter: '0s' }));
      remembering.push(await sweep(RULE));
    }
    const proxy = await own(startProxy(cluster));
    await sweep(RULE, proxy.kubeconfig);
    const writes = proxy.requests.filter(({ method }) => method !== 'GET').length;

    const [taken, without] = [remembering, forgetful].map((runs) => runs.map(({ seconds }) => seconds));
    const [ratio, peak] = [
      median(taken) / median(without),
      Math.max(...[first, ...remembering].map((run) => run.megabytes)),
    ];
    return [
      {
        work: `Sweep of ${number(records)} records under a rule that uses the memory`,
        measured: `${spread(taken)}, ${times(ratio)} the ${spread(without)} without; peak ${number(peak)} MB; ${writes} writes when nothing has changed`,
        target: 'at most 1.1×, under 256 MB, no write',
        met: ratio <= 1.1 && peak < 256 && writes === 0,
      },
    ];
  });
