import type { GroupKind } from '../cluster/names.js';
import { knownFinalizer } from '../rules/dangers/finalizers.js';
import { holdsData } from '../rules/dangers/kinds.js';

export interface FinalizerRisk {
  readonly risk: string;
  readonly fix: string;
  /** Whether a rule that strips it may be suggested. */
  readonly strippable: boolean;
}

// Kubernetes protects what is in use with finalizers of its own, and adds new ones with each release.
const RESERVED = /^([^/]+\.)?(kubernetes|k8s)\.io(\/|$)/;
// Other projects name such finalizers after Kubernetes' own.
const PROTECTING = /in-?use|protect/i;

/** What the catalogue says about stripping this finalizer from an object of this kind. */
export function riskOf(finalizer: string, kind: GroupKind): FinalizerRisk {
  const known = knownFinalizer(finalizer, kind);
  const mend = `Get ${known?.controller ?? 'its controller'} running, or read in its log why it can't finish.`;
  const risk = known
    ? `It guards ${known.guards}. Stripping it ${known.stripping}.`
    : 'This finalizer is unknown. Stripping it skips whatever its controller cleans up, here or in a cloud.';
  const never = (why: string): FinalizerRisk => ({ risk: `${risk} ${why}`, fix: mend, strippable: false });

  if (known?.stake === 'data' || known?.stake === 'dependents')
    return { risk, fix: `${known.fix ?? mend} Do not strip the finalizer.`, strippable: false };
  if (holdsData(kind)) return never(`On a ${kind.kind}, it may well guard data.`);
  if (!known && RESERVED.test(finalizer)) return never('Its name is reserved for Kubernetes.');
  if (!known && PROTECTING.test(finalizer)) return never('By its name, it guards something that is in use.');
  const cleanUp = known?.stake === 'bookkeeping' ? '' : 'clean up by hand and ';
  return {
    risk,
    fix: `If ${known?.controller ?? 'its controller'} is gone for good, ${cleanUp}remove this one finalizer. Otherwise get it running.`,
    // A custom resource may carry any text as a finalizer, and a rule would read a star as a pattern.
    strippable: /^[\w./-]+$/.test(finalizer),
  };
}
