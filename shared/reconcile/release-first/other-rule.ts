import type { ObjectRef } from '../../cluster/names.js';
import type { Rule } from '../../rules/rule.js';
import type { ReconcileRequest, Run } from '../request.js';
import { nothingFound, type Result, resultOf } from '../result.js';
import type { BrakeCount } from '../scope/resume.js';
import { matcher, selectorFor } from '../scope/selector.js';
import type { Work } from '../scope/work.js';
import { inSlices, requestFor } from '../turn.js';
import { asIfGone, countAsIfAllGone, type DepartingObject } from './as-if-gone.js';
import { RecordsLeft } from './records-left.js';
import { namedBy, widened } from './widen.js';

/** A rule that isn't `releaseFirst`, in a run where another is. Each of its records is decided in one turn only. */
export class OtherRule {
  readonly #work: Work;
  readonly #left = new RecordsLeft();
  /** Whether the scope selects it, and it has yet to have its turn at that. */
  #isSelected: boolean;
  /** It may hold more records for the departing objects than it could read. */
  #isUnfinished = false;
  /** The departing objects have come in parts, so no one turn shows the brake all that is due. */
  #isInParts = false;
  #wholeCount: Promise<BrakeCount> | undefined;

  constructor(
    private readonly run: Run,
    work: Work,
    private readonly rule: Rule,
  ) {
    // A shard's cursor and deadline are those of its own rule. One that runs for a finalizer reads all.
    this.#work = { ...work, scope: { ...work.scope, resume: undefined, readUntil: undefined } };
    this.#isSelected = work.rules.includes(rule);
  }

  /** Releases what it holds for these objects. If no more are to come, this is its turn at the scope too. */
  async takeTurn(objects: readonly DepartingObject[], { isPart = false } = {}): Promise<Result> {
    const { rule } = this;
    const withScope = this.#isSelected && !isPart;
    this.#isSelected &&= isPart;
    this.#isInParts ||= isPart;

    const [named, found] = [namedBy(rule, objects), nothingFound()];
    const [run, work] = [this.#noting(named), { ...this.#work, rules: withScope ? [rule] : [] }];
    const own = withScope ? selectorFor(rule, work) : undefined;
    const wanted = named.length ? widened(own, rule, named) : own;
    const selector = wanted && this.#left.takenFrom(wanted);
    // The scope must not narrow the holders' kinds, nor let an old answer say that they aren't served.
    const request = await requestFor(run, work, rule, selector, found, named.length ? {} : work.scope);
    const slices = await inSlices(request && asIfGone(this.#withWholeCount(request), objects));
    const result = resultOf([found, ...slices], run.signal);
    if (named.length && (result.errors.length || run.signal.aborted)) this.#isUnfinished = true;
    return { ...result, next: undefined };
  }

  /** Why the object's finalizer can't go yet, as far as this rule is concerned. */
  whyItStays(object: ObjectRef, isWritten: boolean): string | undefined {
    if (this.#isUnfinished) return `rule ${this.rule.config.name} could not finish, and its records must go first`;
    return this.#left.keep(object, isWritten)
      ? 'another rule still holds a record for it, which must go first'
      : undefined;
  }

  #withWholeCount(request: ReconcileRequest): ReconcileRequest {
    const countWhole = (): Promise<BrakeCount> => (this.#wholeCount ??= countAsIfAllGone(request));
    return this.#isInParts ? { ...request, selector: { ...request.selector, countWhole } } : request;
  }

  /** The same run, in which what stays of the records for these objects is noted. */
  #noting(named: readonly ObjectRef[]): Run {
    const [{ options }, isNamed] = [this.run, matcher(named)];
    const onDecided: typeof options.onDecided = (place, decisions) => {
      for (const it of decisions) if (it.outcome !== 'released' && it.record.owners.some(isNamed)) this.#left.add(it);
      options.onDecided?.(place, decisions);
    };
    return { ...this.run, options: { ...options, onDecided } };
  }
}
