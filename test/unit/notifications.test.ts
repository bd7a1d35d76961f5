import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../shared/clock.js';
import { defineConfig } from '../../shared/config/load.js';
import { TargetChannel } from '../../shared/report/sinks/notifications/channel.js';
import { newsOf, testNews } from '../../shared/report/sinks/notifications/compose.js';
import { compare, decodeTold, encodeTold } from '../../shared/report/sinks/notifications/told.js';
import { problemsTopic } from '../../shared/report/sinks/notifications/topics.js';
import { examineTargets } from '../../shared/tools/doctor-notify.js';
import { startTarget, type TargetType, URL_SECRET } from '../sandbox/chats.js';
import { freePort, writeTemp } from '../sandbox/index.js';

const TYPES: TargetType[] = ['slack', 'googleChat', 'webhook'];
const NOTHING = decodeTold(Buffer.alloc(0));

const concern = (id: string, overrides?: object) => ({
  ...{ id, severity: 'warning' as const, cause: 'A cause', subject: `Widget shop/${id}` },
  ...overrides,
});
const situation = (concerns: any[], overrides?: object) => ({
  ...{ concerns, isUnsettled: () => false, ignored: new Set<string>(), read: ['Pod'], isUnread: () => false },
  ...overrides,
});

function newsAbout(concerns: any[], advice = { fix: 'Mend it.', command: 'reclaim fix' }, told = NOTHING) {
  const topic: any = {
    ...situation(concerns),
    ...{ plane: { name: 'lab' }, name: 'scan', noun: 'problem', details: 'reclaim scan', adviceOn: () => advice },
  };
  return newsOf(topic, compare(told, topic, 'info'), 0);
}

/** A channel to a mock, on a clock that records its waits and skips them. */
async function channelTo(type: TargetType) {
  const mock = await startTarget(type);
  onTestFinished(mock.stop);
  const waits: number[] = [];
  const clock = {
    ...systemClock,
    now: () => waits.reduce((sum, ms) => sum + ms, 0),
    sleep: async (ms: number) => void waits.push(ms),
  };
  return { mock, waits, channel: new TargetChannel(defineConfig({ notify: [mock.config()] }).notify[0]!, clock) };
}

describe('what is news', () => {
  const [a, critical, info] = [
    concern('a'),
    concern('a', { severity: 'critical' }),
    concern('a', { severity: 'info' }),
  ];
  const unreadPods = { read: [], isUnread: (name: string) => name === 'Pod' };
  const newKind = { isUnread: (name: string) => name === 'Gadget' };

  it.each([
    ['is told once, and once more when it is resolved', [[[a]], [[a]], [[]], [[]]], '+a,,-a,'],
    ['is told again if it comes back', [[[a]], [[]], [[a]]], '+a,-a,+a'],
    ['is neither told nor resolved below the least severity', [[[info]], [[]]], ','],
    ['is told when it gets graver, and not when it flaps', [[[a]], [[critical]], [[info]], [[critical]]], '+a,+a,,'],
    ['is not resolved while a further kind is unread', [[[a]], [[], unreadPods], [[a]], [[]]], '+a,,,-a'],
    ['is resolved despite a kind that it was seen without', [[[a]], [[a], unreadPods], [[], unreadPods]], '+a,,-a'],
    ['is resolved despite a kind that has arrived since, unread', [[[a]], [[], newKind]], '+a,-a'],
    ['is not resolved while it is unsettled', [[[a]], [[], { isUnsettled: () => true }], [[a]]], '+a,,'],
    ['is dropped in silence once ignored', [[[a]], [[], { ignored: new Set('a') }], [[]], [[a]]], '+a,,,+a'],
  ] as [string, [any[], object?][], string][])('a problem %s', (_name, scans, expected) => {
    let stored: Buffer = Buffer.alloc(0);
    const messages = scans.map(([concerns, overrides]) => {
      const { fresh, resolved, next } = compare(decodeTold(stored), situation(concerns, overrides), 'warning');
      stored = encodeTold(next);
      return [...fresh.map(({ id }) => `+${id}`), ...resolved.map(({ id }) => `-${id}`)].join(' ');
    });
    expect(messages.join()).toBe(expected);
  });

  it.each([
    ['all was read', {}, [], 1],
    ["a rule's records were not", {}, [{ unread: 'the records of leases', rule: 'leases' }], 0],
    ['a read is no longer allowed', { notCovered: ['Service'] }, [], 0],
  ])('a problem that is missing from a scan where %s', (_what, coverage, errors, resolved) => {
    const plane: any = { name: 'lab', origin: { cluster: { name: 'lab' } } };
    const topicOf = (problems: object[], own: object = {}, errors: object[] = []) =>
      problemsTopic(
        { problems, errors, younger: [], ignored: [], scanned: { planes: [own] } } as any,
        { plane, namespace: undefined, kinds: { listed: ['Service'], unlisted: [] } },
        { rules: [], sweepLine: () => '' },
      );
    const { next } = compare(NOTHING, topicOf([concern('a', { object: { kind: 'Pod', name: 'a' } })]), 'warning');
    expect(compare(next, topicOf([], coverage, errors), 'warning').resolved).toHaveLength(resolved);
  });

  it("a kind that doesn't list is resolved only once it does", () => {
    const plane: any = { name: 'lab', origin: { cluster: { name: 'lab' } } };
    const topicOf = (problems: object[], kinds: any) =>
      problemsTopic(
        { problems, errors: [], younger: [], ignored: [], scanned: { planes: [] } } as any,
        { plane, namespace: undefined, kinds },
        { rules: [], sweepLine: () => '' },
      );
    const [failing, listing] = [
      { listed: [], unlisted: ['Gadget'] },
      { listed: ['Gadget'], unlisted: [] },
    ];
    const problem = concern('a', { type: 'unlistable-kind', hides: 'Gadget', object: { kind: 'Pod', name: 'a' } });
    const told = decodeTold(encodeTold(compare(NOTHING, topicOf([problem], failing), 'warning').next));
    expect([failing, listing].map((kinds) => compare(told, topicOf([], kinds), 'warning').resolved.length)).toEqual([
      0, 1,
    ]);
  });

  it('keeps 50,000 in one ConfigMap', () => {
    const concerns = Array.from({ length: 50_000 }, () => concern(crypto.randomUUID().replaceAll('-', '').slice(-16)));
    const bytes = encodeTold(compare(NOTHING, situation(concerns), 'info').next);
    expect(bytes.length).toBeLessThan(2 ** 20);
    expect(compare(decodeTold(bytes), situation(concerns), 'info').fresh).toEqual([]);
  });

  it('keeps its id when it is sent again, and has another when the same happens anew', () => {
    const [first, again] = [newsAbout([a]), newsAbout([a])];
    expect(again.id).toBe(first.id);
    expect(newsAbout([a], undefined, { messages: 2, concerns: [] }).id).not.toBe(first.id);
  });
});

describe.each(TYPES)('a message to %s', (type) => {
  const thousand = (overrides: (index: number) => object) =>
    Array.from({ length: 1000 }, (_, index) => concern(`w-${index}`, overrides(index)));

  it('says what a thousand problems have in common, the gravest first', async () => {
    const { mock, channel } = await channelTo(type);
    await channel.send(
      newsAbout(thousand((index) => (index < 999 ? {} : { cause: 'The root', severity: 'critical' }))),
    );
    const text = JSON.stringify(mock.messages);
    expect(text).toMatch(/lab: 1000 new problems \(1 critical\).*The root.*A cause.*reclaim fix/);
    if (type !== 'webhook') expect([text.includes('and 994 more'), text.length < 3000]).toEqual([true, true]);
  });

  it.each(['&', '😀', '\u0007'])('fits with a thousand long causes made of %j, new and resolved', async (filler) => {
    const { mock, channel } = await channelTo(type);
    const long = filler.repeat(2400);
    const lengthy = (index: number) => ({ cause: `${index}${long}`, subject: long });
    const told = compare(NOTHING, situation(thousand((index) => ({ ...lengthy(index), id: `${index}` }))), 'info').next;
    await channel.send(newsAbout(thousand(lengthy), { fix: long, command: long }, told));
    expect(mock.answers).toEqual([200]);
    expect(JSON.stringify(mock.messages)).toContain('1000 new problems, 1000 resolved');
  });
});

it.each(['slack', 'googleChat'] as const)(
  'text from a cluster pings nobody on %s, and forges no link',
  async (type) => {
    const { mock, channel } = await channelTo(type);
    const hostile = '<!channel> <users/all> <https://evil.example|here> *bold* \n```';
    const command = "kubectl get '<!here>' '<users/all>'";
    await channel.send(newsAbout([concern('a', { cause: hostile, subject: hostile })], { fix: hostile, command }));

    const [message] = mock.messages;
    expect(JSON.stringify(message)).not.toContain('<');
    expect(JSON.stringify(message)).toContain('!channel');
    if (type === 'googleChat') expect(message.text).not.toMatch(/https:\/\/|\*bold\*|\\u000a```/);
    const formatted = message.blocks?.filter(({ text }: any) => text?.type === 'mrkdwn') ?? [];
    for (const { text } of formatted)
      expect(text).toMatchObject({ verbatim: true, text: expect.stringMatching(/^```[^`]*```$/) });
  },
);

describe('a target that fails', () => {
  afterEach(() => void vi.restoreAllMocks());
  const failure = (sent: Promise<void>) => sent.then(String, (error) => `${error.message} ${error.cause ?? ''}`.trim());

  it('is tried again after its Retry-After', async () => {
    const { mock, channel, waits } = await channelTo('webhook');
    mock.fail(429, { times: 1, headers: { 'retry-after': '7' } });
    await channel.send(testNews(0));
    expect([mock.answers, waits]).toEqual([[429, 200], [7000]]);
  });

  it('is left alone for as long as it asks', async () => {
    const { mock, channel } = await channelTo('webhook');
    mock.fail(429, { headers: { 'retry-after': '3600' } });
    for (let turn = 0; turn < 2; turn++)
      expect(await failure(channel.send(testNews(0)))).toContain('a pause of another 1h');
    expect(mock.posts).toBe(1);
  });

  it.each([
    [500, 6, 'it answered 500 Internal Server Error'],
    [404, 2, 'it answered 404 Not Found'],
    [307, 2, 'it answered 307 Temporary Redirect'],
    [410, 1, 'it answered 410 Gone'],
  ])('with %i gets %i posts for two messages, and its URL is not repeated', async (status, posts, message) => {
    const { mock, channel } = await channelTo('webhook');
    mock.fail(status, { headers: { location: mock.url } });
    expect(await failure(channel.send(testNews(0)))).toBe(message);
    expect(await failure(channel.send(testNews(0)))).toContain(String(status));
    expect(mock.posts).toBe(posts);
  });

  it('that hangs costs the messages behind it no time-out of their own', async () => {
    const { mock, channel } = await channelTo('slack');
    const timeUp = new AbortController();
    vi.spyOn(AbortSignal, 'timeout').mockReturnValue(timeUp.signal);
    mock.fail('hang');
    const sent = [1, 2, 3].map(() => failure(channel.send(testNews(0))));
    await vi.waitUntil(() => mock.posts > 0, 20_000);
    timeUp.abort();
    expect(await Promise.all(sent)).toEqual(Array(3).fill('no answer within 10s'));
    expect(AbortSignal.timeout).toHaveBeenCalledOnce();
  });
});

describe("a target's settings", () => {
  const examine = (target: object, send = false) =>
    examineTargets(defineConfig({ notify: [{ type: 'slack', ...target }] }).notify, send, systemClock);

  it.each([
    ['', 'is empty'],
    [`hooks.example.com/${URL_SECRET}`, 'must hold one URL and nothing else'],
    [`https://a.example/${URL_SECRET}\nhttps://b.example/`, 'must hold one URL and nothing else'],
    [`http://hooks.example.com/${URL_SECRET}`, 'must be https, or http on loopback'],
    [`https://me:${URL_SECRET}@hooks.example.com/`, 'must not hold a user name or password'],
  ])('a file with %j fails in doctor, which does not repeat it', async (text, message) => {
    const checks = await examine({ urlFile: writeTemp('url', text) });
    expect(checks).toMatchObject([{ status: 'fail', message: expect.stringContaining(message) }]);
    expect(JSON.stringify(checks)).not.toContain(URL_SECRET);
  });

  it('are checked in silence, and with a message only if asked', async () => {
    const { mock } = await channelTo('slack');
    const urlFile = writeTemp('url', `\ufeff${mock.url}\r\n`);
    expect([await examine({ urlFile }), mock.posts]).toMatchObject([[{ status: 'pass' }], 0]);
    expect(await examine({ urlFile }, true)).toMatchObject([{ status: 'pass' }]);
    expect(mock.messages).toMatchObject([{ text: 'This is a test: kube-reclaim can post here' }]);

    const closed = writeTemp('url', `http://127.0.0.1:${await freePort()}/${URL_SECRET}`);
    expect(await examine({ urlFile: closed }, true)).toMatchObject([
      { status: 'fail', message: 'cannot notify the target slack: it cannot be reached: ECONNREFUSED' },
    ]);
    expect(await examine({ urlEnv: 'NO_SUCH_URL' })).toMatchObject([
      { message: expect.stringContaining('$NO_SUCH_URL is not set') },
    ]);
  });

  it.each([
    [{ url: `https://a.example/${URL_SECRET}` }, 'unknown key "url"'],
    [{ urlFile: `https://a.example/${URL_SECRET}` }, 'not the URL'],
    [{ urlEnv: `https://a.example/${URL_SECRET}` }, 'the name of an environment variable'],
    [{ urlFile: 'a', urlEnv: 'A' }, 'exactly one of urlFile and urlEnv'],
  ])('%j is refused', (target, message) => {
    const load = () => defineConfig({ notify: [{ type: 'slack', ...target }] });
    expect(load).toThrow(message);
    expect(load).not.toThrow(URL_SECRET);
  });
});
