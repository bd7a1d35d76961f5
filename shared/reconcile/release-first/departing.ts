import type { ObjectRef } from '../../cluster/names.js';
import type { FinalDecision } from '../../rules/decision.js';
import type { Rule } from '../../rules/rule.js';
import type { Run } from '../request.js';
import { nothingFound, type Result, resultOf } from '../result.js';
import { matcher, selectorFor } from '../scope/selector.js';
import type { Work } from '../scope/work.js';
import { inSlices, requestFor } from '../turn.js';
import { asIfGone, guardsFor, type DepartingObject } from './as-if-gone.js';
import { namedBy, widened } from './widen.js';

/** Terminating objects that only their `releaseFirst` finalizers keep, and what the other rules still hold for them. */
export class Departing {
  /** By the owner's name: the records that had to go, and have not. */
  readonly #left = new Map<string, { readonly owner: ObjectRef; readonly isPlanned: boolean }[]>();
  /** A rule that may hold more such records than it could read. */
  #unfinished: string | undefined;

  constructor(private readonly objects: readonly DepartingObject[]) {}

  /** A rule's turn at what it holds for these objects, and at the scope too if that selects the rule. */
  async takeTurn(run: Run, work: Work, rule: Rule): Promise<Result> {
    const own = work.rules.includes(rule) ? selectorFor(rule, work) : undefined;
    const named = namedBy(rule, this.objects);
    const found = nothingFound();
    // Only a shard's own rule resumes at its cursor and stops at its deadline. One that runs for a finalizer reads all.
    const scope = own ? work.scope : { ...work.scope, resume: undefined, readUntil: undefined };
    const selector = named.length ? widened(own, rule, named) : own;
    // The scope must not narrow the holders' kinds, nor let an old answer say that they aren't served.
    const given = await requestFor(run, { ...work, scope }, rule, selector, found, named.length ? {} : scope);
    const request = given && asIfGone({ ...given, run: this.#listeningTo(run, named) }, this.objects);

    const result = resultOf([found, ...(await inSlices(request, guardsFor(this.objects)))], run.signal);
    if (named.length && (result.errors.length || result.next || run.signal.aborted))
      this.#unfinished ??= rule.config.name;
    return own ? result : { ...result, next: undefined };
  }

  /** Undefined if the object's finalizer may go. For one that is only planned, a planned release will do. */
  whyItStays(object: ObjectRef, isWritten: boolean): string | undefined {
    if (this.#unfinished) return `rule ${this.#unfinished} could not finish, and its records must go first`;
    const isIt = matcher([object]);
    const left = this.#left.get(object.name)?.some(({ owner, isPlanned }) => isIt(owner) && (isWritten || !isPlanned));
    return left ? 'another rule still holds a record for it, which must go first' : undefined;
  }

  #listeningTo(run: Run, named: readonly ObjectRef[]): Run {
    const isNamed = matcher(named);
    const note = ({ outcome, record }: FinalDecision): void => {
      for (const owner of outcome !== 'released' && record.owners.some(isNamed) ? record.owners : []) {
        const same = this.#left.get(owner.name) ?? [];
        this.#left.set(owner.name, same);
        same.push({ owner, isPlanned: outcome === 'planned' });
      }
    };
    const onDecided: Run['options']['onDecided'] = (place, decisions) => {
      decisions.forEach(note);
      run.options.onDecided?.(place, decisions);
    };
    return { ...run, options: { ...run.options, onDecided } };
  }
}
