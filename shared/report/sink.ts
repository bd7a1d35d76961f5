import type { ObjectRef } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { messageOf } from '../errors.js';
import type { Receipt } from '../journal/receipt.js';
import type { ScanReport } from './problem.js';
import type { Report } from './report.js';

/** What a run was about. */
export interface RunSummary {
  /** What started it, such as `event`, `recheck`, `shard`, `sweep` or `admin`. */
  readonly trigger: string;
  /** Where its scope names one control plane or glob, or one rule. */
  readonly cluster?: string | undefined;
  readonly rule?: string | undefined;
  /** It read every record of its rules in its control planes, so what it doesn't list is no longer so. */
  readonly whole?: boolean | undefined;
  /** For events: when this process or its queue first had each, on the local clock. */
  readonly heardAt?: readonly number[] | undefined;
  /** The control planes that it covered, and the names of the rules in each. */
  readonly work?: readonly { readonly plane: ControlPlane; readonly rules: readonly string[] }[] | undefined;
  readonly seconds?: number | undefined;
}

/** What the scan of one control plane was about. */
export interface ScanSummary {
  readonly plane: ControlPlane;
  readonly seconds: number;
  readonly namespace?: string | undefined;
  readonly kinds: KindsRead;
}

export interface KindsRead {
  /** Each as `Kind.group`, and their `group/version`s, which is how a scan's errors name what is unread. */
  readonly listed: readonly string[];
  /** Served, but skipped, refused or failing. */
  readonly unlisted: readonly string[];
}

/** What a run did to one record, in words for a tenant. */
export interface Deed {
  readonly holder: ObjectRef;
  readonly text: string;
}

/** Writes that have been verified. A long run hands them over in waves, so that a crash loses few. */
export interface Wave {
  readonly plane: ControlPlane;
  readonly receipts: readonly Receipt[];
  readonly deeds: readonly Deed[];
}

/** Where results go: logs, receipts, Events, metrics, notifications. What a sink throws is a warning, and stops nothing. */
export interface Sink {
  wrote?(wave: Wave): Promise<void> | void;
  finished?(report: Report, run: RunSummary): Promise<void> | void;
  scanned?(report: ScanReport, scan: ScanSummary): Promise<void> | void;
}

/** Hands something to each sink, side by side. Returns what they threw, as messages. */
export async function toSinks(sinks: readonly Sink[], hand: (sink: Sink) => Promise<void> | void): Promise<string[]> {
  const ends = await Promise.allSettled(sinks.map(async (sink) => hand(sink)));
  return ends.flatMap((end) => (end.status === 'rejected' ? messageOf(end.reason) : []));
}
