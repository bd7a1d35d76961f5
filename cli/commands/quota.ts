import type { Command } from 'commander';
import { Api } from '../../shared/cluster/api.js';
import { loadKubeconfig } from '../../shared/cluster/kubeconfig.js';
import { formatKind } from '../../shared/cluster/names.js';
import type { Config } from '../../shared/config/schema.js';
import { groupBy } from '../../shared/group-by.js';
import { reportQuotas } from '../../shared/quota/quota.js';
import type { QuotaReport } from '../../shared/quota/report.js';
import { systemOf } from '../../shared/quota/systems/index.js';
import { isAbout } from '../../shared/tools/explain.js';
import { findKind } from '../../shared/tools/find-kind.js';
import { clusterCommand, type Flags, once } from '../flags.js';
import { withProgress } from '../render/progress.js';
import { type QuotaView, renderAdvice, renderQuotas } from '../render/quota.js';
import { printRemarks } from '../render/report.js';
import { paint, print, printJson } from '../render/terminal.js';
import { inSession, type Session } from '../session.js';

export function quotaCommand(): Command {
  return clusterCommand('quota', 'Say what fills each quota, and what would free the most', [])
    .option('-n, --namespace <name>', "the quotas that limit this namespace (default: the context's)", once)
    .option('--all', 'list every owner, and not only the largest')
    .examples([
      ['My quota is full, and I have nothing deployed', 'reclaim quota -n shop'],
      ['Every quota of the cluster, for a script', 'reclaim quota -A -o json'],
    ])
    .action((flags: Flags & { readonly allNamespaces?: true }) =>
      inSession(flags, async ({ runtime, scope: { cluster }, signal }) => {
        const namespace = flags.allNamespaces
          ? undefined
          : (flags.namespace ?? defaultNamespace(runtime.config, cluster));
        const report = await withProgress(() => reportQuotas(runtime, { cluster, namespace, signal }));
        return printQuotas(report, flags, { namespace, all: flags.all });
      }),
    );
}

/** As kubectl chooses it, where one context is meant. */
function defaultNamespace({ clusters }: Config, name: string | undefined): string {
  const { kubeconfig } = clusters.find((cluster) => clusters.length === 1 || cluster.name === name) ?? {};
  return (kubeconfig && loadKubeconfig(kubeconfig).namespace) || 'default';
}

export function printQuotas(report: QuotaReport, { output }: Flags, view: QuotaView): boolean {
  if (output === 'json') printJson(report);
  else {
    const { namespace } = view;
    const none = namespace
      ? `Found no quota that limits namespace ${namespace}${amongReadable(report)}. -A looks in all.`
      : `Found no quota${amongReadable(report)}.`;
    print(
      ...renderQuotas(report, view),
      renderAdvice(report, view),
      report.ok && !report.quotas.length ? [paint(none)] : [],
    );
    printRemarks(report);
  }
  return report.ok;
}

function amongReadable({ warnings }: QuotaReport): string {
  return warnings ? ', among those that you may read' : '';
}

/** The report on one object, and whether a rule has more to say of it. Undefined if the typed kind is no quota's. */
export async function explainQuota(
  { runtime, scope, signal }: Session,
  typed: string,
  name: string,
): Promise<{ report: QuotaReport; hasRule: boolean } | undefined> {
  const { planes } = await runtime.fleet.select(scope.cluster, signal);
  const servers = Array.from(groupBy(planes, ({ discovery }) => discovery).values(), ([plane]) => plane);
  // Whoever explains the other kinds says why a kind can't be found.
  const kinds = servers.map((plane) =>
    findKind(new Api(plane, { writable: false, signal }), typed).catch(() => undefined),
  );
  const kind = (await Promise.all(kinds)).find((found) => found && systemOf(found));
  if (!kind) return undefined;

  const hasRule = runtime.rules.some(
    (rule) => (scope.rules?.includes(rule.config.name) ?? true) && isAbout(rule, kind),
  );
  const { cluster, namespace } = scope;
  const report = await reportQuotas(runtime, { cluster, namespace, only: { ...kind, name }, signal });
  if (hasRule || report.quotas.length || report.errors.length) return { report, hasRule };
  const where = namespace ? ` in namespace ${namespace}` : '';
  const message = `found no ${formatKind(kind)} named ${name}${where}${amongReadable(report)}`;
  return { hasRule, report: { ...report, ok: false, errors: [{ message }] } };
}
