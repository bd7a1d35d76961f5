import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { LIMITS } from '../limits.js';
import { BrokenOff, TOO_LONG } from './text-stream.js';

// Node 24's readline also ends a line at U+2028 and U+2029, which a JSON string may hold. Lone surrogates, which decoded
// text never has, stand in for them.
const hidden = (text: string): string => text.replaceAll('\u2028', '\ud800').replaceAll('\u2029', '\ud801');
const shown = (line: string): string => line.replace(/\ud800/gu, '\u2028').replace(/\ud801/gu, '\u2029');

/** The lines come a few hundred at a time, as a promise for each would raise the peak of memory. */
export async function* readLines(texts: AsyncIterable<string>): AsyncGenerator<string[]> {
  const lines: string[] = [];
  const splitter = createInterface({ input: new PassThrough(), crlfDelay: Infinity });
  splitter.on('line', (line) => lines.push(shown(line)));
  const linesEndedBy = (text: string): string[] => {
    // An empty text between CR and LF would make two lines of one.
    if (text) splitter.write(hidden(text));
    return lines.splice(0);
  };
  let length = 0;
  try {
    for await (const text of texts) {
      yield linesEndedBy(text);
      length = /[\r\n]/.test(text) ? 0 : length + text.length;
      if (length > LIMITS.replyBytes) throw new BrokenOff(TOO_LONG);
    }
  } catch (error) {
    yield linesEndedBy('\n');
    throw error;
  }
  yield linesEndedBy('\n');
}
