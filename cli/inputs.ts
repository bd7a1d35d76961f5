import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import type { Remark } from '../shared/report/report.js';
import { ConfigError, messageOf } from '../shared/errors.js';
import { type Document, type DocumentOptions, readDocuments } from '../shared/format/documents.js';
import { note } from './render/terminal.js';

/** A document, with the name of its file and the time of that file's last change. */
export type Input = Document & { readonly name: string; readonly savedAt: string | undefined };

interface InputOptions extends DocumentOptions {
  readonly signal?: AbortSignal | undefined;
}

/** The files that these paths come to: each file, each wanted file below a folder, and `-` for standard input. */
export async function filesAt(
  paths: readonly string[],
  isWanted: (file: string) => boolean = () => true,
): Promise<string[]> {
  const below = async (path: string, isNamed: boolean): Promise<string[]> => {
    let children: string[];
    try {
      if (path === '-' || !(await stat(path)).isDirectory()) return isNamed || isWanted(path) ? [path] : [];
      children = (await readdir(path)).filter((child) => !child.startsWith('.')).sort();
    } catch (error) {
      throw unreadable(path, error);
    }
    return (await Promise.all(children.map((child) => below(join(path, child), false)))).flat();
  };
  return [...new Set((await Promise.all(paths.map((path) => below(path, true)))).flat())];
}

/** The documents of these files, one at a time. */
export async function* readInputs(
  files: readonly string[],
  { signal, ...options }: InputOptions,
): AsyncGenerator<Input> {
  for (const file of files) {
    const name = file === '-' ? 'standard input' : file;
    if (file === '-' && process.stdin.isTTY) note('Reading standard input. End it with Ctrl-D.');
    try {
      const stats = file === '-' ? undefined : await stat(file);
      const savedAt = stats?.isFile() ? stats.mtime.toISOString() : undefined;
      const bytes = stats ? createReadStream(file) : process.stdin;
      for await (const document of readDocuments(signal ? addAbortSignal(signal, bytes) : bytes, options))
        yield { name, savedAt, ...document };
    } catch (error) {
      signal?.throwIfAborted();
      throw unreadable(name, error);
    }
  }
}

function unreadable(name: string, error: unknown): ConfigError {
  return new ConfigError(`cannot read ${name}: ${messageOf(error)}`);
}

/** What is wrong with the inputs, each cause once: the wrong file altogether has the same fault on every line. */
export class InputFaults {
  readonly #causes = new Map<string, { place: string; repeats: number }>();

  add(name: string, line: number, cause: string): void {
    const first = this.#causes.get(cause);
    if (first) first.repeats++;
    else this.#causes.set(cause, { place: `${name}, line ${line}`, repeats: 0 });
  }

  remarks(): Remark[] {
    return Array.from(this.#causes, ([cause, { place, repeats }]) => ({
      message: `${place}${repeats ? ` and ${repeats} more` : ''}: ${cause}`,
    }));
  }
}
