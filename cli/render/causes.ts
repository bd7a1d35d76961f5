import type { ObjectRef } from '../../shared/cluster/names.js';
import { groupBy } from '../../shared/group-by.js';
import type { Account, Cause, Problem, ScanReport } from '../../shared/report/problem.js';
import { type ProblemSeverity, SEVERITIES } from '../../shared/report/severity.js';
import { blockedName } from '../../shared/scan/problems.js';

/** All that has one cause in one cluster. The words are those of its first object. */
export interface CauseGroup extends Account {
  readonly cluster: string;
  /** That of its gravest problem. What is no problem in itself is listed only because it blocks one. */
  readonly severity: ProblemSeverity;
  readonly objects: readonly ObjectRef[];
  /** May be more than `objects` holds. */
  readonly count: number;
  /** Empty for a cause that is no problem in itself. */
  readonly problems: readonly Problem[];
  readonly blocks: readonly string[];
  readonly causes: readonly Cause[];
}

export interface Grouped {
  /** In the order in which to deal with them. */
  readonly causes: readonly CauseGroup[];
  /** Stuck Namespaces are effects and not causes. Those that wait for the same things are one group, placed by its first cause. */
  readonly namespaces: readonly CauseGroup[];
  readonly manyClusters: boolean;
  /** A cause's place in `causes`, from 1. */
  readonly numberOf: (cluster: string, cause: string) => number;
}

export function groupProblems({ problems, scanned }: ScanReport): Grouped {
  const groups = groupByCause(problems);
  const isNamespace = (group: CauseGroup): boolean => group.problems[0]?.type === 'stuck-namespace';
  const causes = groups.filter((group) => !isNamespace(group));
  const numbers = new Map(causes.map(({ cluster, cause }, at) => [`${cluster} ${cause}`, at + 1]));
  const numberOf: Grouped['numberOf'] = (cluster, cause) => numbers.get(`${cluster} ${cause}`) ?? 0;
  const rootOf = (group: CauseGroup): number =>
    deepestFirst(group.causes).reduce((least, { cause }) => Math.min(least, numberOf(group.cluster, cause)), Infinity);
  const namespaces = groups.filter(isNamespace);
  return {
    causes,
    namespaces: namespaces.sort((a, b) => rootOf(a) - rootOf(b)),
    manyClusters: scanned.clusters.length > 1,
    numberOf,
  };
}

/** The problems by cause, in their order. What they wait for that is no problem in itself gets a group before theirs. */
function groupByCause(problems: readonly Problem[]): CauseGroup[] {
  return [...groupBy(problems, ({ cluster }) => cluster)].flatMap(([cluster, local]) => {
    const byCause = groupBy(local, ({ cause }) => cause);
    const mentions = groupBy(
      local.flatMap((problem) => deepestFirst(problem.causes).map((cause) => ({ cause, by: problem.object }))),
      ({ cause }) => cause.cause,
    );
    const groups = new Map<string, CauseGroup>();
    for (const [headline, same] of byCause) {
      const causes = mergeCauses(same.flatMap((problem) => problem.causes ?? []));
      for (const { cause } of deepestFirst(causes)) {
        if (byCause.has(cause) || groups.has(cause)) continue;
        const all = mentions.get(cause) ?? [];
        const blocks = [...new Set(all.map(({ by }) => blockedName(by)))];
        for (const merged of mergeCauses(all.map((mention) => mention.cause)))
          groups.set(cause, {
            ...merged,
            cluster,
            severity: 'critical',
            problems: [],
            blocks,
            causes: merged.causes ?? [],
          });
      }
      const objects = distinct(same.map(({ object }) => object));
      const blocks = [...new Set(same.flatMap((problem) => problem.blocks))];
      const gravest = SEVERITIES.find((level) => same.some((problem) => problem.severity === level)) ?? 'info';
      const severity = mentions.has(headline) ? 'critical' : gravest;
      groups.set(headline, { ...same[0], severity, objects, count: objects.length, problems: same, blocks, causes });
    }
    // What blocks is critical, so this leaves each cause before its effects.
    return [...groups.values()].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  });
}

/** The causes of several objects, as one tree. One that they have in common is counted once. */
function mergeCauses(causes: readonly Cause[]): Cause[] {
  return Array.from(groupBy(causes, ({ cause }) => cause).values(), (same) => {
    const different = [...new Map(same.map((cause) => [cause.objects.map(blockedName).join(), cause])).values()];
    const objects = distinct(different.flatMap((cause) => cause.objects));
    const unnamed = different.reduce((sum, cause) => sum + cause.count - cause.objects.length, 0);
    const deeper = mergeCauses(different.flatMap((cause) => cause.causes ?? []));
    return { ...same[0], objects, count: objects.length + unnamed, causes: deeper };
  });
}

function deepestFirst(causes: readonly Cause[] = []): Cause[] {
  return causes.flatMap((cause) => [...deepestFirst(cause.causes), cause]);
}

function distinct(objects: readonly ObjectRef[]): ObjectRef[] {
  return [...new Map(objects.map((object) => [blockedName(object), object])).values()];
}
