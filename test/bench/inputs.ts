import { stringify } from 'yaml';
import { reclaim, writeTemp } from '../sandbox/index.js';
import { type Case, expectEqual, number, PROBE, type Row, seconds } from './measure.js';

const env = { NODE_OPTIONS: `${PROBE.NODE_OPTIONS} --max-old-space-size=512` };

/** About 4 KB of YAML, as a Deployment's pod is. */
const POD = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: {
    name: 'NAME',
    namespace: 'shop',
    annotations: { 'kube-reclaim/expect': 'live' },
    labels: { 'pod-template-hash': 'HASH' },
    finalizers: ['example.com/hold'],
  },
  spec: {
    containers: ['web', 'proxy'].map((name) => ({
      name,
      env: Array.from({ length: 36 }, (_, index) => ({ name: `SETTING_${index}`, value: `value-${index}` })),
    })),
  },
};

const RULE = {
  name: 'pods',
  type: 'finalizer',
  holder: { kind: 'Pod' },
  finalizer: 'example.com/hold',
  dangerous: true,
};

function podList(count: number): string {
  const item = stringify([POD], { indentSeq: false }).replace('HASH', '8e41234');
  const items = Array.from({ length: count }, (_, index) => item.replace('NAME', `web-${index}`));
  return `apiVersion: v1\nitems:\n${items.join('')}kind: List\n`;
}

/** `reclaim test` on large and on hostile YAML, under a heap of 512 MB. */
export const largeYaml: Case = async ({ full }) => {
  const config = writeTemp('reclaim.yaml', { rules: [RULE] });
  async function measure(work: string, text: string, expected: number): Promise<Row> {
    const args = ['test', '--config', config, writeTemp('objects.yaml', text)];
    let exit!: Awaited<ReturnType<typeof reclaim>>;
    const took = await seconds(async () => (exit = await reclaim(args, { env })));
    expectEqual(`the exit code (${exit.stderr})`, exit.code, expected);
    const peak = (Number(/maxRssKiB=(\d+)/.exec(exit.stderr)![1]) * 1024) / 1e6;
    const measured = `${took.toFixed(1)} s, peak ${number(peak)} MB resident`;
    return { work, measured, target: 'under 512 MB', met: peak < 512 };
  }

  const rows = [];
  for (const count of full ? [3000, 12_000] : [3000]) {
    const text = podList(count);
    rows.push(await measure(`\`test\` on ${number(count)} pods, ${number(text.length / 1e6)} MB of YAML`, text, 0));
  }
  const doublings = Array.from({ length: 60 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');
  rows.push(await measure('… refusing 60 aliases that each double', `a0: &a0 []\n${doublings}`, 2));
  rows.push(await measure('… refusing an alias of its own parent', 'a: &a [*a]\n', 2));
  return rows;
};
