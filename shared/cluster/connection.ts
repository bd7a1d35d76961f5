import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import pLimit, { type LimitFunction } from 'p-limit';
import { backoff, type Clock } from '../clock.js';
import { ConfigError, messageOf } from '../errors.js';
import { keepsSecrets } from '../format/url.js';
import { formatDuration } from '../format/duration.js';
import { stringifyJson, tryParseJson } from '../format/json.js';
import { LIMITS } from '../limits.js';
import { PRODUCT, VERSION } from '../version.js';
import { Access, type LoginSource, type Route } from './access.js';
import { describeRefusal, Fault, parseRetryAfter } from './fault.js';
import { ServerClock } from './server-clock.js';

export interface Request {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** Already encoded. It is appended to the path of the server's URL. */
  readonly path: string;
  readonly body?: unknown;
  readonly accept?: string | undefined;
  readonly signal?: AbortSignal | undefined;
  /** The caller does the retrying. If the request's turn comes after `notAfter`, it throws `Overdue` and isn't sent. */
  readonly once?: { readonly notAfter: number } | undefined;
  /** A reply that is longer once unpacked is given up. Default: `LIMITS.replyBytes`. */
  readonly mostBytes?: number;
  /** Is told the unpacked length of the reply. */
  readonly onRead?: (bytes: number) => void;
  /** After a time-out: a way to ask for less in the next try. */
  readonly lighter?: () => Pick<Request, 'path' | 'mostBytes'>;
  /** A narrower share of the server's requests that this one must also wait for. */
  readonly share?: LimitFunction | undefined;
}

export interface ConnectionOptions {
  readonly concurrency: number;
  readonly timeoutMs: number;
  readonly clock: Clock;
}

/** What the rest of the code needs of a connection. Saved objects stand behind the same. */
export type Transport = Pick<Connection, 'options' | 'now' | 'as' | 'send' | 'stream' | 'reserve' | 'close'>;

const TRIES = 4;
const LONGEST_RETRY_AFTER_MS = 30_000;
const TLS_ERROR = /CERT|SSL|TLS|SIGNATURE|EPROTO/;

/** A request that waited too long for its turn. */
export class Overdue extends Error {}

/** Whether to try again after this fault: how long to wait, and which try that is. */
export function retryDelay(fault: Fault, tries: number): { ms: number; tries: number } | undefined {
  // What is slow gets half the tries.
  const spent = fault.slow ? tries + 1 : tries;
  const ms = (fault.retryAfterMs ?? 0) + backoff(spent, 50, 2000);
  return fault.transient && spent < TRIES && ms <= LONGEST_RETRY_AFTER_MS + 2000 ? { ms, tries: spent + 1 } : undefined;
}

/** Requests to one API server: kept alive, bounded in number and in time, and retried while the fault may pass. */
export class Connection {
  readonly #access: Access;
  readonly #limit: LimitFunction;
  readonly #serverClock: ServerClock;

  constructor(
    source: LoginSource,
    readonly options: ConnectionOptions,
  ) {
    this.#access = new Access(source, options.clock, options.timeoutMs);
    this.#limit = pLimit(options.concurrency);
    this.#serverClock = new ServerClock(options.clock);
  }

  /** The server's time, or NaN if no reply has told it. */
  now(): number {
    return this.#serverClock.now();
  }

  /** The same server as someone else. Nothing of our own identity goes along, a client certificate least of all. */
  as(token: string): Transport {
    const source: LoginSource = async () => {
      const { cluster } = await this.#access.source(false);
      // Without the token, a server such as `kubectl proxy` would answer with its own rights.
      if (!keepsSecrets(new URL(cluster.server))) throw new ConfigError('no token goes to an http:// server');
      return { cluster, user: { token } };
    };
    return new Connection(source, this.options);
  }

  /**
   * Writes are retried too, which is sound because each is conditional. `isExpected` guards against the 200s that
   * come from a login page or a broken gateway.
   */
  async send<T>(request: Request, isExpected: (body: unknown) => body is T): Promise<T> {
    const { clock } = this.options;
    let uncertain = false;
    let renewed = false;
    for (let tries = 1; ;) {
      let route: Route | undefined;
      try {
        const resolved = (route = await this.#access.route());
        return await this.#inTurn(request, () => this.#exchange(resolved, request, isExpected));
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        uncertain ||= error.code === undefined || error.code < 400 || error.code >= 500 || error.code === 408;
        error.uncertain = uncertain;
        if (route && error.code === 401 && !renewed) {
          renewed = true;
          this.#access.reject(route);
          continue;
        }
        const retry = request.once ? undefined : retryDelay(error, tries);
        if (!retry) throw error;
        if (error.slow) request = { ...request, ...request.lighter?.() };
        tries = retry.tries;
        await clock.sleep(retry.ms, request.signal);
      }
    }
  }

  /** Opens a long-lived reply, such as a watch, which takes none of the slots. Silence for `idleMs` ends it. */
  async stream(request: Request, idleMs: number): Promise<Readable> {
    const route = await this.#access.route();
    const outgoing = open(route, request, { signal: request.signal, timeout: idleMs });
    outgoing.on('timeout', () => outgoing.destroy(new Error('the connection fell silent')));
    const response = await responseTo(outgoing);
    if (response.statusCode === 200) return unpacked(response).setEncoding('utf8');
    if (response.statusCode === 401) this.#access.reject(route);
    throw this.#refusal(request, response, tryParseJson(await readBody(response)));
  }

  /** Sets slots aside for streams, and returns the way to free them. Undefined if that would leave under half. */
  reserve(slots: number): (() => void) | undefined {
    if (this.#limit.concurrency - slots < this.options.concurrency / 2) return undefined;
    this.#limit.concurrency -= slots;
    return () => void (this.#limit.concurrency += slots);
  }

  close(): void {
    this.#access.close();
  }

  #inTurn<T>({ once, share }: Request, work: () => Promise<T>): Promise<T> {
    const turn = (): Promise<T> =>
      this.#limit(() => (once && this.options.clock.now() > once.notAfter ? Promise.reject(new Overdue()) : work()));
    return share ? share(turn) : turn();
  }

  async #exchange<T>(route: Route, request: Request, isExpected: (body: unknown) => body is T): Promise<T> {
    request.signal?.throwIfAborted();
    const { timeoutMs } = this.options;
    let outgoing: ClientRequest | undefined;
    let timedOut = false as boolean;
    const timer = setTimeout(() => {
      timedOut = true;
      outgoing?.destroy();
    }, timeoutMs);
    // The `signal` option of a request does the same at several times the cost.
    const stop = (): void => void outgoing?.destroy(new Error('the request was stopped'));
    request.signal?.addEventListener('abort', stop);
    let response: IncomingMessage | undefined;
    let receivedAt: number;
    let body: unknown;
    try {
      outgoing = open(route, request);
      response = await responseTo(outgoing);
      receivedAt = this.options.clock.now();
      body = tryParseJson(await readBody(response, request));
    } catch (error) {
      // A write that was cut off may have taken effect, which only a fault can say.
      if (request.method === 'GET') request.signal?.throwIfAborted();
      const cause = timedOut ? `no answer within ${formatDuration(timeoutMs)}` : messageOf(error);
      const tooLong = error instanceof RangeError;
      const stage = TLS_ERROR.test((error as NodeJS.ErrnoException).code ?? '') ? 'tls' : undefined;
      const what = response ? 'the reply was cut off' : `cannot reach ${route.server.origin}`;
      throw new Fault(`${what}: ${cause.trim()}`, {
        request: response && label(request),
        transient: !tooLong && !stage,
        slow: timedOut,
        tooLong,
        stage,
      });
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener('abort', stop);
    }

    const code = response.statusCode ?? 0;
    if (code >= 300) throw this.#refusal(request, response, body);
    if (isExpected(body)) {
      this.#serverClock.set(response.headers.date, receivedAt);
      return body;
    }
    throw new Fault(`${code}, but not the reply of a Kubernetes API server`, {
      request: label(request),
      transient: true,
      code,
    });
  }

  #refusal(request: Request, { statusCode: code = 0, headers }: IncomingMessage, body: unknown): Fault {
    return new Fault(describeRefusal(code, body), {
      request: label(request),
      transient: code === 408 || code === 429 || code >= 500,
      code,
      body,
      retryAfterMs: parseRetryAfter(headers['retry-after'], Date.parse(headers.date ?? '') || this.options.clock.now()),
    });
  }
}

function open(
  { server, options: shared }: Route,
  request: Request,
  { signal, timeout }: Pick<http.RequestOptions, 'signal' | 'timeout'> = {},
): ClientRequest {
  const { method, accept = 'application/json' } = request;
  const path = server.pathname.replace(/\/+$/, '') + request.path;
  const own: http.OutgoingHttpHeaders = { accept, 'user-agent': `${PRODUCT}/${VERSION}` };
  const body = request.body === undefined ? undefined : stringifyJson(request.body);
  if (body !== undefined) {
    own['content-type'] = method === 'PATCH' ? 'application/json-patch+json' : 'application/json';
    own['content-length'] = Buffer.byteLength(body);
  }
  const options = { ...shared, method, path, signal, timeout, headers: { ...shared.headers, ...own } };
  return (server.protocol === 'http:' ? http : https).request(options).end(body);
}

function responseTo(outgoing: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => outgoing.on('response', resolve).on('error', reject));
}

function label({ method, path }: Request): string {
  return `${method} ${path.replace(/\?.*/, '')}`;
}

function unpacked(response: IncomingMessage): Readable {
  if (response.headers['content-encoding'] !== 'gzip') return response;
  // An error reaches whoever reads the result, so the callback has nothing left to do.
  return pipeline(response, createGunzip({ chunkSize: 128 * 1024 }), () => undefined);
}

function readBody(
  response: IncomingMessage,
  { mostBytes = LIMITS.replyBytes, onRead }: Partial<Request> = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const body = unpacked(response);
    body.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > mostBytes) body.destroy(new RangeError(`it is over ${mostBytes} bytes long`));
    });
    body.on('error', reject).on('end', () => {
      onRead?.(size);
      resolve(Buffer.concat(chunks.splice(0), size).toString());
    });
  });
}
