import { coversKind, formatKind, NAMESPACE, sameKind } from '../shared/cluster/names.js';
import { checkNoneMissed, selectPlanes } from '../shared/reconcile/work.js';
import { hasVerdict } from '../shared/report/coverage.js';
import type { ScanReport } from '../shared/report/problem.js';
import { examine } from '../shared/scan/examine.js';
import { joinScans, termsOf } from '../shared/scan/scan.js';
import { findTarget, type TypedName } from '../shared/scan/target.js';
import { withStatusLine } from './render/progress.js';
import { describeProgress, printHeld } from './render/scan.js';
import { paint, print } from './render/terminal.js';
import type { Session } from './session.js';

/** What `explain` has to say of a Namespace, or of any object that is terminating. */
export interface HeldExplanation {
  readonly report: ScanReport;
  readonly ok: boolean;
  /** A rule about its kind has checks of its own to explain. */
  readonly hasRule: boolean;
  print(): void;
}

const MEANS_NAMESPACE = /^(ns|namespaces?)(\.(core)?)?$/i;

/** Undefined for any other object, and whoever explains those says why one can't be found. */
export async function explainHeld(
  { runtime, scope, signal }: Session,
  typed: TypedName,
): Promise<HeldExplanation | undefined> {
  const { config } = runtime;
  const isNamespace =
    MEANS_NAMESPACE.test(typed.kind) && !config.rules.some(({ holder }) => sameKind(holder, NAMESPACE));
  const { planes, errors } = await selectPlanes(runtime, scope, signal);
  const searches = planes.map(async (plane) => {
    const search = findTarget(plane, typed, scope.namespace, signal);
    const target = await (isNamespace ? search : search.catch(() => undefined));
    return target ? { plane, ...target } : [];
  });
  const found = (await Promise.all(searches)).flat();
  const held = found.filter(({ isTerminating }) => isTerminating);
  const [first] = held;
  if (!first) {
    if (!isNamespace) return undefined;
    checkNoneMissed(errors);
    if (found.length === 0) throw new Error(`there is no namespace ${typed.name}`);
    const line = `Namespace ${typed.name} is not being deleted, so nothing holds it.`;
    return { report: joinScans([]), ok: true, hasRule: false, print: () => print([paint(line)]) };
  }

  const terms = termsOf(config, { signal });
  const parts = await withStatusLine(describeProgress, (onProgress) =>
    Promise.all(
      held.map(({ plane, namespace, object }) =>
        examine(runtime, plane, { ...terms, namespace, target: object, stuckFor: 0, onProgress }),
      ),
    ),
  );
  const report = joinScans(
    parts.map((part) => part.report),
    errors,
  );
  const { object } = first;
  const words = [`${formatKind(object).toLowerCase()}/${object.name}`];
  const view = { ...terms, namespace: object.namespace, planes: held.map(({ plane }) => plane), words };
  const hasRule = config.rules.some(({ holder }) => coversKind(holder, object));
  return { report, ok: hasVerdict(report), hasRule, print: () => printHeld(report, object, view) };
}
