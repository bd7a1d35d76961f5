import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../shared/config/load.js';
import { LIMITS } from '../../../shared/limits.js';
import {
  auditEvent,
  orphan,
  projectRoot,
  pushEnvelope,
  reclaim,
  startFunction,
  startProxy,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFor, outcomes, reclaimer } from '../harness.js';

const env = { NODE_OPTIONS: '--max-old-space-size=256' };

const times = (count: number, make: (index: number) => string) => Array.from({ length: count }, (_, at) => make(at));
const nested = (open: string, inner: string, close: string, depth: number) =>
  open.repeat(depth) + inner + close.repeat(depth);
const valuesIn = (value: unknown): number =>
  typeof value === 'object' && value
    ? 1 +
      Math.max(
        1,
        Object.values(value).reduce<number>((sum, part) => sum + valuesIn(part), 0),
      )
    : 1;
const when = (source: string) =>
  JSON.stringify({ rules: [{ name: 'a', type: 'claim', holder: { kind: 'ConfigMap' }, when: source }] });

describeWith(['cluster'], 'limits, under a heap of 256 MB', () => {
  const cluster = useCluster();
  const sweep = (path: string, ...flags: string[]) => reclaim(['sweep', '--config', path, ...flags], { env });

  async function expectRefusal(path: string, message: string): Promise<void> {
    const { code, stdout, stderr } = await sweep(path, '--kubeconfig', cluster.kubeconfig);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
    expect(stderr.length).toBeLessThan(4000);
  }

  describe('a config', () => {
    it.each<[keyof typeof LIMITS, string, (size: number) => string]>([
      ['configBytes', 'bytes', (size) => 'version: 1'.padStart(size, '\n')],
      ['rules', 'rules', (size) => `rules: [${times(size, (at) => `{preset: pie-probes, name: r${at}}`)}]`],
      ['expressionLength', 'characters', (size) => when('true'.padEnd(size))],
      ['expressionDepth', 'levels', (size) => when(nested('(', 'true', ')', size - 1))],
    ])('may reach %s and not pass it', async (name, unit, make) => {
      expect(() => parseConfig(make(LIMITS[name]))).not.toThrow();
      await expectRefusal(writeTemp('reclaim.yaml', make(LIMITS[name] + 1)), `the limit of ${LIMITS[name]} ${unit}`);
    });

    it.each<[string, (depth: number) => string]>([
      ['brackets', (depth) => `a: ${nested('[', '', ']', depth - 1)}`],
      ['indentation', (depth) => times(depth, (at) => `${' '.repeat(at)}a:\n`).join('')],
      ['an alias', (depth) => `a: &a [[]]\nb: ${nested('[', '*a', ']', depth - 3)}`],
    ])('may reach configDepth by %s and not pass it', async (_name, make) => {
      // No valid config is this deep, so reaching the check of its keys is as far as it can get.
      expect(() => parseConfig(make(LIMITS.configDepth))).toThrow('unknown key "a"');
      await expectRefusal(writeTemp('reclaim.yaml', make(LIMITS.configDepth + 1)), 'the limit of 32 levels');
    });

    const ROOM = LIMITS.configBytes - 100;
    const laughs = (seed: string, wrap: (aliases: string) => string) =>
      `a0: &a0 ${seed}\n${times(25, (at) => `a${at + 1}: &a${at + 1} ${wrap(`[*a${at}, *a${at}, *a${at}]`)}\n`).join('')}`;

    it.each([
      ['aliases of aliases', laughs('[]', (aliases) => aliases), 'with its YAML aliases written out, larger'],
      ['merges of merges', laughs('{}', (aliases) => `{<<: ${aliases}}`), 'unknown key "a0"'],
      ['open brackets after a stray quote', `a: 'x"'\nb: ${'['.repeat(ROOM)}`, 'nested deeper'],
      ['dashes', '- '.repeat(ROOM / 2), 'nested deeper'],
      ['colons', 'a: '.repeat(ROOM / 3), 'not valid YAML'],
      ['closing brackets', ']'.repeat(ROOM), 'reclaim.yaml:1: not valid YAML'],
      ['keys', times(36_000, (at) => `k${at.toString(36)}:\n`).join(''), 'and 35990 more'],
      ['presets', `rules:\n${'- preset: milo-quota\n'.repeat(12_000)}`, 'the limit of 256 rules'],
      ['negations', when(`${'!'.repeat(4000)}1`), 'invalid CEL'],
    ])('that is all %s is refused', async (_name, text, message) => {
      await expectRefusal(writeTemp('reclaim.yaml', text), message);
    });

    it('that never ends is refused', () => expectRefusal('/dev/zero', 'larger than the limit'));
  });

  it('an expression that explodes leaves its record unknown, and other rules go on', async () => {
    const doubled = (seed: string, twice: string, test: string) =>
      `cel.bind(a, ${seed}, ${nested(`cel.bind(a, ${twice}, `, test, ')', 28)})`;
    const digits = '[0,1,2,3,4,5,6,7,8,9]';
    const explosive = {
      loops: nested(`${digits}.all(x, `, 'true', ')', 12),
      products: `size(${nested(`${digits}.map(x, `, 'x', ')', 12)}) > 0`,
      lists: doubled('[1, 2, 3, 4]', 'a + a', 'size(a) > 0'),
      strings: doubled('"ab"', 'a + a', 'size(a.split("")) > 0'),
      trees: doubled('[1]', '[a, a]', 'a == a'),
    };
    const modest = { name: 'modest', preset: 'milo-quota', when: nested(`${digits}.all(x, `, 'true', ')', 5) };
    const rules = Object.entries(explosive).map(([name, when]) => ({ name, preset: 'milo-quota', when }));
    const namespace = await cluster.namespace();
    await orphan(cluster, namespace, 'a');

    const config = writeTemp('reclaim.json', configFor(cluster, [...rules, modest]));
    const { code, stdout, stderr } = await sweep(config, '-n', namespace, '-o', 'json');

    expect(code, stderr).toBe(1);
    const byRule = Object.fromEntries(JSON.parse(stdout).findings.map((finding: any) => [finding.rule, finding]));
    const over = { outcome: 'unknown', reason: expect.stringContaining('more than the limit of 1000000 steps') };
    expect(byRule).toMatchObject({
      ...Object.fromEntries(rules.map(({ name }) => [name, over])),
      modest: { outcome: 'planned' },
    });
  });

  describe('a message', () => {
    const reconcile = use(() => startFunction('reconcile', { config: configFor(cluster, ['milo-quota']), env }));
    const push = async (text: string) => (await reconcile.post(pushEnvelope(text))).body;
    const read = JSON.stringify(auditEvent({ verb: 'get' }));

    it.each<[keyof typeof LIMITS, string, (event: string, size: number) => string]>([
      [
        'eventsPerBatch',
        'events',
        (event, size) => `{"kind":"EventList","items":[${`${read},`.repeat(size - 1)}${event}]}`,
      ],
      ['messageDepth', 'levels', (event, size) => `{"a":${nested('[', '', ']', size - 1)},${event.slice(1)}`],
      [
        'messageValues',
        'values',
        (event, size) => `{"a":[${'0,'.repeat(size - valuesIn(JSON.parse(event)) - 2)}0],${event.slice(1)}`,
      ],
      ['messageBytes', 'bytes', (event, size) => event.padEnd(size)],
    ])('may reach %s and not pass it', async (name, unit, make) => {
      const namespace = await cluster.namespace();
      await orphan(cluster, namespace, 'a');
      const event = JSON.stringify(auditEvent({ namespace, name: 'a' }));

      expect(await push(make(event, LIMITS[name] + 1))).toMatchObject({
        ok: false,
        counts: { checked: 0 },
        errors: [{ message: expect.stringContaining(`the limit of ${LIMITS[name]} ${unit}`) }],
      });
      expect(outcomes(await push(make(event, LIMITS[name])))).toEqual({ 'httpproxy-a': 'released' });
    });

    it.each([
      ['open brackets', '['.repeat(9_900_000)],
      ['empty events', `{"kind":"EventList","items":[${'{},'.repeat(10_000_000)}{}]}`],
      ['empty hints', `{"version":1,"type":"event","scopes":[{"cluster":"lab","hints":[${'{},'.repeat(900_000)}{}]}]}`],
    ])('that is all %s is refused', async (_name, text) => {
      const served = await startFunction('reconcile', { config: configFor(cluster, ['milo-quota']), env });
      const reply = await served.post(pushEnvelope(text)).catch(() => served.output.slice(0, 1000));
      await served.stop();
      expect(reply).toMatchObject({ body: { errors: [{ message: expect.stringContaining('unreadable message') }] } });
    });
  });

  describe("an API server's reply", () => {
    const proxy = use(() => startProxy(cluster));

    it('may reach replyBytes and not pass it', async () => {
      const namespace = await cluster.namespace();
      const claim = await orphan(cluster, namespace, 'a');
      const padded = (size: number) =>
        proxy.intercept(
          ({ path }) => path.endsWith('/resourceclaims'),
          async (_request, { forward, reply }) => {
            const bytes = Buffer.alloc(size, ' ');
            bytes.write(JSON.stringify((await forward()).body));
            reply(200, bytes);
          },
        );
      const patient = { requestTimeout: '2m' };

      const past = padded(LIMITS.replyBytes + 1);
      const config = writeTemp('reclaim.json', configFor(proxy, ['milo-quota'], patient));
      const { code, stdout, stderr } = await sweep(config, '-n', namespace, '--apply');
      expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(`${LIMITS.replyBytes} bytes`)]);
      expect(await cluster.exists(claim)).toBe(true);
      past.remove();

      const inside = padded(LIMITS.replyBytes);
      const report = await reclaimer(proxy, ['milo-quota'], patient).sweep({ namespace });
      // Only a page of one object may be this long, so shorter and shorter pages are tried first.
      expect([inside.hits, outcomes(report)]).toEqual([4, { 'httpproxy-a': 'released' }]);
    });
  });
});

it('docs/configuration.md states each limit', () => {
  const page = readFileSync(join(projectRoot, 'docs/configuration.md'), 'utf8');
  const rows = page.slice(page.indexOf('## Limits')).matchAll(/\| ([\d,]+) ?(KiB|MiB)?/g);
  const units: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20 };
  const stated = Array.from(rows, ([, figure, unit]) => Number(figure!.replaceAll(',', '')) * (units[unit!] ?? 1));
  expect(stated.sort()).toEqual(Object.values(LIMITS).sort());
});
