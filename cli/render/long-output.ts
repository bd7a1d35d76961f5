import { printable } from '../../shared/wording.js';

// Results of some hundred thousand rows, which would not fit in memory as one text.

const LINES_AT_ONCE = 1000;

/** Waits for a slow reader, and stops if the reader has gone, as `head` does. */
export async function printLines(lines: Iterable<string>): Promise<void> {
  for (const batch of batchesOf(lines)) {
    if (await new Promise((done) => process.stdout.write(`${batch.join('\n')}\n`, done))) return;
  }
}

/** What `printJson` prints, with the items of the top-level lists made one at a time. */
export function* jsonLines(value: object): Generator<string> {
  const linesOf = (part: unknown, indent: string, before: string, after: string): string[] =>
    `${before}${JSON.stringify(part, undefined, 2)}${after}`.split('\n').map((line) => indent + printable(line));
  const commaAfter = (index: number, { length }: readonly unknown[]): string => (index < length - 1 ? ',' : '');
  const fields: [string, unknown][] = Object.entries(value);
  yield '{';
  for (const [at, [key, field]] of fields.entries()) {
    if (Array.isArray(field) && field.length) {
      yield `  "${key}": [`;
      for (const [index, item] of field.entries()) yield* linesOf(item, '    ', '', commaAfter(index, field));
      yield `  ]${commaAfter(at, fields)}`;
    } else yield* linesOf(field, '  ', `"${key}": `, commaAfter(at, fields));
  }
  yield '}';
}

function* batchesOf<T>(items: Iterable<T>): Generator<T[]> {
  let batch: T[] = [];
  for (const item of items) {
    if (batch.push(item) < LINES_AT_ONCE) continue;
    yield batch;
    batch = [];
  }
  if (batch.length) yield batch;
}
