import { STATUS_CODES } from 'node:http';
import pLimit from 'p-limit';
import { backoff, type Clock } from '../../../clock.js';
import { parseRetryAfter } from '../../../cluster/fault.js';
import { formatDuration } from '../../../format/duration.js';
import { valueAt } from '../../../format/path.js';
import { PRODUCT, VERSION } from '../../../version.js';
import { cloudEvent } from './cloud-event.js';
import { googleChat } from './google-chat.js';
import { type Format, type News, serialize } from './news.js';
import type { NotifyTarget } from './schema.js';
import { slack } from './slack.js';
import { urlOf } from './url.js';

const FORMATS: Record<NotifyTarget['type'], Format> = { slack, googleChat, webhook: cloudEvent };

const TRIES = 3;
const TIMEOUT_MS = 10_000;
const NO_ANSWER = `no answer within ${formatDuration(TIMEOUT_MS)}`;
/** A target that asks for a longer pause gets its news after a later scan or sweep. */
const LONGEST_WAIT_MS = 30_000;

/** Posts to one target, at the pace that it allows. */
export class TargetChannel {
  readonly #format: Format;
  readonly #turn = pLimit(1);
  #notBefore = 0;
  #timeouts = 0;
  /** A URL that answered 410, by which a target asks never to be called again. */
  #retired: string | undefined;

  constructor(
    readonly target: NotifyTarget,
    private readonly clock: Clock,
  ) {
    this.#format = FORMATS[target.type];
  }

  /** Returns once the target has accepted the message. What it throws holds no part of the URL. */
  send(news: News, signal?: AbortSignal): Promise<void> {
    const timeouts = this.#timeouts;
    return this.#turn(() => {
      // Those that queued behind a post that hung don't each wait out a time-out of their own.
      if (this.#timeouts > timeouts) throw new Error(NO_ANSWER);
      return this.#deliver(news, signal);
    });
  }

  async #deliver(news: News, signal: AbortSignal | undefined): Promise<void> {
    const url = await urlOf(this.target);
    if (url.href === this.#retired) throw new Error('it has answered 410 Gone, so it needs a new URL');
    const body = serialize(this.#format, news);
    for (let tries = 1; ; tries++) {
      await this.#awaitTurn(signal);
      const response = await this.#post(url, body);
      const { status } = response;
      const now = this.clock.now();
      const isPassing = status === 408 || status === 429 || status >= 500;
      const pauseMs = parseRetryAfter(response.headers.get('retry-after') ?? undefined, now);
      this.#notBefore = now + Math.max(this.#format.gapMs, isPassing ? (pauseMs ?? backoff(tries, 500, 4000)) : 0);
      // A reply may echo the URL, so none of it is read.
      await response.body?.cancel();

      if (response.ok) return;
      if (status === 410) this.#retired = url.href;
      if (!isPassing || tries === TRIES) throw new Error(`it answered ${status} ${STATUS_CODES[status] ?? ''}`.trim());
    }
  }

  async #awaitTurn(signal: AbortSignal | undefined): Promise<void> {
    const waitMs = this.#notBefore - this.clock.now();
    if (waitMs > LONGEST_WAIT_MS) throw new Error(`it has asked for a pause of another ${formatDuration(waitMs)}`);
    if (waitMs > 0) await this.clock.sleep(waitMs, signal);
    signal?.throwIfAborted();
  }

  /** A post with no answer isn't repeated at once: it may have arrived, and chats can't tell a repeat. */
  async #post(url: URL, body: string): Promise<Response> {
    const headers = { 'content-type': this.#format.contentType, 'user-agent': `${PRODUCT}/${VERSION}` };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    return fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal }).catch((error: unknown) => {
      if (signal.aborted) {
        this.#timeouts++;
        throw new Error(NO_ANSWER);
      }
      // The error's own message may hold the URL.
      const code = valueAt(error, ['cause', 'code']);
      throw new Error(`it cannot be reached${typeof code === 'string' ? `: ${code}` : ''}`);
    });
  }
}
