import { NAMESPACE, sameKind } from '../cluster/names.js';
import type { Config } from '../config/schema.js';
import type { ScanReport } from '../report/problem.js';
import { type ScanOptions, scan } from './scan.js';

/** The Namespace's own problem and those that block it, however briefly it has been terminating. */
export async function explainNamespace(
  config: Config,
  name: string,
  options: Pick<ScanOptions, 'cluster' | 'signal' | 'onProgress'>,
): Promise<ScanReport> {
  const report = await scan(config, { ...options, namespace: name, stuckFor: 0 });
  const problems = report.problems.filter(
    ({ type, blocks }) => type === 'stuck-namespace' || blocks.includes(`Namespace/${name}`),
  );
  return { ...report, problems };
}

/** Whether this is one of the ways to say Namespace to kubectl. */
export function meansNamespace(typed: string): boolean {
  return /^(ns|namespaces?)(\.(core)?)?$/i.test(typed);
}

/** A rule about Namespaces has checks of its own to explain. */
export function hasNamespaceRule({ rules }: Config): boolean {
  return rules.some(({ holder }) => sameKind(holder, NAMESPACE));
}
