import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { readDocuments } from '../../shared/format/documents.js';

const values = [{ name: 'é "{', items: [{ n: 1 }] }, { name: 'b // #' }];
const [a = '', b = ''] = values.map((value) => JSON.stringify(value));
const lines = `${a}\n${b}\n`;
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

async function readChunks(...args: Parameters<typeof readDocuments>) {
  const documents = [];
  for await (const document of readDocuments(...args)) documents.push(document);
  return documents;
}

/** Also a byte at a time, as a pipe may cut anywhere. */
async function read(saved: string | Buffer) {
  const bytes = Buffer.from(saved);
  const documents = await readChunks([bytes]);
  expect(await readChunks(Array.from(bytes, (byte) => Uint8Array.of(byte)))).toEqual(documents);
  return documents;
}

describe('saved records', () => {
  it.each<[string, string | Buffer]>([
    ['one a line', lines],
    ['no final newline', lines.trimEnd()],
    ['files joined with no newline between', a + b],
    ['CRLF', lines.replaceAll('\n', '\r\n')],
    ['CR', lines.replaceAll('\n', '\r')],
    ['a BOM on each of two joined files', `\ufeff${a}\n\ufeff${b}\n`],
    ['UTF-16 from PowerShell', utf16(`\ufeff${a}\r\n${b}\r\n`)],
    ['big-endian UTF-16', utf16(`\ufeff${lines}`).swap16()],
    ['blank lines and comments', `# first {\n\n${a}\n  \n// second\n${b} # last\n`],
    ['a Markdown fence', `\`\`\`json\n${lines}\`\`\`\n`],
    ['NULs from a crash', `${a}\n\0\0\0\n${b}\n`],
    ['gzip', gzipSync(lines)],
    ['an array', JSON.stringify(values)],
    ['an array with a record a line', `[${a},\n${b}]`],
    ['arrays one after another', `[${a}]\n[\n  ${b}\n]\n[]`],
    ['indented files joined with no newline', values.map((value) => JSON.stringify(value, undefined, 2)).join('')],
    ['an indented array', JSON.stringify(values, undefined, 2)],
    ["jq's output", values.map((value) => JSON.stringify(value, undefined, 2)).join('\n')],
    ['YAML documents', `---\nname: é "{\nitems:\n- n: 1\n---\nname: 'b // #'\n`],
    [
      'a YAML directive and CRLF',
      `%YAML 1.2\r\n---\r\nname: é "{\r\nitems: [{n: 1}]\r\n...\r\n---\r\nname: 'b // #'\r\n`,
    ],
    ['YAML files joined with their BOMs', `\ufeffname: é "{\nitems: [{n: 1}]\n\ufeff---\nname: 'b // #'`],
    ['a YAML bracket at the margin', `name: é "{\nitems: [\n  {n: 1}\n]\n---\nname: 'b // #'`],
    ['a YAML list in a fence', `\`\`\`yaml\n- name: é "{\n  items: [{n: 1}]\n- name: 'b // #'\n\`\`\``],
  ])('are read with %s', async (_name, saved) => {
    expect(await read(saved)).toEqual(values.map((value) => ({ line: expect.any(Number), value })));
  });

  it.each([
    ['JSON', (text: string) => `{"text": "${text}"}\n`],
    ['YAML', (text: string) => `text: ${text}\n`],
  ])("keep Unicode's own line separators as text, in %s", async (_name, save) => {
    const text = 'a\u2028b\u2029\u{10000}\u{10400}';
    expect(await read(save(text))).toEqual([{ line: 1, value: { text } }]);
  });

  it('lose only the record that is torn, wherever the tear is', async () => {
    for (let length = 1; length < a.length; length++) {
      expect(await read(`${a.slice(0, length)}\n${b}\n${a.slice(0, length)}`)).toEqual([
        { line: 1, problem: 'the record is cut short', cutShort: true },
        { line: 2, value: values[1] },
        { line: 3, problem: 'the record is cut short', cutShort: true },
      ]);
    }
  });

  it('lose no whole record that follows a torn one on its line, as after cat crashed.jsonl next.jsonl', async () => {
    for (let length = 1; length < a.length; length++) {
      expect(await read(`${a}\n${a.slice(0, length)}${b}\n${a}\n`)).toEqual([
        { line: 1, value: values[0] },
        { line: 2, problem: 'the record is cut short', cutShort: true },
        { line: 2, value: values[1] },
        { line: 3, value: values[0] },
      ]);
    }
  });

  it.each([
    ['a trailing comma', '{\n  "a": "secret",\n}', 4, /^not valid JSON \(Expected double-quoted property name\)$/],
    ['NaN', '{"a": "secret", "b": NaN}', 2, /^not valid JSON \(Unexpected token 'N'\)$/],
    ['a missing comma', '{"a": "secret" "b": 1}', 2, /^not valid JSON \(Expected ',' or '}' after property value\)$/],
    ['a line of text', 'a secret', 2, /^not a JSON object$/],
    ['deep nesting', `{"a": ${'['.repeat(5000)}${']'.repeat(5000)}}`, 2, /^nested deeper than the limit/],
  ])('have the line and the cause of %s named, and nothing quoted', async (_name, bad, line, problem) => {
    expect(await read(`${a}\n${bad}\n${b}`)).toMatchObject([
      { value: values[0] },
      { line, problem: expect.stringMatching(problem), cutShort: false },
      { value: values[1] },
    ]);
  });

  it('lose only the YAML document that is wrong', async () => {
    expect(await read('---\na: 1\na: 2\n---\nb: 1\n')).toMatchObject([
      { line: 3, problem: 'not valid YAML (duplicated mapping key)' },
      { value: { b: 1 } },
    ]);
  });

  it.each([
    [
      '60 aliases that each double',
      `a0: &a0 []\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}`,
      /aliases written out/,
    ],
    ['a no-break space', 'a: 1\nb:\u00a02\nc: 3', /no-break space/],
    ['an alias of its own parent', 'a: &a {b: *a}', /its own parent/],
    ['endless nesting', `a: ${'['.repeat(100_000)}`, /nested deeper than the limit/],
    ['a secret that reads as a tag', 'a: !secret b', /^not valid YAML \(unknown tag\)$/],
    ['a secret that reads as an alias', 'a: *secret', /^not valid YAML \(unidentified alias\)$/],
  ])('are refused as YAML with %s', async (_name, saved, problem) => {
    expect(await readChunks([Buffer.from(saved)])).toMatchObject([{ problem: expect.stringMatching(problem) }]);
  });

  it("keep what kubectl's YAML leaves unquoted as text, and its long integers exact", async () => {
    expect(await read('hash: 8e41234\nat: 2026-07-10\nsize: 9007199254740993\nratio: 1e3')).toMatchObject([
      { value: { hash: '8e41234', at: '2026-07-10', size: 2n ** 53n + 1n, ratio: 1000 } },
    ]);
  });

  it('may have braces at the margin if they were saved in one go', async () => {
    const saved = Buffer.from(`{"list": [\n${a},\n${b}\n]}`);
    expect(await readChunks([saved], { savedWhole: true })).toEqual([{ line: 1, value: { list: values } }]);
  });

  it.each([
    ['JSON Lines', '', `${a}\n`],
    ['an array', '[\n', `  ${a},\n`],
    ['YAML', '', `---\n${a}\n`],
  ])('are handed on before the input has ended: %s', async (_name, start, record) => {
    let chunks = 0;
    function* endless() {
      yield Buffer.from(start);
      while (++chunks < 1000) yield Buffer.from(record.repeat(101));
    }
    let count = 0;
    for await (const document of readDocuments(endless())) {
      expect(document).toMatchObject({ value: values[0] });
      if (++count === 3000) break;
    }
    expect(count).toBe(3000);
    expect(chunks).toBeLessThan(100);
  });

  describe('in an array on one long line', () => {
    const record = `{"padding":"${'x'.repeat(100_000)}","size":9007199254740993}`;
    const value = { padding: 'x'.repeat(100_000), size: 2n ** 53n + 1n };
    const start = ['[', ...Array<string>(50).fill(`${record},`)].map((text) => Buffer.from(text));

    it('are handed on before the line has ended', async () => {
      let chunks = 0;
      function* endless() {
        yield* start;
        while (++chunks < 1000) yield Buffer.from(`${record},`);
      }
      expect((await readDocuments(endless()).next()).value).toEqual({ line: 1, value });
      expect(chunks).toBeLessThan(100);
    });

    it.each([
      ['its end', `${record}]\n`, [51], false],
      ['another array', `${record}]\n[${record}]`, [51, 52], false],
      ['a log that was joined on', `${record}]\r\n# Friday\n${record}\n`, [51, 54], false],
      ['one that was joined on with no newline', `${record}]${record}\n${record}`, [51, 52, 54], false],
      ['a tear between records', '', [], true],
      ['a tear in a record', record.slice(0, 50), [], true],
      ['a bad record', `{"a": secret},${record}]`, [], true],
      ['deep nesting', `{"a":${'['.repeat(300)}${']'.repeat(300)}}]`, [], true],
    ])('are all read, as a line each, up to %s', async (_name, end, lastLines, isBroken) => {
      const problem = 'after this item the array is cut short, too deep or not valid JSON, so what followed is lost';
      expect(await readChunks([...start, Buffer.from(end)])).toMatchObject([
        ...Array.from({ length: 50 }, (_, index) => ({ line: index + 1, value })),
        ...lastLines.map((line) => ({ line, value })),
        ...(isBroken ? [{ problem }] : []),
      ]);
    });
  });

  it('may be longer than a chunk, wherever that cuts a string or an escape', async () => {
    for (const padding of ['', 'x', 'xx']) {
      const value = { text: padding + '"}'.repeat(100_000) };
      const bytes = Buffer.from(`${JSON.stringify(value)}\n${b}`);
      const chunks = Array.from({ length: 5 }, (_, n) => bytes.subarray(n * 70_000, (n + 1) * 70_000));
      expect(await readChunks(chunks)).toEqual([
        { line: 1, value },
        { line: 2, value: values[1] },
      ]);
    }
  });

  it.each([1, 50_000])('are all read from a gzip that lacks its end, which is then a problem: %i', async (count) => {
    const documents = [];
    for await (const document of readDocuments([gzipSync(`${a}\n`.repeat(count)).subarray(0, -8)])) {
      // A slow reader leaves text in the stream when its error comes.
      if (documents.push(document) % 1000 === 1) await setTimeout(2);
    }
    expect(documents.filter((document) => 'value' in document)).toHaveLength(count);
    expect(documents.slice(count)).toMatchObject([{ problem: expect.stringContaining('gzip'), cutShort: false }]);
  });
});
