import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { defineConfig, loadConfig, parseConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { schema } from '../../shared/config/schema.js';
import { cluster } from '../../shared/config/clusters.js';
import { ConfigError } from '../../shared/errors.js';
import { projectRoot } from '../sandbox/root.js';
import { tempDir, writeTemp } from '../sandbox/temp.js';
import { ACCEPTED, claim, entries, EXAMPLE, finalizer, REFUSED, REFUSED_BY_THE_LOADER_ALONE } from './config-cases.js';

const MINUTE = 60_000;
const ruleOf = (rule: object): any => defineConfig({ rules: [rule] }).rules[0];

function refusalOf(load: () => unknown): string {
  try {
    load();
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
  throw new Error('It was accepted');
}

describe('defaults', () => {
  it('are a dry run that does nothing', () => {
    expect(defineConfig({})).toEqual({
      mode: 'dry-run',
      concurrency: 32,
      requestTimeout: 15_000,
      clusters: [],
      scan: { stuckFor: 10 * MINUTE, skip: [], ignore: [] },
      notify: [],
      state: { namespace: 'kube-reclaim' },
      watch: { maxStreams: 500, idleTimeout: 45_000, rediscover: 30_000 },
      rules: [],
    });
  });

  it('name the topics', () => {
    expect(defineConfig({ pubsub: { project: 'acme' } }).pubsub).toEqual({
      project: 'acme',
      events: 'events',
      shards: 'shards',
      recheck: 'recheck',
      deadLetter: 'dead',
    });
  });

  const common = { brake: { count: 100, percent: 50 }, dangerous: false };
  it.each([
    ['a claim', claim, { ...common, grace: { byName: 5 * MINUTE, byUid: MINUTE }, releaseSuperseded: false }],
    ['entries', entries, { dangerous: false, releaseSuperseded: false }],
    ['a finalizer', { ...finalizer, dangerous: true }, { confirmAfter: 0, stuckFor: 10 * MINUTE, releaseFirst: false }],
    [
      'a rollup',
      { preset: 'hnc-quota', restart: { namespace: 'a', deployment: 'b' } },
      { ...common, confirmAfter: 2000, retryAfter: 2 * MINUTE, restart: { cooldown: 60 * MINUTE } },
    ],
    ['half a brake', { ...claim, brake: { percent: 10 } }, { brake: { count: 100, percent: 10 } }],
    [
      'the core group',
      { ...claim, holder: { kind: 'Secret' }, owner: { group: 'core', kind: 'Pod', name: 'a' }, ownerKinds: ['Pod'] },
      { holder: { group: '' }, owner: { group: '' }, ownerKinds: [{ group: '', kind: 'Pod' }] },
    ],
  ])('fill in %s', (_name, rule, expected) => {
    expect(ruleOf(rule)).toMatchObject(expected);
  });
});

describe('the loader', () => {
  it.each(ACCEPTED)('accepts %s', (_name, config) => {
    expect(() => defineConfig(config)).not.toThrow();
  });

  it.each([...REFUSED, ...REFUSED_BY_THE_LOADER_ALONE].map(([config, message]) => [message, config] as const))(
    'refuses with %s',
    (message, config) => {
      expect(refusalOf(() => defineConfig(config)).slice(0, message.length)).toBe(message);
    },
  );

  it('reads a config with every form of cluster', () => {
    const config = parseConfig(EXAMPLE);
    expect(config).toMatchObject({
      mode: 'enforce',
      journal: { topic: 'journal' },
      clusters: [
        { gke: { cluster: 'main' } },
        { kubeconfig: { context: 'lab' } },
        { projects: 'milo', projectNames: { include: ['canary-*'] }, mode: 'dry-run' },
      ],
      rules: [
        { name: 'milo-quota', brake: { count: 500, percent: 50 } },
        { owner: { group: 'apps', kind: 'Deployment' } },
        { ledgers: [{ path: ['status', 'namespaces'], count: ['status', 'size'] }] },
      ],
    });
    expect((config.rules[1] as any).owner.name({ self: { spec: { workload: 'web' } } })).toBe('web');
  });

  it.each([
    ['JSON indented with tabs', '{\n\t"concurrency": 7\n}'],
    ['a document marker', '---\nconcurrency: 7\n'],
    ['brackets and quotes in a comment', `concurrency: 7 # " ${'['.repeat(300)}`],
    ['a merge key', '<<: {concurrency: 7}'],
    ['an alias', 'watch: {maxStreams: &n 7}\nconcurrency: *n'],
    ['a byte order mark and CRLF', '\ufeffversion: 1\r\nconcurrency: 7\r\n'],
    ['UTF-16', Buffer.from('\ufeffconcurrency: 7\r\n', 'utf16le')],
  ])('reads %s', (_name, content) => {
    expect(loadConfig(writeTemp('reclaim.yaml', content)).concurrency).toBe(7);
  });

  it("resolves paths from the file's folder, and ~ from home", () => {
    const file = writeTemp('etc/reclaim.json', {
      journal: { file: '../journal.jsonl' },
      clusters: [
        { name: 'a', server: 'https://api.example.com', caFile: 'ca.crt', tokenFile: '/secrets/token' },
        { name: 'b', kubeconfig: { path: '~/.kube/lab' } },
      ],
    });
    expect(loadConfig(file)).toMatchObject({
      journal: { file: join(file, '../../journal.jsonl') },
      clusters: [
        { caFile: join(dirname(file), 'ca.crt'), tokenFile: '/secrets/token' },
        { kubeconfig: { path: join(homedir(), '.kube/lab') } },
      ],
    });
  });

  it('lets an override replace a whole key before the checks', () => {
    const journal = { file: '/journal.jsonl' };
    expect(parseConfig('mode: enforce', 'a', { journal }).journal).toEqual(journal);
    expect(parseConfig('journal: {topic: a}', 'a', { journal }).journal).toEqual(journal);
  });
});

describe('presets', () => {
  it.each([
    ['hnc-quota', { type: 'rollup', members: { name: 'hrq.hnc.x-k8s.io' }, total: { keys: ['spec', 'hard'] } }],
    ['milo-quota', { type: 'claim', grace: { byName: 5 * MINUTE, byUid: 0 }, releaseSuperseded: true }],
    ['pie-probes', { type: 'finalizer', finalizer: 'pie.topolvm.io/pod', owner: { kind: 'PieProbe' } }],
    ['resource-bundle-state', { type: 'entries', confirmAfter: 0, ledgers: Array(11).fill({}) }],
  ])('include %s', (preset, expected) => {
    expect(presetNames()).toContain(preset);
    expect(ruleOf({ preset })).toMatchObject({ name: preset, ...expected });
  });

  it.each([
    ['maps merge', { grace: { byName: '1h' } }, { grace: { byName: 60 * MINUTE, byUid: 0 } }],
    [
      'nested maps merge',
      { lookup: { fields: { name: 'a' } } },
      { lookup: { fields: { kind: 'spec.resourceRef.kind' } } },
    ],
    ['text replaces an expression', { owner: { kind: 'Pod' } }, { owner: { kind: 'Pod', name: expect.any(Function) } }],
    ['false replaces true', { releaseSuperseded: false }, { releaseSuperseded: false }],
    ['lists replace', { preset: 'resource-bundle-state', ledgers: entries.ledgers }, { ledgers: [{}] }],
  ])('are overridden so that %s', (_name, overrides, expected) => {
    expect(ruleOf({ preset: 'milo-quota', ...overrides })).toMatchObject(expected);
  });

  it("keep one rule's overrides from the next", () => {
    const rules = [{ preset: 'milo-quota', name: 'a', grace: { byUid: '1s' } }, { preset: 'milo-quota' }];
    expect(defineConfig({ rules }).rules.map(({ grace }) => grace?.byUid)).toEqual([1000, 0]);
  });
});

describe('an error names the file, the line and the key', () => {
  it.each(
    [
      [EXAMPLE.replace('count: 500', 'cuont: 500'), ':20: rules[0].brake.cuont: unknown key "cuont"'],
      [EXAMPLE.replace('caFile', 'cafile'), ':11: clusters[2].cafile: unknown key "cafile"'],
      [EXAMPLE.replace('    holder: {group: example.com, kind: Team}\n', ''), ':25: rules[2].holder: is missing'],
      [EXAMPLE.replace('cel: entry', 'cel: item'), ':29: rules[2].ledgers[0].owner.name.cel: invalid CEL: Unknown'],
      ['{\n  "rules": [\n    {"preset": "nope"}\n  ]\n}', ':3: rules[0].preset: unknown preset "nope"'],
      ['version: 1\nmode: dry-run\nmode: enforce', ':3: not valid YAML (duplicated mapping key)'],
      ['version: 1\nrules:\n\t- preset: a', ':3: not valid YAML (tab characters must not be used in indentation)'],
      ['```yaml\nversion: 1\n```', ':1: remove the Markdown fence'],
      ['version: 1\nmode:\u00a0dry-run\nrules: []', ':2: a no-break space stands for a space'],
      ['version: 1\n---\nversion: 1', ':2: a config is one YAML document'],
      ['version: 1\nrules: *all', ':2: not valid YAML (unidentified alias)'],
      ['version: 1\nrules: &all [*all]', ':1: a YAML alias refers to its own parent'],
      ['', ': expected a map with keys such as clusters and rules'],
      ['- preset: milo-quota', ': expected a map'],
    ].map(([text, message]) => [message!, text!]),
  )('%s', (message, text) => {
    const file = writeTemp('reclaim.yaml', text);
    expect(refusalOf(() => loadConfig(file))).toContain(file + message);
  });

  it('for ten problems at once, and counts the rest', () => {
    const text = Array.from({ length: 12 }, (_, index) => `key${index}: 1`).join('\n');
    expect(
      refusalOf(() => parseConfig(text, 'a.yaml'))
        .split('\n')
        .slice(9),
    ).toEqual(['a.yaml:10: key9: unknown key "key9"', 'and 2 more']);
  });

  it.each([
    ['is missing', () => join(tempDir(), 'absent.yaml')],
    ['is a folder', tempDir],
  ])('or only the file, if it %s', (_name, pathOf) => {
    const path = pathOf();
    expect(refusalOf(() => loadConfig(path))).toContain(`cannot read the config ${path}: `);
  });
});

describe.each(['__proto__', 'constructor', 'toString'])('%s is a key like any other', (key) => {
  it.each([
    ['', `${key}: {mode: enforce}`],
    ['', `<<: {${key}: {mode: enforce}}`],
    ['clusters[0].', `clusters: [{name: a, kubeconfig: {}, ${key}: {mode: enforce}}]`],
    ['rules[0].', `rules: [{preset: milo-quota, ${key}: {mode: enforce}}]`],
    ['rules[0].holder.', `rules: [{preset: milo-quota, holder: {${key}: {mode: enforce}}}]`],
  ])('and so unknown at "%s" in %s', (place, text) => {
    expect(refusalOf(() => parseConfig(text))).toBe(`config:1: ${place}${key}: unknown key "${key}"`);
    expect({}).not.toHaveProperty('mode');
  });

  it('and no preset', () => {
    expect(refusalOf(() => ruleOf({ preset: key }))).toContain('unknown preset');
  });
});

describe('docs/configuration.md', () => {
  const page = readFileSync(join(projectRoot, 'docs/configuration.md'), 'utf8');

  it.each([...Object.keys(schema.shape), ...Object.keys(cluster.shape)])('describes %s', (key) => {
    expect(page).toMatch(new RegExp(`^\\| \`${key}[.\`]`, 'm'));
  });

  it('shows only configs that load', () => {
    const examples = Array.from(page.matchAll(/```yaml\n([^`]+)```/g), ([, text]) => parseConfig(text!));
    expect(examples.length).toBeGreaterThan(0);
  });
});
