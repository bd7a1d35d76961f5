import type { FinalDecision, HeldRecord } from '../rules/decision.js';
import { findingOf } from './finding.js';
import {
  type BucketUsage,
  type Counts,
  type Finding,
  makeReport,
  type Remark,
  type Report,
  type SliceEnd,
} from '../report/report.js';
import type { Result } from './result.js';
import type { Scope } from './scope.js';
import type { Run, Task } from './task.js';

/** The one place where decisions become findings, and a run's results its report. */
export class Reporter {
  readonly #counts: Counts = { checked: 0 };
  readonly #findings: Finding[] = [];
  readonly #remarks: Record<'error' | 'skipped', Remark[]> = { error: [], skipped: [] };
  /** Each once, however many steps raise it. */
  readonly #warnings = new Map<string, Remark>();
  readonly #buckets: BucketUsage[] = [];
  #unfinished = false;
  #slice: SliceEnd | undefined;
  /** Records that were decided for a `releaseFirst` finalizer. Their rule meets them again in its own turn. */
  readonly #decidedEarly = new Set<string>();

  /** The ids that the scopes were limited to, if they were. */
  readonly #only: readonly string[] | undefined;

  constructor(
    private readonly run: Run,
    scopes: readonly Scope[],
  ) {
    this.#only = scopes.some(({ only }) => only) ? [...new Set(scopes.flatMap(({ only = [] }) => only))] : undefined;
  }

  add(result: Result): void {
    if (result.is === 'decided') this.#addFindings(result.task, result.decisions);
    else if (result.is === 'bucket') this.#buckets.push(result.usage);
    else if (result.is === 'unfinished') this.#unfinished = true;
    else if (result.is === 'slice') this.#slice = result.end;
    else if (result.is === 'warning') this.#warnings.set(JSON.stringify(result.remark), result.remark);
    else this.#remarks[result.is].push(result.remark);
  }

  report(dryRun: boolean): Report {
    const { error: errors, skipped } = this.#remarks;
    const report = makeReport({
      runId: this.run.id,
      dryRun,
      counts: this.#counts,
      findings: this.#findings,
      errors,
      warnings: [...this.#warnings.values()],
      ...(this.#only && { lapsed: this.#lapsed(this.#only) }),
      skipped,
      buckets: this.#buckets,
      unfinished: this.#unfinished || this.#slice?.next !== undefined,
    });
    return this.#slice ? { ...report, slice: this.#slice } : report;
  }

  /** After an error, a record that wasn't seen may still be there. */
  #lapsed(only: readonly string[]): string[] {
    const outcomes = new Map(this.#findings.map(({ id, outcome }) => [id, outcome]));
    const sawAll = this.#remarks.error.length === 0;
    return only.filter((id) => {
      const outcome = outcomes.get(id);
      return outcome ? ['live', 'kept', 'waiting'].includes(outcome) : sawAll;
    });
  }

  #addFindings(task: Task, decisions: readonly FinalDecision[]): void {
    const { all, onProgress } = this.run.options;
    const keyOf = ({ holder, id }: HeldRecord): string =>
      `${task.place.cluster} ${task.place.rule} ${holder.metadata.uid} ${id}`;
    for (const decision of decisions) {
      const { outcome, record } = decision;
      if (task.departing.size) this.#decidedEarly.add(keyOf(record));
      else if (this.#decidedEarly.size && this.#decidedEarly.has(keyOf(record))) continue;
      this.#counts.checked++;
      this.#counts[outcome] = (this.#counts[outcome] ?? 0) + 1;
      if (outcome !== 'live' || all || this.#only) this.#findings.push(findingOf(task, decision));
    }
    onProgress?.(this.#counts);
  }
}
