import type { Finding } from '../report/report.js';
import type { Cursor } from '../rules/holders.js';
import type { Run } from './request.js';
import { addCounts, type Found, type Result } from './result.js';
import { type BrakeCount, type Resume, START } from './scope/resume.js';
import type { Scope } from './scope/scope.js';

/** Where a reading can go on after a page. No cursor can resume searches, so there one list starts over. */
export type NextPage = Cursor | 'start-over';

/**
 * As many of a rule's holders as one request has time and memory for: nearly always, all. The brake judges the whole, so
 * from the first slice that has something due, the rest is only counted; then the work begins again at that slice.
 */
export class Slice {
  /** On the local clock. Only a shard has one. */
  readonly readUntil: number | undefined;
  readonly #before: Resume;
  #returnTo: Cursor | undefined;
  #stoppedAt: NextPage | undefined;
  #pageAt: number;
  #checked = 0;
  /** Fixed before any write changes the findings. */
  #soFar: BrakeCount | undefined;

  constructor(
    private readonly run: Run,
    { resume = START, readUntil }: Scope,
    private readonly found: Found,
    private readonly isBraked: boolean,
  ) {
    this.readUntil = readUntil;
    this.#before = resume;
    this.#returnTo = resume.returnTo;
    this.#pageAt = run.runtime.clock.now();
  }

  get from(): Cursor | undefined {
    return this.#before.from;
  }

  /** Whether it has all the holders, from the first to the last. */
  get isOnlyOne(): boolean {
    return !this.from && !this.#stoppedAt;
  }

  /** Whether the brake can't judge yet, as there are holders that it hasn't counted. */
  get awaitsCount(): boolean {
    return this.#isOnlyCounted || (this.isBraked && !this.#before.whole && this.#stoppedAt !== undefined);
  }

  /** Whether these records will be read again, and only then released and reported. */
  get #isOnlyCounted(): boolean {
    return this.#returnTo !== undefined || this.#stoppedAt === 'start-over';
  }

  /** Takes note of a page. The slice ends if memory `isFull`, or if one more page as slow as this would end too late. */
  endsAfter(records: number, next: NextPage | undefined, isFull: boolean): boolean {
    const [began, now] = [this.#pageAt, this.run.runtime.clock.now()];
    this.#pageAt = now;
    this.#checked += records;
    if (isFull || now + (now - began) > (this.readUntil ?? Infinity)) this.#stoppedAt = next;
    return this.#stoppedAt !== undefined;
  }

  /** The count of all slices together, where this one has so many due. */
  countWith(due: number): BrakeCount {
    const { whole, ...before } = this.#before;
    const dueSoFar = before.due + due + this.found.findings.filter(isWaiting).length;
    // More may have become due since the slices were counted.
    return whole && !this.isOnlyOne
      ? { checked: whole.checked, due: Math.max(whole.due, dueSoFar) }
      : { checked: before.checked + this.#checked, due: dueSoFar };
  }

  /** Of what has passed the guards, that which may be released now: all, or nothing until the rest is counted. */
  toRelease<T>(due: readonly T[]): readonly T[] {
    this.#soFar = this.#count();
    if (due.length && this.awaitsCount) this.#returnTo ??= this.from ?? {};
    return this.#isOnlyCounted ? [] : due;
  }

  /** What to report, and where to continue. */
  end(isComplete: boolean): Partial<Result> {
    if (!this.#isOnlyCounted) return { ...this.found, next: this.#next() };
    addCounts(this.run.progress, this.found.counts, -1);
    // After an error the count is incomplete, so nothing goes on to be released by it.
    return { errors: this.found.errors, next: isComplete ? this.#next() : undefined };
  }

  #next(): Resume | undefined {
    const [from, returnTo, soFar] = [this.#stoppedAt, this.#returnTo, this.#soFar ?? this.#count()];
    if (from === 'start-over') return { ...START, from: {}, returnTo: {} };
    if (from) return { ...soFar, from, returnTo, whole: this.#before.whole };
    return returnTo && { ...START, from: returnTo, whole: soFar };
  }

  /** For the slices to come. What a fault or the deadline hid counts as due, or it would dilute what they find. */
  #count(): BrakeCount {
    const { counts, findings } = this.found;
    const unsettled = this.#checked - counts.checked;
    const due = unsettled + findings.filter(countsAsDue).length;
    return { checked: this.#before.checked + this.#checked, due: this.#before.due + due };
  }
}

/** For the brake: it was due, or a fault hid whether it is. */
export function countsAsDue(finding: Finding): boolean {
  const { code, retryable = false } = finding;
  return code === 'planned' || code === 'brake' || isWaiting(finding) || code === 'memory-refused' || retryable;
}

/** What waits in the memory will be due soon, so the brake counts it now. */
function isWaiting({ code }: Finding): boolean {
  return code === 'absence-unconfirmed';
}
