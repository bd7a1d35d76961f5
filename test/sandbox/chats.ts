import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LOOPBACK } from './ports.js';
import { writeTemp } from './temp.js';
import { decode, readAll } from './wire.js';

export type TargetType = 'slack' | 'googleChat' | 'webhook';

/** The part of a mock target's URL that must never be logged. */
export const URL_SECRET = 'T000-B000-hunter2';

/** A notification target on loopback. It refuses what the real service is documented to refuse. */
export interface MockTarget {
  url: string;
  /** An entry of `notify`. */
  config(overrides?: object): object;
  /** The bodies that it accepted. */
  messages: any[];
  /** The status of each answer, in order. */
  answers: number[];
  /** How many posts arrived, those that hang included. */
  readonly posts: number;
  /** Answers so from now on, `times` times. */
  fail(status: number | 'hang', options?: { times?: number; headers?: OutgoingHttpHeaders }): void;
  recover(): void;
  stop(): Promise<void>;
}

const textObjects = (value: any): any[] =>
  value && typeof value === 'object'
    ? [...(['plain_text', 'mrkdwn'].includes(value.type) ? [value] : []), ...Object.values(value).flatMap(textObjects)]
    : [];

const IS_VALID: Record<TargetType, (body: any, bytes: number, headers: IncomingHttpHeaders) => boolean> = {
  slack: ({ text, blocks = [] }) =>
    text?.length > 0 &&
    text.length <= 40_000 &&
    blocks.length <= 50 &&
    blocks.every((block: any) => block.type !== 'header' || block.text.text.length <= 150) &&
    textObjects(blocks).every((object) => object.text.length > 0 && object.text.length <= 3000),
  googleChat: ({ text }, bytes) => text?.length > 0 && bytes <= 32_000,
  webhook: (event, bytes, headers) =>
    bytes <= 65_536 &&
    headers['content-type']!.startsWith('application/cloudevents+json') &&
    event.specversion === '1.0' &&
    [event.id, event.source, event.type].every((value) => typeof value === 'string' && value) &&
    Object.keys(event).every((key) => /^[a-z0-9]{1,20}$/.test(key)),
};

/** The chats take one message a second. */
const GAP_MS = 900;

export async function startTarget(type: TargetType): Promise<MockTarget> {
  const target = { messages: [] as any[], answers: [] as number[], posts: 0 };
  let fault: { status: number | 'hang'; times: number; headers?: OutgoingHttpHeaders | undefined } | undefined;
  let acceptedAt = 0;

  const server = createServer(async (request, response) => {
    const bytes = await readAll(request);
    target.posts++;
    const answer = (status: number, headers?: OutgoingHttpHeaders) => {
      target.answers.push(status);
      // Error pages like to repeat the path.
      response.writeHead(status, headers).end(status === 200 ? 'ok' : `cannot POST ${request.url}`);
    };
    if (fault && fault.times-- > 0) return fault.status === 'hang' ? undefined : answer(fault.status, fault.headers);
    if (type !== 'webhook' && Date.now() - acceptedAt < GAP_MS) return answer(429, { 'retry-after': '1' });
    if (!IS_VALID[type](decode(bytes), bytes.length, request.headers)) return answer(400);
    acceptedAt = Date.now();
    target.messages.push(decode(bytes));
    answer(200);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/hooks/${URL_SECRET}`;
  const urlFile = writeTemp('url', `${url}\n`);

  return Object.assign(target, {
    url,
    config: (overrides?: object) => ({ type, urlFile, ...overrides }),
    fail: ((status, { times = Infinity, headers } = {}) =>
      void (fault = { status, times, headers })) as MockTarget['fail'],
    recover: () => void (fault = undefined),
    async stop() {
      if (!server.listening) return;
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  });
}
