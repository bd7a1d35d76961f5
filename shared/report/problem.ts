import type { ObjectRef } from '../cluster/names.js';
import type { Remark } from './report.js';

/** What an ownerReference gets wrong. `gone` is a dead owner beside one that isn't. */
export type ReferenceFlaw =
  'unserved-kind' | 'unserved-version' | 'namespaced-owner' | 'other-namespace' | 'other-name' | 'other-kind' | 'gone';

/** The fields that only one type of problem has. */
export type Particulars =
  | {
      readonly type: 'stuck-finalizer';
      readonly finalizer: string;
      /** The object's `deletionTimestamp`. */
      readonly since: string;
      /** How long ago that was, on the server's clock. */
      readonly seconds: number;
      /** The field managers that added it. Clients choose these names, so they are a hint and no proof. */
      readonly managers: readonly string[];
    }
  | {
      readonly type: 'stuck-namespace';
      /** How long it has been terminating, on the server's clock. */
      readonly seconds: number;
      /** The part of `reason` that is about the Namespace itself, and not about its causes. */
      readonly state: string;
    }
  | { readonly type: 'dangling-owner'; readonly owners: readonly ObjectRef[] }
  | { readonly type: 'invalid-owner'; readonly owner: ObjectRef; readonly flaw: ReferenceFlaw }
  | {
      readonly type: 'dead-apiservice';
      readonly service: ObjectRef;
      readonly serviceGone: boolean;
      /** The `group/version` that can't be read meanwhile. */
      readonly hides: string;
    }
  | {
      readonly type: 'dead-webhook';
      readonly service: ObjectRef;
      /** The name of an admission webhook. A CRD's conversion webhook has none. */
      readonly webhook?: string;
      /** The `Kind.group` that a conversion webhook keeps from being read. */
      readonly hides?: string;
    }
  | {
      readonly type: 'stale-record';
      readonly preset: string;
      /** The object is the record, and releasing it deletes it. */
      readonly deletes: boolean;
      readonly entry?: string;
    };

/** What is wrong and what to do, in words. It names objects and never quotes them. */
export interface Account {
  /** One line, and the same for all that have this cause, so that they can be shown together. */
  readonly cause: string;
  readonly reason: string;
  /** What forcing the matter would cost. */
  readonly risk: string;
  readonly fix: string;
  /** A shell command to go on with, where no rule can do the job. */
  readonly command?: string | undefined;
}

/** Something that an object waits for, and what that waits for in turn. The words are about the first of `objects`. */
export interface Cause extends Account {
  readonly count: number;
  /** The first few. */
  readonly objects: readonly ObjectRef[];
  readonly causes?: readonly Cause[];
}

export type Problem = Particulars &
  Account & {
    readonly cluster: string;
    readonly object: ObjectRef;
    /** All that waits for this, directly or not, as `Kind/name` or `Kind/namespace/name`. */
    readonly blocks: readonly string[];
    readonly causes?: readonly Cause[];
    /** Whether `--suggest` writes a rule for it. */
    readonly curable: boolean;
  };

export interface ScanError extends Remark {
  /** What couldn't be read: a `Kind.group`, or a `group/version` whose kinds are not known. */
  readonly unread?: string;
  /** The identity may not read it. */
  readonly forbidden?: true;
}

export interface ScanCounts {
  objects: number;
  kinds: number;
}

export interface ScanReport {
  readonly version: 1;
  /** The scan was complete. It says nothing about `problems`. */
  readonly ok: boolean;
  readonly scanned: Readonly<ScanCounts> & { readonly clusters: readonly string[] };
  /** Those of one cause stand together, and a cause comes before those that it blocks. */
  readonly problems: readonly Problem[];
  readonly errors: readonly ScanError[];
}
