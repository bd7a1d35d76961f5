import { Api } from '../shared/cluster/api.js';
import { targetOf } from '../shared/cluster/commands.js';
import { coversKind, NAMESPACE, sameKind } from '../shared/cluster/names.js';
import type { ControlPlane } from '../shared/cluster/plane.js';
import { ConfigError } from '../shared/errors.js';
import { systemOf } from '../shared/quota/systems/index.js';
import { checkNoneMissed, selectPlanes } from '../shared/reconcile/scope/fleet-loop.js';
import { hasVerdict } from '../shared/report/coverage.js';
import type { ScanReport } from '../shared/report/problem.js';
import { remarkOn } from '../shared/report/report.js';
import { selectRules } from '../shared/rules/registry.js';
import { examine } from '../shared/scan/examine.js';
import { joinScans, termsOf } from '../shared/scan/scan.js';
import { findTarget, type TypedName } from '../shared/scan/target.js';
import { isAbout } from '../shared/tools/explain.js';
import { findKind } from '../shared/tools/find-kind.js';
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

/** Undefined for any other object. */
export async function explainHeld(session: Session, typed: TypedName): Promise<HeldExplanation | undefined> {
  const { runtime, scope, signal } = session;
  const { config } = runtime;
  const isNamespace =
    MEANS_NAMESPACE.test(typed.kind) && !config.rules.some(({ holder }) => sameKind(holder, NAMESPACE));
  const { planes, errors } = await selectPlanes(runtime, scope, signal);
  const failures: { plane: ControlPlane; error: unknown }[] = [];
  const searches = planes.map(async (plane) => {
    const target = await findTarget(plane, typed, scope.namespace, signal).catch(
      (error: unknown) => void failures.push({ plane, error }),
    );
    return target ? { plane, ...target } : [];
  });
  const found = (await Promise.all(searches)).flat();
  const held = found.filter(({ isTerminating }) => isTerminating);
  const [first] = held;
  if (!first) {
    const [failure] = failures;
    if (failure && (isNamespace || (await isOnlyExplainedHere(session, failure.plane, typed)))) throw failure.error;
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
  // A control plane that doesn't serve the kind has no such object, and so leaves no gap.
  const gaps = failures.filter(({ error }) => !(error instanceof ConfigError));
  const report = joinScans(
    parts.map((part) => part.report),
    [...errors, ...gaps.map(({ plane, error }) => remarkOn({ cluster: plane.name }, error))],
  );
  const { object } = first;
  const words = [targetOf(object)];
  const view = { ...terms, namespace: object.namespace, planes: held.map(({ plane }) => plane), words };
  const hasRule = selectRules(runtime.rules, scope.rules).some((rule) => coversKind(rule.config.holder, object));
  return { report, ok: hasVerdict(report), hasRule, print: () => printHeld(report, object, view) };
}

/** Whoever explains a rule's holders or a quota looks for the object anew, and says why it can't be found. */
async function isOnlyExplainedHere(
  { runtime, scope, signal }: Session,
  plane: ControlPlane,
  typed: TypedName,
): Promise<boolean> {
  const kind = await findKind(new Api(plane, { writable: false, signal }), typed.kind).catch(() => undefined);
  return (
    kind !== undefined &&
    !systemOf(kind) &&
    !selectRules(runtime.rules, scope.rules).some((rule) => isAbout(rule, kind))
  );
}
