import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { LIMITS } from '../limits.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const TOO_LONG = `one record or line is longer than the limit of ${LIMITS.replyBytes / 2 ** 20} MiB`;

/** The file can't be read beyond the text that came before this. */
export class BrokenOff extends Error {}

/** The text of a saved file, gzipped or not, in UTF-8 or UTF-16. */
export async function* readText(bytes: Bytes): AsyncGenerator<string> {
  const [mark, all] = await peek(unzip(bytes));
  const decoder = new TextDecoder(getBOMEncoding(mark) ?? 'utf-8');
  for await (const chunk of all) yield decoder.decode(chunk, { stream: true });
}

/** kube-apiserver and logrotate both gzip the logs that they rotate. */
async function* unzip(bytes: Bytes): AsyncGenerator<Uint8Array> {
  const [mark, all] = await peek(bytes);
  // An error reaches whoever reads the stream, so the callback has nothing left to do.
  const unzipped = mark[0] === 0x1f && mark[1] === 0x8b ? pipeline(all, createGunzip(), () => undefined) : undefined;
  try {
    yield* unzipped ?? all;
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    // The iterator leaves behind what was unpacked before the fault.
    yield (unzipped?.read() as Buffer | null) ?? new Uint8Array();
    throw new BrokenOff('the gzip is damaged or lacks its end, so what followed is lost');
  }
}

/** At least the three bytes that mark a file's format, which a pipe may deliver one by one, and then the whole file. */
async function peek(bytes: Bytes): Promise<[Uint8Array, AsyncIterable<Uint8Array>]> {
  async function* joined(...parts: Bytes[]): AsyncGenerator<Uint8Array, undefined> {
    for (const part of parts) yield* part;
  }
  const rest = joined(bytes);
  let mark = Buffer.alloc(0);
  for (let chunk; mark.length < 3 && (chunk = (await rest.next()).value);) mark = Buffer.concat([mark, chunk]);
  return [mark, joined([mark], rest)];
}
