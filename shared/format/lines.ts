import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { LIMITS } from '../limits.js';

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const TOO_LONG = `one record or line is longer than the limit of ${LIMITS.replyBytes / 2 ** 20} MiB`;

/** The file can't be read beyond the lines that came before this. */
export class BrokenOff extends Error {}

/**
 * The lines of a saved file, a few hundred at a time. `readline` would hold a line of any length, and newer versions
 * also break at U+2028, which a JSON string may contain.
 */
export async function* readLines(bytes: Bytes): AsyncGenerator<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let [rest, afterCR] = ['', false];
  try {
    for await (const chunk of withWholeMark(unzip(bytes))) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
      const text = decoder.decode(chunk, { stream: true });
      const [first = '', ...others] = text.slice(afterCR && text.startsWith('\n') ? 1 : 0).split(/\r\n|\r|\n/);
      if (text) afterCR = text.endsWith('\r');
      if (rest.length > LIMITS.replyBytes) {
        rest = '';
        throw new BrokenOff(TOO_LONG);
      }
      const lines = [rest + first, ...others];
      rest = lines.pop() ?? '';
      yield lines;
    }
  } catch (error) {
    yield [rest];
    throw error;
  }
  yield [rest];
}

/** kube-apiserver and logrotate both gzip the logs that they rotate. */
async function* unzip(bytes: Bytes): AsyncGenerator<Uint8Array> {
  const chunks = withWholeMark(bytes);
  const { value: first = new Uint8Array() } = await chunks.next();
  const all = (async function* (): AsyncGenerator<Uint8Array> {
    yield first;
    yield* chunks;
  })();
  yield* first[0] === 0x1f && first[1] === 0x8b ? gunzip(all) : all;
}

async function* gunzip(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  // An error reaches whoever reads the stream, so the callback has nothing left to do.
  const unzipped = pipeline(bytes, createGunzip(), () => undefined);
  try {
    yield* unzipped;
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    // The iterator leaves behind what was unpacked before the fault.
    yield (unzipped.read() as Buffer | null) ?? new Uint8Array();
    throw new BrokenOff('the gzip is damaged or lacks its end, so what followed is lost');
  }
}

/** A pipe may deliver less than the three bytes that mark a file's format. */
async function* withWholeMark(bytes: Bytes): AsyncGenerator<Uint8Array, undefined> {
  let head: Uint8Array | undefined = new Uint8Array();
  for await (const chunk of bytes) {
    head &&= Buffer.concat([head, chunk]);
    if (head && head.length < 3) continue;
    yield head ?? chunk;
    head = undefined;
  }
  if (head) yield head;
}
