// Switches each safety rule off in a copy of the tree, and fails unless a test notices.
// Arguments select rules by their numbers.
import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../sandbox/root.js';
import { tempDir } from '../sandbox/temp.js';
import { mutations, type Mutation } from './mutations.js';

interface TestResult {
  fullName: string;
  status: string;
}

const NOT_COPIED = new Set(['.git', 'dist', 'infra', 'node_modules']);

function copyTree(): string {
  const tree = tempDir();
  for (const name of readdirSync(projectRoot).filter((name) => !NOT_COPIED.has(name)))
    cpSync(join(projectRoot, name), join(tree, name), { recursive: true });
  symlinkSync(join(projectRoot, 'node_modules'), join(tree, 'node_modules'));
  return tree;
}

/** The tests that these mutations name. */
function runTests(tree: string, selected: Mutation[], ...flags: string[]): TestResult[] {
  const files = new Set(selected.map(({ noticedBy: [file] }) => file));
  const names = selected.map(({ noticedBy: [, names] }) => names).join('|');
  const output = join(tree, 'results.json');
  rmSync(output, { force: true });
  const vitest = join(projectRoot, 'node_modules/vitest/vitest.mjs');
  spawnSync(
    process.execPath,
    [vitest, 'run', ...files, '-t', names, '--reporter=json', `--outputFile=${output}`, ...flags],
    {
      cwd: tree,
      env: { ...process.env, RECLAIM_SKIP_BUILD: '1', RECLAIM_NO_SKIP: '1' },
      stdio: ['ignore', 'ignore', 'inherit'],
    },
  );
  const { testResults } = JSON.parse(readFileSync(output, 'utf8'));
  return testResults.flatMap((file: { assertionResults: TestResult[] }) => file.assertionResults);
}

/** A mutation that breaks the whole file fails no test of its own, and so doesn't count as noticed. */
function firstToNotice(tree: string, mutation: Mutation): string | undefined {
  const path = join(tree, mutation.file);
  const original = readFileSync(path, 'utf8');
  writeFileSync(path, original.split(mutation.from).join(mutation.to));
  const results = runTests(tree, [mutation], '--bail=1');
  writeFileSync(path, original);
  return results.find(({ status }) => status === 'failed')?.fullName;
}

function stopIfAny(what: string, problems: string[]): void {
  if (problems.length === 0) return;
  console.error([`${what}:`, ...problems].join('\n  '));
  process.exit(1);
}

const label = ({ rule, effect }: Mutation) => `rule ${String(rule).padStart(2)}: ${effect}`;

const wanted = process.argv.slice(2);
const selected = mutations.filter(({ rule }) => wanted.length === 0 || wanted.includes(String(rule)));
stopIfAny(
  'No such rule',
  wanted.filter((number) => !selected.some(({ rule }) => String(rule) === number)),
);

const tree = copyTree();
const applies = ({ file, from }: Mutation) => readFileSync(join(tree, file), 'utf8').split(from).length === 2;
stopIfAny('These edits no longer apply', selected.filter((mutation) => !applies(mutation)).map(label));

// A test that fails anyway would seem to notice everything.
const baseline = runTests(tree, selected);
const passes = ({ noticedBy: [, names] }: Mutation) => {
  const statuses = baseline.filter(({ fullName }) => new RegExp(names).test(fullName)).map(({ status }) => status);
  return statuses.includes('passed') && !statuses.includes('failed');
};

const unnoticed = selected.filter((mutation) => {
  const test = passes(mutation) && firstToNotice(tree, mutation);
  const why = passes(mutation) ? 'NOT NOTICED' : "NOT TRIED: its tests don't pass on the unchanged source";
  console.log(`${label(mutation)}\n         ${test ? `noticed by: ${test}` : why}`);
  return !test;
});
stopIfAny('No test noticed', unnoticed.map(label));
console.log(`All ${selected.length} mutations were noticed.`);
