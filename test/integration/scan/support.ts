import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Cause, Problem, ScanReport } from '../../../shared/index.js';
import { type Cluster, eventually, type Exit, type KubeObject, reclaim, tempDir } from '../../sandbox/index.js';
import { journalAt } from '../harness.js';

export const PATIENCE = { timeout: 100_000, interval: 250 };
export const AT_ONCE = ['--stuck-for', '0s'];

interface Server {
  kubeconfig: string;
}

export const run = ({ kubeconfig }: Server, ...args: string[]): Promise<Exit> =>
  reclaim(args, { env: { KUBECONFIG: kubeconfig } });

export async function reportOf(server: Server, ...args: string[]): Promise<ScanReport> {
  const { stdout, stderr } = await run(server, ...args, '-o', 'json');
  expect(stdout, stderr).toMatch(/^\{/);
  return JSON.parse(stdout);
}

export const summaryOf = ({ type, object }: Problem): string => `${type} ${object.kind}/${object.name}`;

/** Each way from a problem down to a root cause, as the objects along it. */
export function chainsOf({ causes = [] }: Problem | Cause): string[] {
  return causes.flatMap((cause) => {
    const names = cause.objects.map(({ kind, name }) => `${kind}/${name}`).join();
    return cause.causes ? chainsOf(cause).map((rest) => `${names} → ${rest}`) : names;
  });
}

export async function suggest(server: Server, ...args: string[]): Promise<{ file: string; text: string }> {
  const file = join(tempDir(), 'fixes.yaml');
  await run(server, 'scan', ...AT_ONCE, ...args, '--suggest', file);
  return { file, text: readFileSync(file, 'utf8') };
}

export function arm({ file, text }: { file: string; text: string }): void {
  writeFileSync(file, text.replace(/^ *mode: dry-run\n/gm, ''));
}

/** Does as the file says, and returns the holders that the journal has, in its order. */
export async function armAndSweep(server: Server, suggested: { file: string; text: string }): Promise<string[]> {
  arm(suggested);
  const journal = join(tempDir(), 'journal.jsonl');
  const exit = await run(server, 'sweep', '--config', suggested.file, '--apply', '--journal', journal);
  expect(exit.code, exit.stdout + exit.stderr).toBe(0);
  const holders = journalAt(journal).flatMap(({ before }) => (before ? `${before.kind}/${before.metadata.name}` : []));
  return [...new Set(holders)];
}

export const untilGone = (cluster: Cluster, object: KubeObject) =>
  eventually(async () => !(await cluster.exists(object)), PATIENCE);
