import type * as z from 'zod';
import type { Clock } from '../clock.js';
import { Api } from '../cluster/api.js';
import { Evidence } from '../cluster/evidence.js';
import type { GroupKind } from '../cluster/names.js';
import type { KubeObject, Resource } from '../cluster/objects.js';
import type { FieldPlace } from '../format/path-pattern.js';
import type { Action, RemovedEntry } from '../journal/record.js';
import type { Decision, Departs, HeldRecord, Standing } from './decision.js';
import type { Interest } from './interest.js';
import type { CommonConfig, Settled, WrittenConfig } from './schema.js';
import type { UndoContext, Undone } from './undo.js';

/** What a folder under `rules/` exports, and `registry.ts` lists. */
export interface RuleType<S extends z.ZodType<WrittenConfig & { type: string }>> {
  readonly schema: S;
  /** What the journal calls its write. */
  readonly action: Action;
  /** `siblings` are all the config's rules of this type, this one included. */
  build(config: Settled<z.output<S>>, siblings: readonly Settled<z.output<S>>[]): Rule;
  /** Puts back what one holder lost. Where nothing can, this is what to call the loss, as in "2 corrected totals". */
  readonly undo: ((context: UndoContext, configs: readonly Settled<z.output<S>>[]) => Promise<Undone[]>) | string;
}

/** One configured rule. The engine owns everything else: scope, brake, dry run, journal, conflicts and report. */
export interface Rule<R extends HeldRecord = HeldRecord> {
  readonly config: CommonConfig;
  readonly interests: readonly Interest[];
  /** Whether its records can name owners beyond its interests, as ownerReferences can. */
  readonly anyOwner?: boolean;
  /** Whether a record can name an owner outside its holder's namespace. */
  readonly crossesNamespaces?: boolean;
  /** Whether what other rules hold for a holder must go before the holder's own record does. */
  readonly releaseFirst?: boolean;
  /** Whether tenants may have its records released, through `unblock`. */
  readonly selfService?: boolean;
  /** Whether runs of it must take turns, as those do that follow a write up in several steps. */
  readonly serial?: boolean;

  /** The records that a holder carries. Pure. `now` is the server's time, for expressions. */
  records(holder: KubeObject, now: number): R[];
  /** Which of the paths or finalizers that the rule looks for are not in this holder. */
  lacks?(holder: KubeObject): string[];
  /** Reads how all that may keep these records stands, whatever state their holders are in. Never writes. */
  standings(records: readonly R[], context: AssessContext): Promise<(record: HeldRecord) => Standing[]>;
  /** Reads what it needs through the evidence and runs the checks. Never writes. */
  assess(records: readonly R[], context: AssessContext): Promise<Decision<R>[]>;
  /** The write for due records of one holder. Pure. */
  plan(holder: KubeObject, due: readonly Decision<R>[], resource: Resource): Write<R>;
  /** After a write whose reply was lost: which of the holder's present records it has not dealt with. Default: all. */
  outstanding?(records: readonly R[], context: AssessContext): Promise<R[]>;
  /** Sees every record whose write took effect or may have, and returns the final decision on each. */
  verify?(written: readonly Decision<R>[], context: VerifyContext): Promise<Verified<R>>;
  /** Clears the rule's own annotations from holders whose decisions say `isStamped`. */
  clearStamps?(records: readonly R[], context: VerifyContext): Promise<Failure[]>;
  /** Says to a tenant what the write did, as in "removed the finalizer a/b from Pod web". */
  deed(record: R): string;
  /** The fields that this type adds to a record's finding. */
  details?(record: R): object;
  /** Owner kinds that no record may name yet, but that the cluster says some will. */
  expectedOwnerKinds?(api: Api): Promise<GroupKind[]>;
  /** Beyond reading its holders and their owners. */
  needs(resource: Resource): Need[];
}

/** The one conditional write that releases some of a holder's records. */
export interface Write<R extends HeldRecord = HeldRecord> {
  readonly action: Action;
  readonly outcome: 'released' | 'corrected';
  /** Those that this write covers. The engine asks again for the rest. */
  readonly covers: readonly Decision<R>[];
  /** For the journal. */
  readonly removed?: RemovedEntry[];
  /** The other fields whose old values the journal keeps. */
  readonly overwrites?: readonly FieldPlace[];
  /** Returns the holder as the server's reply shows it, if it does. */
  send(api: Api): Promise<KubeObject | undefined>;
  /** What that reply shows of the write. By default it is done if the holder has lost the covered records. */
  effect?(reply: KubeObject): Effect;
}

/** A write that the server accepted may have been `ignored`, or have only `begun` what someone else must finish. */
export type Effect = { readonly is: 'done' | 'ignored' } | { readonly is: 'begun'; readonly why: string };

export interface AssessContext {
  readonly evidence: Evidence;
  readonly resource: Resource;
  /** Whether a terminating object counts as gone, because only its `releaseFirst` finalizers keep it. */
  readonly departs?: ((uid: string) => Departs | undefined) | undefined;
}

/** For the work that follows a write. Its `api` ignores the run's signal, so that what was begun is finished. */
export interface VerifyContext extends Omit<AssessContext, 'evidence'> {
  readonly api: Api;
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** To be asked before any write that doesn't undo one. It throws if the pause can't be read. */
  readonly isPaused: (namespace: string | undefined) => Promise<boolean>;
}

export interface Verified<R extends HeldRecord = HeldRecord> {
  readonly decisions: readonly Decision<R>[];
  readonly failures?: readonly Failure[];
}

/** An error that ends no work and belongs to no one record. It is reported as "cannot DOING: ERROR". */
export interface Failure {
  readonly doing: string;
  readonly error: unknown;
}

/** Runs a step whose failure must not stop the steps after it. */
export function failuresOf(doing: string, step: Promise<unknown>): Promise<Failure[]> {
  return step.then(
    () => [],
    (error: unknown) => [{ doing, error }],
  );
}

/** Something that a rule must be allowed to do. `rbac` and `doctor` are built from these. */
export interface Need {
  readonly kind: GroupKind;
  readonly verbs: readonly string[];
  readonly status?: boolean;
  readonly namespace?: string;
  readonly name?: string;
  /** The rule works where this kind isn't served. */
  readonly optional?: boolean;
}
