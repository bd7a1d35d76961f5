import type { ObjectRef } from '../../cluster/names.js';
import type { Transition } from '../../rules/interest.js';
import type { Resume } from './resume.js';

/** That something happened to an object. It says where to look, and is never believed. */
export interface Hint {
  readonly transition: Transition;
  readonly group: string;
  /** An audit log gives the plural `resource`, a watch the `kind`. */
  readonly resource?: string | undefined;
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  /** Absent when a whole collection was deleted. */
  readonly name?: string | undefined;
  /** When it happened at the latest, by its log entry or its queue. Only the deletion of a named object is dated. */
  readonly at?: string | undefined;
  /** When it came, on the local clock. -Infinity once a run has told the memory, so that it is no news. Default: now. */
  readonly heardAt?: number | undefined;
}

/** What to reconcile. An event, a shard, a gcloud call and the command line differ in nothing else. */
export interface Scope {
  /** A control plane's name, or a glob. Default: all. */
  readonly cluster?: string | undefined;
  /** Only the control planes of this configured cluster, for a loop that has one to itself. */
  readonly server?: string | undefined;
  /** Default: all. */
  readonly rules?: readonly string[] | undefined;
  /** Only holders in this namespace. */
  readonly namespace?: string | undefined;
  /** Only holders of this name. */
  readonly name?: string | undefined;
  /** Only the records whose findings have these ids. A person has approved them. */
  readonly only?: readonly string[] | undefined;
  /** With `only`, by id: the owners that a record had when it was reviewed, and must still have. */
  readonly reviewedOwners?: ReadonlyMap<string, readonly ObjectRef[] | undefined> | undefined;
  /** Only records that these may have affected. */
  readonly hints?: readonly Hint[] | undefined;
  /** With `hints`: they are a tenant's choice and no events. Only records that have no other owners are meant. */
  readonly exclusive?: boolean | undefined;
  /** For one rule in one control plane: where to go on. */
  readonly resume?: Resume | undefined;
  /** On the local clock. After this no page is read, which leaves time to act on the earlier ones. */
  readonly readUntil?: number | undefined;
}

/** Whether the scope means every record of its rules. */
export function isWhole({ namespace, name, only, hints, resume }: Scope): boolean {
  return [namespace, name, only, hints, resume?.from].every((part) => part === undefined);
}
