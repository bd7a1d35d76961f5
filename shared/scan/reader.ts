import type { Api } from '../cluster/api.js';
import { Evidence, type Sighting } from '../cluster/evidence.js';
import { hasCode, isTransient } from '../cluster/fault.js';
import { formatKind, type GroupKind, type ObjectRef } from '../cluster/names.js';
import { messageOf } from '../errors.js';
import type { ScanError } from '../report/problem.js';
import type { Progress } from './progress.js';

export const DEFAULT_STUCK_FOR = 10 * 60_000;

export interface ScanTerms {
  readonly namespace: string | undefined;
  readonly stuckFor: number;
  /** Kinds that are not to be read. */
  readonly skip: readonly GroupKind[];
  readonly progress: Progress;
}

/** The scan of one control plane: what it was asked, and what it failed to read. */
export class ScanReader {
  readonly #errors = new Map<string, ScanError>();

  constructor(
    readonly api: Api,
    readonly terms: ScanTerms,
  ) {}

  get errors(): ScanError[] {
    return [...this.#errors].sort(([a], [b]) => a.localeCompare(b, 'en')).map(([, error]) => error);
  }

  /** Why this kind, or this group and version, couldn't be read. Undefined if nothing has failed on it. */
  failureOf(unread: GroupKind | string): ScanError | undefined {
    return this.#errors.get(nameOf(unread));
  }

  /** Undefined if the read fails, which stops nothing else. Only a kind's first failure is reported. */
  async attempt<T>(unread: GroupKind | string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      this.fail(unread, error);
      return undefined;
    }
  }

  fail(unread: GroupKind | string, error: unknown): void {
    this.#note(nameOf(unread), {
      message: `cannot read ${nameOf(unread)}: ${messageOf(error)}`,
      ...(hasCode(error, 403) && { forbidden: true }),
      ...(isTransient(error) && { retryable: true }),
    });
  }

  /** Reads these objects now, and so later than whatever named them. One that stays unknown makes the scan incomplete. */
  async sight(objects: readonly ObjectRef[]): Promise<(object: ObjectRef) => Sighting> {
    const read = await new Evidence(this.api).sight(objects);
    for (const sighting of objects.map(read)) {
      if (sighting.state !== 'unknown') continue;
      this.#note(nameOf(sighting.owner), { message: sighting.why, ...(sighting.transient && { retryable: true }) });
    }
    return read;
  }

  #note(unread: string, error: Omit<ScanError, 'cluster' | 'unread'>): void {
    this.api.options.signal?.throwIfAborted();
    if (!this.#errors.has(unread)) this.#errors.set(unread, { cluster: this.api.plane.name, unread, ...error });
  }
}

function nameOf(unread: GroupKind | string): string {
  return typeof unread === 'string' ? unread : formatKind(unread);
}
