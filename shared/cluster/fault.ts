import { STATUS_CODES } from 'node:http';
import { messageOf } from '../errors.js';
import { isObject } from '../format/json.js';
import { valueAt } from '../format/path.js';
import type { Resource } from './objects.js';

interface FaultFacts {
  /** Whether the same request may well succeed later. */
  readonly transient: boolean;
  /** Its method and path, with which the message begins. */
  readonly request?: string | undefined;
  readonly code?: number;
  readonly body?: unknown;
  readonly retryAfterMs?: number | undefined;
  /** Each try takes long, as when the server is silent. */
  readonly slow?: boolean;
  /** The reply was given up for its length. */
  readonly tooLong?: boolean;
  /** What failed, where that was before any request could be sent. */
  readonly stage?: 'login' | 'tls' | undefined;
}

/** A request that didn't get the answer it asked for. The message never quotes an object. */
export class Fault extends Error {
  override readonly name = 'Fault';
  readonly transient: boolean;
  readonly code: number | undefined;
  readonly retryAfterMs: number | undefined;
  readonly slow: boolean;
  readonly tooLong: boolean;
  readonly stage: FaultFacts['stage'];
  /** Set when this or an earlier try of the same write may have taken effect. */
  uncertain = false;
  readonly #status: unknown;

  constructor(
    /** The message without the request, whose path has an object's name in it. */
    readonly detail: string,
    { transient, request, code, body, retryAfterMs, slow = false, tooLong = false, stage }: FaultFacts,
  ) {
    super(request ? `${request}: ${detail}` : detail);
    this.transient = transient;
    this.code = code;
    this.retryAfterMs = retryAfterMs;
    this.slow = slow;
    this.tooLong = tooLong;
    this.stage = stage;
    this.#status = body;
  }

  /** With a 410, the server offers to go on with the rest of a list as it is now. */
  get continuation(): string | undefined {
    const token = valueAt(this.#status, ['metadata', 'continue']);
    return this.code === 410 && typeof token === 'string' ? token : undefined;
  }

  /** Whether a create was refused because its namespace is terminating or gone. */
  get isNamespaceLeaving(): boolean {
    const [kind, causes] = ['kind', 'causes'].map((key) => valueAt(this.#status, ['details', key]));
    if (this.code === 404) return kind === 'namespaces';
    return [causes].flat().some((cause) => valueAt(cause, ['reason']) === 'NamespaceTerminating');
  }

  /**
   * Whether the server says that this very object doesn't exist. A wrong path, a gateway and a server that is still
   * starting answer 404 too, but name no object.
   */
  provesAbsence(resource: Resource, name: string): boolean {
    const field = (...path: string[]): unknown => valueAt(this.#status, path);
    const about = field('details', 'kind') ?? resource.plural;
    return (
      this.code === 404 &&
      field('kind') === 'Status' &&
      field('reason') === 'NotFound' &&
      field('details', 'name') === name &&
      (about === resource.plural || about === resource.kind)
    );
  }
}

export function isTransient(error: unknown): boolean {
  return error instanceof Fault && error.transient;
}

/** The same fault, with what it kept us from doing. */
export function explained(what: string, error: unknown): Fault {
  return new Fault(`${what}: ${messageOf(error)}`, { transient: isTransient(error) });
}

export function hasCode(error: unknown, ...codes: number[]): error is Fault {
  return error instanceof Fault && error.code !== undefined && codes.includes(error.code);
}

// A Status message can repeat field values, so only the sentences that are known to hold none are passed on.
const SAFE_TO_REPEAT = [
  /User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*"(?: in the namespace "[^"]*")?/,
  /admission webhook "[^"]*" denied the request/,
  /failed calling webhook "[^"]*"/,
  /ValidatingAdmissionPolicy '[^']*'/,
  /namespace \S+ because it is being terminated/,
  /^namespaces "[^"]*" not found/,
  /^unable to parse requirement.*|^field label not supported: \S+/,
];

/** The part of a server's message that is known to quote no object, if there is one. */
function harmlessPart(message: string): string | undefined {
  return SAFE_TO_REPEAT.map((pattern) => pattern.exec(message)?.[0]).find(Boolean);
}

/** Says what a refusal means, from its code and the harmless parts of its Status. */
export function describeRefusal(code: number, body: unknown): string {
  const headline = `${code} ${STATUS_CODES[code] ?? 'from the server'}`;
  if (code === 401) return `${headline}: the server rejected the credentials`;
  if (!isObject(body)) return headline;
  const sentence = typeof body.message === 'string' ? harmlessPart(body.message) : undefined;
  const causes = valueAt(body, ['details', 'causes']);
  const fields = Array.isArray(causes) ? causes.map((cause) => valueAt(cause, ['field'])).filter(Boolean) : [];
  const detail = sentence ?? fields.slice(0, 3).join(', ');
  return detail ? `${headline}: ${detail}` : headline;
}

/** `Retry-After` holds seconds or a date. */
export function parseRetryAfter(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
