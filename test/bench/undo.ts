import { randomUUID } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { reclaim, tempDir, writeTemp } from '../sandbox/index.js';
import { type Case, expectEqual, number, PROBE, type Row, times, withCluster } from './measure.js';

const CAPPED = { NODE_OPTIONS: `${PROBE.NODE_OPTIONS} --max-old-space-size=512` };

async function measured(args: string[], env: object = {}) {
  const exit = await reclaim(args, { env: { ...CAPPED, ...env } });
  expectEqual(`the exit code of ${args[0]} (${exit.stderr.slice(0, 500)})`, exit.code, 0);
  const read = (name: string) => Number(new RegExp(`${name}=([\\d.]+)`).exec(exit.stderr)![1]);
  return { stdout: exit.stdout, cpu: read('cpuSeconds'), peak: (read('maxRssKiB') * 1024) / 1e6 };
}

/** A journal record and its receipt, as an event leaves them. */
function released(index: number, clusterId: string): [object, object] {
  const time = new Date(Date.UTC(2026, 0) + index * 1000).toISOString();
  const attempt = { version: 1, id: randomUUID(), runId: randomUUID(), time, cluster: 'prod', clusterId };
  const [namespace, name] = [`team-${index % 500}`, `proxy-${index}`];
  const metadata = { namespace, name: `httpproxy-${name}`, uid: randomUUID() };
  const common = { ...attempt, rule: 'milo-quota', action: 'delete' };
  return [
    { ...common, before: { apiVersion: 'quota.miloapis.com/v1alpha1', kind: 'ResourceClaim', metadata } },
    {
      ...{ ...common, written: 'yes', outcome: 'released', reason: `HTTPProxy ${namespace}/${name} no longer exists` },
      holder: { group: 'quota.miloapis.com', kind: 'ResourceClaim', ...metadata },
      owners: [{ group: 'networking.datumapis.com', kind: 'HTTPProxy', namespace, name, uid: randomUUID() }],
      ...{ records: 1, trigger: 'event', actor: 'kube-reclaim' },
    },
  ];
}

export const longHistory: Case = async ({ full }) => {
  const [count, clusterId, journal] = [full ? 200_000 : 20_000, randomUUID(), join(tempDir(), 'journal.jsonl')];
  const files = [journal, `${journal}.receipts`];
  for (let start = 0; start < count; start += 1000) {
    const pairs = Array.from({ length: 1000 }, (_, index) => released(start + index, clusterId));
    files.forEach((file, side) =>
      appendFileSync(file, pairs.map((pair) => `${JSON.stringify(pair[side])}\n`).join('')),
    );
  }
  const rows: Row[] = [];
  for (const format of ['json', 'table']) {
    const { stdout, cpu, peak } = await measured(['history', journal, '-o', format]);
    const listed = format === 'json' ? JSON.parse(stdout).releases : stdout.match(/^2026\S+ +released/gm);
    expectEqual('releases', listed.length, count);
    rows.push({
      work: `\`history -o ${format}\` of ${number(count)} records`,
      measured: `${cpu.toFixed(1)} CPU s, peak ${number(peak)} MB resident`,
      target: 'under 512 MB',
      met: peak < 512,
    });
  }
  for (const file of files) rmSync(file);
  return rows;
};

/** Each item loses one entry, and the list is reversed before the restore, so that every item must be found again. */
export const wideRestore: Case = ({ full }) =>
  withCluster(async (cluster) => {
    const ledger = { path: 'spec.groups[*].pods', count: 'spec.groups[*].size' };
    const rule = {
      ...{ name: 'pods', type: 'entries', trusted: true, confirmAfter: '0s' },
      holder: { group: 'example.com', kind: 'Roster' },
      ledgers: [{ ...ledger, owner: { kind: 'Pod', name: { cel: 'entry' } } }],
    };
    const sizes = full ? [200, 2000, 20_000] : [200, 2000];
    const used: number[] = [];
    for (const size of sizes) {
      const namespace = await cluster.namespace();
      const groups = Array.from({ length: size }, (_, id) => ({ id, pods: ['gone'], size: 1 }));
      const metadata = { namespace, name: 'wide' };
      const roster = await cluster.create({ apiVersion: 'example.com/v1', kind: 'Roster', metadata, spec: { groups } });
      const journal = join(tempDir(), 'journal.jsonl');
      const config = writeTemp('reclaim.json', { clusters: [cluster.config()], rules: [rule] });
      const flags = ['--config', config, '--journal', journal, '-n', namespace, '--apply', '-o', 'json'];
      await measured(['sweep', '--force', ...flags]);
      await cluster.patch(roster, { spec: { groups: (await cluster.get(roster))!.spec.groups.toReversed() } });
      used.push((await measured(['restore', journal, ...flags])).cpu);
      const after = (await cluster.get(roster))!.spec.groups;
      expectEqual('the groups', JSON.stringify(after), JSON.stringify(groups.toReversed()));
    }
    const growth = used.at(-1)! / used.at(-2)!;
    return [
      {
        work: `\`restore\` of a \`[*]\` ledger of ${sizes.map(number).join(', then ')} items`,
        measured: `${used.map((cpu) => cpu.toFixed(1)).join(', then ')} CPU s; the last step costs ${times(growth)}`,
        target: 'at most 10×',
        met: growth <= 10,
      },
    ];
  });
