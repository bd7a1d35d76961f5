import { isGlob, matchesGlob } from '../../format/glob.js';
import { guardingFinalizer } from '../dangers/finalizers.js';
import type { FinalizerConfig } from './schema.js';

/** These guard data or steer the garbage collector, so a rule must write one out to remove it. */
const KUBERNETES_OWN = /^(?:orphan|foregroundDeletion|kubernetes|(?:[^/]*\.)?(?:kubernetes|k8s)\.io(?:\/.*)?)$/s;

/** The names and patterns that a rule gives. */
export function patternsOf({ finalizer }: Pick<FinalizerConfig, 'finalizer'>): string[] {
  return [finalizer].flat();
}

export function matchesFinalizer(pattern: string, name: string): boolean {
  return isGlob(pattern) ? !KUBERNETES_OWN.test(name) && matchesGlob(pattern, name) : pattern === name;
}

/** The loader refuses the guards that it can foresee, and a pattern may still meet one. */
export function removes(config: Pick<FinalizerConfig, 'holder' | 'finalizer' | 'dangerous'>, name: string): boolean {
  return (
    patternsOf(config).some((pattern) => matchesFinalizer(pattern, name)) &&
    (config.dangerous || !guardingFinalizer(name, config.holder))
  );
}
