import pLimit from 'p-limit';
import { Api } from '../cluster/api.js';
import { clusterIdOf } from '../cluster/identity.js';
import type { ObjectRef } from '../cluster/names.js';
import { refOf } from '../cluster/objects.js';
import { type ControlPlane, mayWrite } from '../cluster/plane.js';
import { type Deed, toSinks } from '../report/sink.js';
import { eventsSink } from '../report/sinks/events.js';
import { receiptsSink } from '../report/sinks/receipts.js';
import { outcomeOf } from '../report/codes.js';
import { isChange } from '../report/outcome.js';
import { type Finding, makeReport, type Remark } from '../report/report.js';
import type { Runtime } from '../reconcile/runtime.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import { isStored, type KnownAttempt, type LostAttempt, type StoredAttempt } from '../journal/attempts.js';
import type { Receipt } from '../journal/receipt.js';
import type { JournalRecord } from '../journal/record.js';
import { undoFor } from '../rules/registry.js';
import type { DeviceUse } from '../rules/undo-devices.js';
import { type Release, releasedBy, releaseOf, type Undone } from '../rules/undo.js';
import { plural } from '../wording.js';

export interface RestoreOptions {
  readonly apply: boolean;
  /** Also puts back what came from another cluster, as after a cluster was rebuilt. */
  readonly anyCluster?: boolean | undefined;
  /** Who asked for it, for the receipts. */
  readonly actor: string;
  readonly signal: AbortSignal;
}

interface PlaneOptions extends RestoreOptions {
  readonly runId: string;
  readonly concurrency: number;
  readonly devices: DeviceUse;
}

interface UndoneRecord extends Undone {
  readonly holder: ObjectRef;
  readonly release: Release;
}

/** Long enough for a garbage collector or a controller that disagrees to act. */
const STAY_MS = 1500;

/** Undoes the attempts of one control plane, which come newest first. */
export async function restoreIn(
  runtime: Runtime,
  plane: ControlPlane,
  attempts: readonly KnownAttempt[],
  options: PlaneOptions,
): Promise<{ findings: Finding[]; warnings: Remark[] }> {
  const cluster = plane.name;
  const limit = pLimit(options.concurrency);
  const byHolder = groupBy(attempts.filter(isStored), ({ action, holder }) => `${action} ${holder}`);
  const undone = (await limit.map(byHolder.values(), (own) => undoHolder(runtime, plane, own, options))).flat();

  const written = undone.filter(({ whatFailed }) => whatFailed);
  if (written.length) await runtime.clock.sleep(STAY_MS);
  const verified = await limit.map(written, checked);
  const findings = [
    ...verified,
    ...undone.filter(({ whatFailed }) => !whatFailed),
    ...attempts.flatMap((attempt) => (isStored(attempt) ? [] : unrecorded(attempt))),
  ].map(({ release: { rule }, code, holder, entry, reason, lacks }): Finding => ({
    ...{ cluster, rule, outcome: outcomeOf(code), code, holder },
    ...(entry && { entry }),
    reason: lacks && code === 'restored' ? `${reason}; ${lacks}` : reason,
  }));
  const { runId } = options;
  const receipts = await receiptsOf(runtime, plane, verified, options);
  const wave = { plane, receipts, deeds: findings.filter(isChange).map(deedOf) };
  const refusals = await toSinks([receiptsSink(runtime.receipts), eventsSink(runId)], async (sink) => {
    await sink.wrote?.(wave);
    await sink.finished?.(makeReport({ runId, dryRun: false, findings }), { trigger: 'restore' });
  });
  return {
    findings,
    warnings: [...shortfalls(cluster, verified), ...refusals.map((message) => ({ cluster, message }))],
  };
}

function unrecorded({ id, runId, rule, holder, time }: LostAttempt): UndoneRecord {
  const release = { id, runId, rule, time: new Date(time).toISOString() };
  const reason = `a receipt says that it was ${releasedBy(release)}, but the journal lacks its record ${id}`;
  return { holder, release, code: 'record-lost', reason };
}

function deedOf({ holder, entry, reason }: Finding): Deed {
  return { holder, text: `restored ${entry ? `${entry} in ` : ''}${holder.kind} ${holder.name} (${reason})` };
}

async function undoHolder(
  runtime: Runtime,
  plane: ControlPlane,
  attempts: readonly [StoredAttempt, ...StoredAttempt[]],
  { apply, signal, devices }: PlaneOptions,
): Promise<UndoneRecord[]> {
  const undo = undoFor(attempts[0].action);
  if (signal.aborted || typeof undo === 'string') return [];
  const configs = runtime.config.rules.filter(({ name }) => attempts.some(({ rule }) => rule === name));
  // The cluster's mode counts also for a rule that the config no longer has.
  const writable = apply && [{}, ...configs].every((config) => mayWrite(plane, config));
  const api = new Api(plane, { writable });
  const newest = attempts[0].load();
  const [holder, release] = [refOf(newest.before), releaseOf(newest)];
  try {
    // The record has the shape of its own version, which may no longer be the preferred one.
    const resource = { ...(await api.require(holder)), version: newest.before.apiVersion.replace(/.*\//, '') };
    const undone = await undo({ api, resource, devices, newest, history: () => loaded(attempts) }, configs);
    return undone.map((one) => ({ release, ...one, holder: one.uid ? { ...holder, uid: one.uid } : holder }));
  } catch (error) {
    return [{ holder, release, code: 'not-put-back', reason: messageOf(error) }];
  }
}

function* loaded(attempts: readonly StoredAttempt[]): Generator<JournalRecord> {
  for (const { load } of attempts) yield load();
}

async function checked(result: UndoneRecord): Promise<UndoneRecord> {
  try {
    const reason = await result.whatFailed?.();
    return reason ? { ...result, code: 'not-put-back', reason } : result;
  } catch (error) {
    return {
      ...result,
      code: 'unverified',
      reason: `it was put back, but reading it again failed: ${messageOf(error)}`,
    };
  }
}

function shortfalls(cluster: string, results: readonly UndoneRecord[]): Remark[] {
  const lacking = results.filter(({ code, lacks }) => code === 'restored' && lacks);
  return Array.from(
    groupBy(lacking, ({ lacks = '' }) => lacks),
    ([lacks, { length }]) => ({ cluster, message: `for ${plural(length, 'restored record')}, ${lacks}` }),
  );
}

/** One for each release that was undone. */
async function receiptsOf(
  runtime: Runtime,
  plane: ControlPlane,
  written: readonly UndoneRecord[],
  { runId, actor }: PlaneOptions,
): Promise<Receipt[]> {
  if (written.length === 0) return [];
  const cluster = plane.name;
  // An identity that may restore need not be allowed to read the id.
  const clusterId = await clusterIdOf(new Api(plane, { writable: false })).catch(() => undefined);
  const time = new Date(runtime.clock.now()).toISOString();
  const byRelease = groupBy(written, ({ release, code }) => `${release.id} ${code}`);
  return Array.from(byRelease.values(), (same): Receipt => {
    const [{ release, code, reason, holder }] = same;
    const owners = same.flatMap(({ owners = [] }) => owners);
    return {
      ...{ version: 1, id: release.id, runId, time, cluster, clusterId, rule: release.rule },
      ...{ action: 'restore', written: 'yes', outcome: outcomeOf(code), reason, holder, owners },
      ...{ records: same.length, trigger: 'restore', actor },
    };
  });
}
