import { NAMESPACE, sameKind } from '../cluster/names.js';
import type { Config } from '../config/schema.js';
import { findNamespaceChain } from './find.js';
import type { ScanReport } from '../report/problem.js';
import { type ScanOptions, scanWith } from './scan.js';

/** The Namespace's own problem and those that block it, however briefly it has been terminating. */
export function explainNamespace(
  config: Config,
  name: string,
  options: Pick<ScanOptions, 'cluster' | 'signal' | 'onProgress'>,
): Promise<ScanReport> {
  return scanWith(findNamespaceChain, config, { ...options, namespace: name, stuckFor: 0 });
}

/** Whether this is one of the ways to say Namespace to kubectl. */
export function meansNamespace(typed: string): boolean {
  return /^(ns|namespaces?)(\.(core)?)?$/i.test(typed);
}

/** A rule about Namespaces has checks of its own to explain. */
export function hasNamespaceRule({ rules }: Config): boolean {
  return rules.some(({ holder }) => sameKind(holder, NAMESPACE));
}
