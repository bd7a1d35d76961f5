import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatDuration, parseDuration, parseFlagDuration } from '../../shared/format/duration.js';
import { measureJson, parseJson, stringifyJson, tryParseJson } from '../../shared/format/json.js';
import { addQuantities, formatQuantity, parseQuantity } from '../../shared/format/quantity.js';

const ONE = 10n ** 9n;
const madeOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units) });

describe('durations', () => {
  it.each([
    ['0', 0],
    ['0s', 0],
    ['90s', 90_000],
    ['1h30m', 5_400_000],
    ['1.5h', 5_400_000],
    ['.5s', 500],
    ['1m1ms', 60_001],
    ['2000us', 2],
    ['2000µs', 2],
  ])('%s is %d ms', (text, ms) => {
    expect(parseDuration(text)).toBe(ms);
  });

  it.each(['', '5', 's', '1d', '-1s', '1 s', ' 1s', '1s\n', '1S', '1e3s', '1h30', '..5s', `${'9'.repeat(400)}h`])(
    '%j is none',
    (text) => expect(parseDuration(text)).toBeUndefined(),
  );

  it.each([
    ['7d', 7 * 86_400_000],
    ['1.5d', 36 * 3_600_000],
    ['1d12h', 36 * 3_600_000],
    ['90s', 90_000],
    ['d', undefined],
    ['-1d', undefined],
    ['1d2', undefined],
    ['7days', undefined],
    [`${'9'.repeat(400)}d`, undefined],
  ])('%s in a flag is %s ms', (text, ms) => {
    expect(parseFlagDuration(text)).toBe(ms);
  });

  it.each([
    [0, '0s'],
    [-5000, '0s'],
    [59_600, '1m'],
    [3_605_000, '1h5s'],
  ])('%d ms is written %s', (ms, text) => {
    expect(formatDuration(ms)).toBe(text);
  });

  it('read back as they are written', () => {
    fc.assert(fc.property(fc.nat(), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000));
  });

  it('are never NaN, negative or endless', () => {
    fc.assert(
      fc.property(madeOf(...'09.hms-e', 'ms'), (text) => {
        const ms = parseDuration(text) ?? 0;
        return Number.isFinite(ms) && ms >= 0;
      }),
      { numRuns: 2000 },
    );
  });
});

describe('quantities', () => {
  it.each<[unknown, bigint, string]>([
    ['0Gi', 0n, '0'],
    [4, 4n * ONE, '4'],
    ['1000m', ONE, '1'],
    ['+1.5', (3n * ONE) / 2n, '1500m'],
    ['-.5', -ONE / 2n, '-500m'],
    ['1.5Gi', 1536n * 2n ** 20n * ONE, '1536Mi'],
    ['0.1Ki', 102_400_000_000n, '102400m'],
    ['1e3', 1000n * ONE, '1k'],
    ['1E', 10n ** 18n * ONE, '1E'],
    ['1E-3', ONE / 1000n, '1m'],
    ['0.1n', 1n, '1n'],
    ['-0.1n', -1n, '-1n'],
    [2n ** 53n + 1n, (2n ** 53n + 1n) * ONE, '9007199254740993'],
  ])('%s is exact', (value, nanos, spelling) => {
    expect(parseQuantity(value)?.nanos).toBe(nanos);
    expect(formatQuantity(parseQuantity(value)!)).toBe(spelling);
  });

  it.each(
    ['', '.', 'Gi', '1K', '1ki', '1GB', '1 Gi', '1e', '1e999999999', '0x10', '1\n', NaN, null, true, ['1'], {}].map(
      (value) => [value],
    ),
  )('%j is none', (value) => expect(parseQuantity(value)).toBeUndefined());

  const factors = [
    ...['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'].map((suffix, at) => [suffix, 1000n ** BigInt(at)] as const),
    ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].map((suffix, at) => [suffix, (1024n * ONE) << BigInt(10 * at)] as const),
  ];
  const quantity = fc
    .tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n), fc.constantFrom(...factors))
    .map(([amount, [suffix, factor]]) => ({ text: `${amount}${suffix}`, nanos: amount * factor }));

  it('add up exactly in any mix of suffixes, and the sum reads back', () => {
    fc.assert(
      fc.property(fc.array(quantity, { minLength: 1 }), (parts) => {
        const sum = parts.map(({ text }) => parseQuantity(text)!).reduce(addQuantities);
        expect(parseQuantity(formatQuantity(sum))?.nanos).toBe(parts.reduce((all, { nanos }) => all + nanos, 0n));
      }),
      { numRuns: 1000 },
    );
  });

  it('are refused or read back, whatever the text', () => {
    fc.assert(
      fc.property(madeOf(...'019.+-eEKMim'), (text) => {
        const parsed = parseQuantity(text);
        // A sum this far beyond what Kubernetes stores has more digits than are read.
        if (!parsed || String(parsed.nanos).length > 64) return;
        expect(parseQuantity(formatQuantity(parsed))?.nanos).toBe(parsed.nanos);
      }),
      { numRuns: 2000 },
    );
  });
});

describe('JSON', () => {
  it('keeps 64-bit integers beside any other value', () => {
    const long = fc.oneof(fc.bigInt(2n ** 53n, 2n ** 64n - 1n), fc.bigInt(-(2n ** 63n), -(2n ** 53n)));
    const other = fc.json().filter((text) => !/\d{16}/.test(text.replace(/\.\d+/g, '')));
    fc.assert(
      fc.property(long, other, (integer, json) => {
        const text = `{"a":${json},"__proto__":[${integer}],"c":"\\":${integer},"}`;
        const value = parseJson(text) as object;
        expect(Object.values(value)).toEqual([JSON.parse(json), [integer], `":${integer},`]);
        expect(stringifyJson(value)).toBe(text.replace(json, () => JSON.stringify(JSON.parse(json))));
      }),
    );
  });

  it.each([
    ['a long integer as a key', '{"a":12345678901234567890,12345678901234567890:1}'],
    ['a long integer with a leading zero', '[01234567890123456789]'],
    ['an unclosed string of a million quotes', `[12345678901234567890,"${'\\"'.repeat(1_000_000)}`],
  ])('refuses %s', (_name, text) => {
    expect(tryParseJson(text)).toBeUndefined();
  });

  it('tells the depth from the text, whatever the strings hold', () => {
    const depthOf = (value: unknown): number =>
      typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: fc.constantFrom(...'[]{}"\\a') }), (value) => {
        expect(measureJson(JSON.stringify(value)).depth).toBe(depthOf(value));
      }),
      { numRuns: 500 },
    );
  });
});
