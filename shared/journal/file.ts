import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../errors.js';
import { stringifyJson } from '../format/json.js';
import type { Receipts } from './receipt.js';
import type { Journal, JournalRecord } from './record.js';

/** JSON Lines in a file that only its owner may read. Records that arrive during one sync share the next. */
export class FileJournal implements Journal {
  #next: { lines: string[]; stored: Promise<void> } | undefined;
  #idle: Promise<unknown> = Promise.resolve();

  constructor(readonly path: string) {}

  append(record: JournalRecord): Promise<void> {
    if (!this.#next) {
      const lines: string[] = [];
      const stored = this.#idle.then(() => {
        this.#next = undefined;
        return appendLines(this.path, lines, { what: 'journal', sync: true });
      });
      this.#next = { lines, stored };
      this.#idle = stored.catch(() => undefined);
    }
    this.#next.lines.push(stringifyJson(record));
    return this.#next.stored;
  }
}

/** They aren't synced: no write waits for a receipt, and an attempt that has lost its own is merely unconfirmed. */
export function fileReceipts(path: string): Receipts {
  return (receipts) => appendLines(path, receipts.map(stringifyJson), { what: 'receipts', sync: false });
}

/** Opens the file anew each time, so that lines never go to one that was rotated away or deleted. */
async function appendLines(
  path: string,
  lines: readonly string[],
  { what, sync }: { what: string; sync: boolean },
): Promise<void> {
  let file: FileHandle | undefined;
  try {
    file = await openPrivately(path);
    const stats = await file.stat();
    const { size } = stats;
    // The mode of `open` applies only to a new file. A device, such as /dev/stdout, is not ours to change.
    if (stats.isFile() && stats.mode & 0o077) await file.chmod(0o600);
    // A crash or a full disk may have left half a line, which must not swallow the next one.
    const torn = size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n';
    // One write, so that lines from several processes don't interleave. It falls short only when the disk is full.
    const bytes = Buffer.from(`${torn ? '\n' : ''}${lines.join('\n')}\n`);
    for (let done = 0; done < bytes.length;) done += (await file.write(bytes, done)).bytesWritten;
    if (!sync) return;
    await file.datasync();
    if (size === 0) await syncFolder(dirname(path));
  } catch (error) {
    throw new Error(`cannot write the ${what} ${path}: ${messageOf(error)}`, { cause: error });
  } finally {
    await file?.close();
  }
}

function openPrivately(path: string): Promise<FileHandle> {
  return open(path, 'a+', 0o600).catch(async (error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    return open(path, 'a+', 0o600);
  });
}

/** A new file survives a crash only once its folder is synced too. Windows neither needs nor allows that. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}
