import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BOOL, compile, LIST, STRING } from '../../shared/cel/cel.js';
import { hostile } from './hostile.js';

const holds = (source: string, self: unknown) => compile(source, ['self'], BOOL)({ self });

describe('CEL', () => {
  it.each([
    ['self.n + 1 == 3', { n: 2 }],
    ['self.n > 0.4', { n: 0.5 }],
    ['self.n == 9007199254740993', { n: 2n ** 53n + 1n }],
    ['self.items.exists(item, item.n % 2 == 1)', { items: [{ n: 2 }, { n: 3 }] }],
    ['self.items.map(n, n * 2).filter(n, n > 2) == [4]', { items: [1, 2] }],
    ['cel.bind(a, self.a, {"k": a + a}.k == "xx")', { a: 'x' }],
    ['self.?a.?b.orValue("none") == "none"', {}],
    ['self.a == null', { a: null }],
  ])('holds that %s', (source, self) => {
    expect(holds(source, self)).toBe(true);
  });

  it.each([
    ['self.a ==', /at character 10$/],
    ['other.a', /^Unknown variable: other at character 1$/],
    ['1 + 1', /^it yields int, not bool$/],
  ])('refuses %s before it runs', (source, message) => {
    expect(() => compile(source, ['self'], BOOL)).toThrow(message);
  });

  it('picks and compares texts as the library does, whatever lies along the path', () => {
    const key = fc.constantFrom('a', 'b', 'length', 'constructor');
    const step = fc
      .tuple(key, fc.nat(3))
      .map(([key, form]) => [`.${key}`, `.?${key}`, `["${key}"]`, `[?"${key}"]`][form]);
    const text = fc
      .tuple(fc.array(step, { minLength: 1, maxLength: 3 }), fc.boolean())
      .map(([steps, hasDefault]) => `self${steps.join('')}${hasDefault ? '.orValue("x")' : ''}`);
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 3 }, fc.constantFrom('x', '', 1, null, true, ['x']), {
        arbitrary: fc.dictionary(key, tie('value'), { noNullPrototype: true }),
        weight: 3,
      }),
    }));
    const resultOf = (source: string, type: any, self: unknown) => {
      try {
        return compile(source, ['self'], type)({ self });
      } catch {
        return 'an error';
      }
    };
    const seen = new Set();
    fc.assert(
      fc.property(text, fc.boolean(), value, (picked, isCompared, self) => {
        const [source, type] = isCompared ? [`${picked} == "x"`, BOOL] : [picked, STRING];
        const result = resultOf(source, type, self);
        seen.add(result);
        // A list around it leaves the whole expression to the library.
        expect(result).toBe(resultOf(`[${source}][0]`, type, self));
      }),
      { seed: 26, numRuns: 2000 },
    );
    expect(seen).toEqual(new Set(['x', '', true, false, 'an error']));
  });

  it('refuses a value of the wrong type when it comes', () => {
    expect(() => holds('self.a', { a: 'true' })).toThrow('`self.a` did not yield a bool');
    expect(() => compile('self.a', ['self'], LIST)({ self: { a: {} } })).toThrow('did not yield a list');
  });

  it('names a missing key that it spells itself', () => {
    expect(() => holds('self.spec.a', {})).toThrow('`self.spec.a` failed: no such key: spec');
  });

  it.each([
    'self[self.a]',
    'int(self.a) > 0',
    '"a".matches(self.a)',
    'bool(self.a)',
    '"a".find(self.a) == ""',
    'fromJson(self.a)',
    'quantity(self.a).sign() == 0',
    'duration(self.a) > duration("1s")',
  ])('quotes no data when %s fails', (source) => {
    expect(() => holds(source, { a: '(hunter2' })).toThrow(/^(?![^]*hunter2)`.*` failed: /);
  });

  it('reads any key of a map, and finds none that the map only inherits', () => {
    const variables = ['self', 'key'];
    const read = compile('self.labels[?key].orValue("absent")', variables, STRING);
    const has = compile('key in self.labels', variables, BOOL);
    const lists = compile('self.labels.exists(k, k == key)', variables, BOOL);
    const inherited = fc.constantFrom(...Object.getOwnPropertyNames(Object.prototype));
    fc.assert(
      fc.property(fc.oneof(hostile, inherited), fc.boolean(), (key, present) => {
        const input = { key, self: { labels: { other: 'b', ...(present && { [key]: 'a' }) } } };
        expect([read(input), has(input), lists(input)]).toEqual([present ? 'a' : 'absent', present, present]);
      }),
      { numRuns: 500 },
    );
  });

  it('gives each evaluation a budget of its own, which no operator can talk its way out of', () => {
    const pairs = compile('self.all(a, self.all(b, a + b >= 0)) || true', ['self'], BOOL);
    const numbers = (length: number) => ({ self: Array.from({ length }, (_, index) => index) });
    expect(() => pairs(numbers(1000))).toThrow('failed: it takes more than the limit of 1000000 steps');
    expect([pairs(numbers(300)), pairs(numbers(300)), pairs(numbers(300))]).toEqual([true, true, true]);
  });

  it('stops a replace before its result fills the heap', () => {
    expect(() => holds('self.replace("", self) == ""', 'a'.repeat(20_000))).toThrow('more than the limit');
  });

  it('stops a join likewise', () => {
    const self = { parts: Array(20_000).fill(''), between: 'a'.repeat(20_000) };
    expect(() => holds('self.parts.join(self.between) == ""', self)).toThrow('more than the limit');
  });

  it.each([
    '10 - (3 - 2) == 9 && 10 - 3 - 2 == 5 && 12 / (6 / 2) == 4 && 2 * (1 + 2) % 4 == 2 && -(1 + 2) == -3 && -(-1) == 1',
    '-9223372036854775807 - 1 < 0 && 0x10 == 16 && 1e-12 > 0.0 && 2u == uint(2) && -1.5 < 0.0',
    '(true ? false : true) ? false : !(true && false) && (true || false) && !(!true)',
    String.raw`r"\d" == "\\d" && '''a"b''' == 'a"b' && size(b"\xff") == 1 && size("😀") == 1 // a comment`,
    'has(self.a.b) && !has(self.c) && self.a["b"] in [1] && self.a[?"c"].or(optional.of(2)).value() == 2',
    '!optional.none().hasValue() && self.?a.b.hasValue() && {"a": [1]}["a"][0] == 1 && type(1) == int',
    'type(timestamp(0)) == google.protobuf.Timestamp && [1, 2].map(n, n > 1, n + 1) == [3] && null == null',
    `${'false || '.repeat(400)}true`,
  ])('means the same with and without a budget: %s', (source) => {
    const self = { a: { b: 1 } };
    expect([holds(source, self), holds(`[1].all(it, ${source}\n)`, self)]).toEqual([true, true]);
  });

  it('fails on now where the server has told no time', () => {
    const notYoung = compile('!(now < timestamp(self))', ['self'], BOOL);
    expect(() => notYoung({ self: '2026-01-01T00:00:00Z', now: Number.NaN })).toThrow(/failed/);
  });

  it('reads now from its caller, and never from the local clock', () => {
    const old = compile('now - timestamp(self) > duration("1h")', ['self'], BOOL);
    const self = '2001-01-01T00:00:00Z';
    expect([3_600_000, 3_601_000].map((age) => old({ self, now: Date.parse(self) + age }))).toEqual([false, true]);
    expect(() => old({ self })).toThrow('failed');
  });

  it.each([
    ['object.metadata.name == "a" && has(object.metadata.labels) && self.spec.a', true],
    ['object.?metadata.?name.hasValue()', true],
    ['object.metadata.name == object.spec.name', false],
    ['cel.bind(o, object, o.spec.a)', false],
    ['object["spec"].a', false],
  ])('knows whether %s reads only metadata', (source, expected) => {
    expect(compile(source, ['self', 'object'], BOOL).readsOnlyMetadata('object')).toBe(expected);
  });
});

describe("Kubernetes' functions", () => {
  const self = { ints: [3, 1, 2], mixed: [1, 0.5], maps: [{ a: 1 }, { a: 2 }], none: [], json: '{"a": [1, null]}' };

  it.each([
    'quantity("1Gi") == quantity("1024Mi") && quantity("1Gi") != quantity("1G")',
    'quantity("500m").add(quantity("1.5")).sub(1).asInteger() == 1',
    'quantity("50k").add(20).sub(quantity("100k")).sign() == -1',
    'quantity("1Mi").isGreaterThan(quantity("1M")) && quantity("1n").isLessThan(quantity(1))',
    'quantity("200M").compareTo(quantity("0.2G")) == 0',
    '!quantity("1500m").isInteger() && !quantity("1e30").isInteger() && quantity("1500m").asApproximateFloat() == 1.5',
    'isQuantity("1.3Gi") && !isQuantity("1.3GB")',
    '"a.b.c".replace(".", "$&") == "a$&b$&c"',
    '"a.b.c".replace(".", "", 1) == "ab.c" && "a.b".replace(".", "", 0) == "a.b"',
    '"a😀".replace("", "-") == "-a-😀-" && "ab".replace("", "-", 2) == "-a-b" && "".replace("", "-") == "-"',
    '"abc 123 45".find("[0-9]+") == "123" && "abc".find("[0-9]+") == ""',
    '"1 22 3".findAll("[0-9]+") == ["1", "22", "3"] && "1 22".findAll("[0-9]+", 1) == ["1"]',
    'self.ints.indexOf(1) == 1 && self.ints.indexOf(7) == -1 && self.ints.indexOf("1") == -1',
    '["a", "b", "a"].lastIndexOf("a") == 2 && self.json.indexOf("a") == 2',
    'self.maps.indexOf({"a": 2}) == 1 && self.maps.indexOf(self.maps[0]) == 0',
    'self.ints.sum() == 6 && self.mixed.sum() == 1.5 && self.none.sum() == 0',
    '[duration("1m"), duration("30s")].sum() == duration("90s")',
    '["1Gi", "512Mi"].map(it, quantity(it)).sum() == quantity("1536Mi")',
    'self.ints.min() == 1 && self.ints.max() == 3 && self.mixed.min() == 0.5 && ["b", "a"].min() == "a"',
    '[timestamp(2), timestamp(1)].min() == timestamp(1) && [quantity("2"), quantity("1k")].max() == quantity(1000)',
    'int("-12") == -12 && int("+1") == 1 && int(1.9) == 1 && uint("7") == 7u && double("1e3") == 1000.0',
    'timestamp("2026-07-10T18:40:00.123456789+02:00") == timestamp("2026-07-10T16:40:00.123Z")',
    'string(timestamp("2028-02-29T00:00:00Z")) == "2028-02-29T00:00:00Z" && int(timestamp(60)) == 60',
    'string(timestamp("2026-07-10T16:40:00.500Z")) == "2026-07-10T16:40:00.5Z"',
    'duration("0") == duration("0s") && duration("-1.5h") < duration("-0") && string(duration("1m30s")) == "90s"',
    '["a", "b"].join("-") == "a-b" && ["a", "b"].join() == "ab"',
    'fromJson(self.json).a[0] + 1 == 2 && fromJson(self.json).a[1] == null && fromJson("null") == null',
  ])('hold that %s', (source) => {
    expect(holds(source, self)).toBe(true);
  });

  it.each([
    ['quantity("1GB").sign() == 0', 'invalid quantity'],
    ['quantity("1m").asInteger() == 0', 'not an integer'],
    ['self.none.max() == 0', 'the list is empty'],
    ['[1, "a"].min() == 0', 'the items cannot be compared'],
    ['self.maps.sum() == 0', 'the items cannot be added'],
    ['[9223372036854775807, 1].sum() == 0', 'numeric overflow'],
    ['int("") == 0', 'invalid int'],
    ['int("0b1") == 1', 'invalid int'],
    ['uint("") == 0u', 'invalid uint'],
    ['double("0x10") == 16.0', 'invalid double'],
    ['timestamp("2026-02-31T00:00:00Z") > timestamp(0)', 'invalid timestamp'],
    ['timestamp("2026-07-10T16:40:00.000") > timestamp(0)', 'invalid timestamp'],
    ['timestamp("July 10, 2026 16:40:00") > timestamp(0)', 'invalid timestamp'],
    ['duration("s") == duration("0s")', 'invalid duration'],
    ['fromJson("{") == 0', 'invalid JSON'],
    ['self.ints.matches("a")', 'no matching overload'],
  ])('fail on %s', (source, message) => {
    expect(() => holds(source, self)).toThrow(`failed: ${message}`);
  });

  it.each([
    'self.a.isSorted()',
    'self.a.charAt(0) == "a"',
    'url(self.a).getHost() == ""',
    'sets.contains(self.a, [1])',
    'self.a.all(key, value, true)',
    'self.?a.optMap(a, a).hasValue()',
    'self.a.exists(a, a.format([1]) == "")',
    'self.a.matches(self.b.nothing())',
    'quantity("1") < quantity("2")',
    '[1].matches("a")',
    'spend(true)',
  ])('that are missing, as in %s, are refused on loading', (source) => {
    expect(() => compile(source, ['self'], BOOL)).toThrow(/at character \d+$/);
  });
});

describe('patterns', () => {
  const matching = (pattern: string) => compile(`self.matches(r"${pattern}")`, ['self'], BOOL);

  it.each([
    ['^prod-[[:digit:]]+$', 'prod-1', true],
    ['(?i)^PROD', 'prod-1', true],
    ['\\Aprod\\z', 'prod', true],
    ['^\\pL+$', 'é', true],
    ['od', 'prod-1', true],
    // A backtracking engine would never finish this one.
    ['^(a+)+$', `${'a'.repeat(5000)}!`, false],
  ])('are RE2: %s', (pattern, self, expected) => {
    expect(matching(pattern)({ self })).toBe(expected);
    expect(holds(`matches(self, r"${pattern}")`, self)).toBe(expected);
    expect(holds('self.all(it, it.text.matches(it.pattern))', [{ text: self, pattern }])).toBe(expected);
  });

  it.each(['^(?!dev-)', '(?<=p)rod', '^(.).*\\1$'])('that only JavaScript knows never run: %s', (pattern) => {
    expect(() => matching(pattern)).toThrow('is not RE2');
    expect(() => holds('"prod-p".matches(self)', pattern)).toThrow('failed: invalid RE2 pattern');
  });

  it.each(['self.matches("(")', 'self.find("(?!a)") == ""', 'matches(self, "(?!a)")'])('refuse %s', (source) => {
    expect(() => compile(source, ['self'], BOOL)).toThrow(/^the pattern at character \d+ is not RE2: /);
  });
});
