import { groupBy } from '../../group-by.js';
import { type Decision, isFinal } from '../../rules/decision.js';
import { keepUnchanged } from '../guards/confirm.js';
import { OwnerWatch } from './owner-watch.js';
import { unanswered } from '../guards/guard.js';
import { namespacesOf, pause, sparePaused } from '../guards/pause.js';
import type { Pending } from './pending.js';
import { type Task, assess } from '../task.js';

/** How long a read of the owners is good for. */
const FRESH_MS = 600;
/** How many holders one read is made for, unless a watch will keep it good for all. */
const HOLDERS_PER_READ = 500;
/** From this many holders on, a run is long enough for watches to pay. */
const HOLDERS_FOR_WATCH = 200;

/** Asked just before each write of a release: are the owners still gone, and is nothing paused? */
export class LastCheck {
  /** The holders that are yet to be written, in order, each with the latest decisions on its records. */
  readonly #open: Map<Pending, readonly Decision[]>;
  /** When a holder's last check began, if it passed. */
  readonly #passedAt = new WeakMap<Pending, number>();
  readonly #watch: OwnerWatch | undefined;
  readonly #namespaces: number;
  #reading: Promise<unknown> | undefined;
  /** Once the pause couldn't be read, the other holders don't each wait to learn the same. */
  #pauseError: unknown;

  constructor(
    private readonly task: Task,
    holders: readonly Pending[],
  ) {
    const due = holders.flatMap(({ due }) => due);
    this.#open = new Map(holders.map((holder) => [holder, holder.due]));
    this.#namespaces = namespacesOf(due).length;
    if (holders.length < HOLDERS_FOR_WATCH) return;
    const [judged, another] = new Set(due.map(({ judged }) => judged));
    const handover = judged && !another ? { ...judged, goodUntil: judged.to + FRESH_MS } : undefined;
    const standings = due.flatMap(({ owners }) => owners);
    this.#watch = new OwnerWatch(task.api, task.run.runtime.clock, standings, handover);
  }

  /** Whether the holder has just passed, and would again. It spares most writes the cost of a second `decide`. */
  stillHolds(holder: Pending): boolean {
    const age = this.task.run.runtime.clock.now() - (this.#passedAt.get(holder) ?? -Infinity);
    return age >= 0 && age < FRESH_MS && (this.#open.get(holder)?.every((it) => this.#isFresh(it)) ?? false);
  }

  /** The holder's records as they stand now. If any is final, the write must not be sent as it was planned. */
  async decide(holder: Pending): Promise<readonly Decision[]> {
    const begun = this.task.run.runtime.clock.now();
    let decisions = await this.#unpaused(await this.#fresh(holder));
    // Each read may have taken so long that the other is out of date.
    const again = decisions.some(isFinal) ? decisions : await this.#fresh(holder);
    if (again !== decisions) decisions = await this.#unpaused(again);
    this.#passedAt.set(holder, decisions.some(isFinal) ? -Infinity : begun);
    return decisions;
  }

  forget(holder: Pending): void {
    this.#open.delete(holder);
  }

  close(): void {
    this.#watch?.close();
  }

  async #unpaused(decisions: readonly Decision[]): Promise<readonly Decision[]> {
    if (decisions.some(isFinal)) return decisions;
    if (this.#pauseError) return unanswered(pause, decisions, this.#pauseError);
    return sparePaused(this.task, decisions, this.#namespaces).catch((error: unknown) => {
      this.task.run.signal.throwIfAborted();
      return unanswered(pause, decisions, (this.#pauseError = error));
    });
  }

  async #fresh(holder: Pending): Promise<readonly Decision[]> {
    const latest = (): readonly Decision[] => this.#open.get(holder) ?? holder.due;
    const before = latest();
    while (latest() === before && !before.some(isFinal) && !before.every((decision) => this.#isFresh(decision))) {
      await (this.#reading ??= this.#judgeAgain(holder).finally(() => (this.#reading = undefined)));
    }
    return latest();
  }

  #isFresh({ judged }: Decision): boolean {
    if (!judged) return false;
    const age = this.task.run.runtime.clock.now() - judged.to;
    // A negative age means that the clock was set back, and the true one is unknown.
    return age >= 0 && (age < FRESH_MS || (this.#watch?.vouchesFor(judged.from) ?? false));
  }

  /** One read serves this holder and those whose turn comes next. */
  async #judgeAgain(first: Pending): Promise<void> {
    const { task } = this;
    const most = this.#watch?.vouchesFor(task.run.runtime.clock.now()) ? Infinity : HOLDERS_PER_READ;
    if (!this.#open.has(first)) this.#open.set(first, first.due);
    const batch = [...this.#open].filter(
      ([holder, decisions], index) => (index < most || holder === first) && !decisions.some(isFinal),
    );
    const before = batch.flatMap(([, decisions]) => decisions);
    const records = before.map(({ record }) => record);
    // A write is planned from the first decision, so a total that is now wrong by another amount must not pass.
    const after = keepUnchanged(before, await assess(task, records));
    const byHolder = groupBy(after, ({ record }) => record.holder);
    for (const [holder] of batch)
      if (this.#open.has(holder))
        this.#open.set(holder, byHolder.get(holder.due[0]?.record.holder ?? holder.holder) ?? []);
  }
}
