import { basename } from 'node:path';
import { type ChildOptions, startChild } from '../sandbox/index.js';

/** Runs a program and returns its standard output, or fails with its last words. */
export async function mustRun(
  program: string,
  args: string[],
  cwd: string,
  env?: ChildOptions['env'],
): Promise<string> {
  const { code, stdout, stderr } = await startChild(program, args, { cwd, env }).done;
  if (code !== 0) throw new Error(`${basename(program)} failed:\n${stdout.slice(-6000)}${stderr}`);
  return stdout;
}
