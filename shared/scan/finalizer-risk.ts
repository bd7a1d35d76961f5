import type { GroupKind } from '../cluster/names.js';
import { knownFinalizer } from '../rules/dangers/finalizers.js';
import { holdsData } from '../rules/dangers/kinds.js';

export interface FinalizerRisk {
  readonly risk: string;
  readonly fix: string;
  /** Whether a rule that strips it may be suggested. */
  readonly strippable: boolean;
}

/** What the catalogue says about stripping this finalizer from an object of this kind. */
export function riskOf(finalizer: string, kind: GroupKind): FinalizerRisk {
  const known = knownFinalizer(finalizer);
  const mend = `Get ${known?.controller ?? 'its controller'} running, or read in its log why it can't finish.`;
  const risk = known
    ? `It guards ${known.guards}. Stripping it ${known.stripping}.`
    : 'This finalizer is unknown. Stripping it skips whatever its controller cleans up, here or in a cloud.';

  if (known?.stake === 'data' || known?.stake === 'dependents') {
    return { risk, fix: `${known.fix ?? mend} Do not strip the finalizer.`, strippable: false };
  }
  if (holdsData(kind)) {
    return { risk: `${risk} On a ${kind.kind}, it may well guard data.`, fix: mend, strippable: false };
  }
  // Kubernetes protects what is in use with finalizers of its own, and adds new ones with each release.
  if (!known && /^([^/]+\.)?(kubernetes|k8s)\.io\//.test(finalizer)) {
    return { risk: `${risk} Its name is reserved for Kubernetes.`, fix: mend, strippable: false };
  }
  const cleanUp = known?.stake === 'bookkeeping' ? '' : 'clean up by hand and ';
  return {
    risk,
    fix: `${mend} If it is gone for good, ${cleanUp}remove this one finalizer.`,
    // A custom resource may carry any text as a finalizer, and a rule would read a star as a pattern.
    strippable: /^[\w./-]+$/.test(finalizer),
  };
}
