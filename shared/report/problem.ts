import type { ObjectRef } from '../cluster/names.js';
import type { QuotaHeld, Remark } from './report.js';
import type { ProblemSeverity } from './severity.js';

export const PROBLEM_TYPES = [
  'stuck-finalizer',
  'stuck-namespace',
  'stuck-pod',
  'stranded-object',
  'dangling-owner',
  'invalid-owner',
  'dead-apiservice',
  'dead-webhook',
  'unlistable-kind',
  'wrong-quota',
  'stuck-release',
  'idle-volume',
  'stale-record',
] as const;

/** What an ownerReference gets wrong. `gone` is a dead owner beside one that isn't. */
export type ReferenceFlaw =
  | 'unserved-kind'
  | 'unserved-version'
  | 'namespaced-owner'
  | 'other-namespace'
  | 'other-name'
  | 'other-kind'
  | 'impossible-name'
  | 'gone';

export type NodeState = 'ready' | 'not-ready' | 'unreachable' | 'gone' | 'unknown';

/** Why the API server can't call a Service. */
export type ServiceFlaw = 'gone' | 'no-port' | 'no-endpoints';

/** The fields that only one type of problem has. */
export type Particulars =
  | {
      readonly type: 'stuck-finalizer';
      readonly finalizer: string;
      /** How long it has been terminating, on the server's clock. */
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
  | { readonly type: 'stuck-pod'; readonly node: string; readonly nodeState: NodeState }
  | { readonly type: 'stranded-object' }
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
      readonly failure: ServiceFlaw;
      /** The name of an admission webhook. A CRD's conversion webhook has none. */
      readonly webhook?: string;
      /** The `Kind.group` that a conversion webhook keeps from being read. */
      readonly hides?: string;
    }
  | {
      readonly type: 'unlistable-kind';
      /** The `Kind.group` that can't be listed. */
      readonly hides: string;
      readonly namespaced: boolean;
    }
  | {
      readonly type: 'wrong-quota';
      readonly resources: readonly {
        readonly name: string;
        readonly hard?: string | undefined;
        readonly reported: string;
        readonly actual: string;
      }[];
    }
  | { readonly type: 'stuck-release'; readonly release: string; readonly revision: number; readonly status: string }
  | { readonly type: 'idle-volume'; readonly size?: string | undefined }
  | {
      readonly type: 'stale-record';
      /** The name of the rule, and of the preset that it starts from, if any. */
      readonly rule: string;
      readonly preset?: string | undefined;
      /** The id of the rule's finding, by which `only` approves it. */
      readonly finding?: string | undefined;
      /** The object is the record, and releasing it deletes it. */
      readonly deletes: boolean;
      readonly entry?: string;
      readonly holds?: readonly QuotaHeld[];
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

/** The software behind a finalizer, a webhook or an APIService. */
export interface Operator {
  /** `down` is installed, with no ready pod. */
  readonly state: 'running' | 'down' | 'gone' | 'unknown';
  readonly evidence: string;
  readonly workload?: ObjectRef | undefined;
  /** For `unknown`: a user who is granted its kinds by name, as a controller outside the cluster would be. */
  readonly user?: string | undefined;
  /** For `gone`: the first of the other things that it left behind. */
  readonly left?: readonly ObjectRef[] | undefined;
}

export type Problem = Particulars &
  Account & {
    /** The same from scan to scan. */
    readonly id: string;
    readonly severity: ProblemSeverity;
    /** When the condition began, by the best time that the cluster has. */
    readonly since: string;
    readonly operator?: Operator;
    /** What a cure would destroy, which is why there is none. */
    readonly atStake?: ObjectRef;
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

export interface ScannedPlane extends Readonly<ScanCounts> {
  readonly name: string;
  /** The server's time when the scan began. Absent if the scan came to no verdict there. */
  readonly time?: string;
  /** The kinds that a scheduled scan's role doesn't cover, as `Kind.group`. */
  readonly notCovered?: readonly string[];
}

/** A problem that is counted, and not reported. */
export type Omitted = Pick<Problem, 'id' | 'type' | 'cluster'>;

export interface ScanReport {
  readonly version: 1;
  /** The scan was complete. It says nothing about `problems`. */
  readonly ok: boolean;
  readonly scanned: Readonly<ScanCounts> & {
    readonly clusters: readonly string[];
    readonly planes: readonly ScannedPlane[];
  };
  /** The most severe first. Those of one cause stand together, and a cause comes before those that it blocks. */
  readonly problems: readonly Problem[];
  /** What has not lasted `stuckFor` yet. */
  readonly younger: readonly Omitted[];
  /** What `scan.ignore` names, and the objects that are marked `kube-reclaim/keep`. */
  readonly ignored: readonly (Omitted & { readonly reason: string })[];
  readonly errors: readonly ScanError[];
}
