import type { ControlPlane } from '../cluster/plane.js';
import type { Counts, Place } from '../report/report.js';
import type { Sink } from '../report/sink.js';
import type { FinalDecision } from '../rules/decision.js';
import type { Rule } from '../rules/rule.js';
import type { Heard } from './scope/heard.js';
import type { HolderKinds } from './scope/holder-kind.js';
import type { Runtime } from './runtime.js';
import type { Scope } from './scope/scope.js';
import type { Selector } from './scope/selector.js';
import type { Work } from './scope/work.js';

export interface RunOptions {
  /** Without it the run is a dry run. */
  readonly apply?: boolean | undefined;
  /** Approves what is due, and lifts the brake and the need for a proven mapping. */
  readonly force?: boolean | undefined;
  /** Lifts the brake alone, which judges a whole sweep and not the one record that is being explained. */
  readonly unbraked?: boolean | undefined;
  /** For a dry run: holds what an unattended run would, where it would otherwise mark that `needsApproval`. */
  readonly asIfUnattended?: boolean | undefined;
  /** Applies a plan or a pinned rule although it came from another cluster. */
  readonly anyCluster?: boolean | undefined;
  /** Lists live findings too. */
  readonly all?: boolean | undefined;
  /** Adds each finding's checks. */
  readonly explain?: boolean | undefined;
  /** What started the run, and who, for its receipts. */
  readonly trigger?: string | undefined;
  readonly actor?: string | undefined;
  /** What the caller has to add to the report. */
  readonly warnings?: readonly string[] | undefined;
  /** Stops the run from beginning anything new. Writes in flight are given some seconds to finish and be verified. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((counts: Readonly<Counts>) => void) | undefined;
  /** Wraps the work in each control plane, for a caller that reads something there before and after. */
  readonly aroundPlane?: (<T>(work: Work, go: () => Promise<T>) => Promise<T>) | undefined;
  /** Sees every decision, the live ones too, while their holders are still at hand. */
  readonly onDecided?: ((place: Required<Place>, decisions: readonly FinalDecision[]) => void) | undefined;
}

/** One invocation of the engine. */
export interface Run {
  readonly id: string;
  readonly runtime: Runtime;
  readonly options: RunOptions;
  readonly signal: AbortSignal;
  readonly sinks: readonly Sink[];
  /** What has been decided so far, for `onProgress`. */
  readonly progress: Counts;
}

/** Asks for one rule to be reconciled in one control plane. */
export interface ReconcileRequest {
  readonly run: Run;
  readonly plane: ControlPlane;
  readonly rule: Rule;
  /** How the holders' kinds are served. */
  readonly kinds: HolderKinds;
  readonly scope: Scope;
  readonly selector: Selector;
  readonly heard: Heard;
}
