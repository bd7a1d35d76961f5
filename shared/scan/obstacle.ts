import { type ObjectRef, qualifiedName } from '../cluster/names.js';
import { groupBy } from '../group-by.js';
import type { Account, Cause, Particulars, Problem } from '../report/problem.js';
import type { ProblemSeverity } from '../report/severity.js';
import { digest } from '../digest.js';
import type { Cure } from './cure.js';
import { FEW } from './wording.js';

/** A node in the graph of what waits for what. The problems of a report, their order and their causes follow from it. */
export interface Obstacle extends Account {
  readonly object: ObjectRef;
  /** Absent from one that matters only because something waits for it, such as a pod that its node never stopped. */
  readonly problem?: Particulars | undefined;
  /** When the condition began, on the server's clock. */
  readonly since?: number;
  /** Default: `warning`. Whatever blocks another object is `critical`. */
  readonly severity?: ProblemSeverity | undefined;
  readonly cure?: Cure | undefined;
  readonly curable?: boolean;
  readonly waitsFor: Obstacle[];
}

/** The obstacles that are problems, in the order in which to deal with them. */
export function problemsOf(cluster: string, obstacles: readonly Obstacle[]): Problem[] {
  const blocks = blockedBy(obstacles);
  const depthOf = depths(obstacles);
  const groups = Array.from(
    groupBy(obstacles, ({ cause }) => cause),
    ([cause, members]) => ({
      cause,
      members: members.sort(byObject),
      isChained: members.some((member) => blocks.has(member) || member.waitsFor.length > 0),
      blocked: new Set(members.flatMap((member) => [...(blocks.get(member) ?? [])])).size,
    }),
  ).sort(
    (a, b) =>
      Number(b.isChained) - Number(a.isChained) ||
      depthOf(a.cause) - depthOf(b.cause) ||
      b.blocked - a.blocked ||
      b.members.length - a.members.length ||
      a.cause.localeCompare(b.cause, 'en'),
  );

  return groups
    .flatMap(({ members }) => members)
    .flatMap((obstacle) => {
      const { problem, object, curable = false, waitsFor } = obstacle;
      if (!problem) return [];
      const blocked = [...(blocks.get(obstacle) ?? [])].sort();
      const causes = causesOf(waitsFor, [obstacle.cause]);
      const id = digest([cluster, problem.type, object.uid, obstacle.cause]);
      const severity = blocked.length > 0 ? 'critical' : (obstacle.severity ?? 'warning');
      const since = new Date(obstacle.since ?? 0).toISOString().replace('.000', '');
      return {
        id,
        ...problem,
        severity,
        since,
        cluster,
        object,
        ...accountOf(obstacle),
        blocks: blocked,
        curable,
        ...causes,
      };
    });
}

/** As it is written in a problem's `blocks`. */
export function blockedName(object: ObjectRef): string {
  return `${object.kind}/${qualifiedName(object)}`;
}

/** These obstacles, and all that they wait for. */
export function reachedFrom(obstacles: readonly Obstacle[]): Set<Obstacle> {
  // A Set visits what is added on the way, and each member once, which also ends a cycle of owners.
  const reached = new Set(obstacles);
  for (const { waitsFor } of reached) for (const next of waitsFor) reached.add(next);
  return reached;
}

function blockedBy(obstacles: readonly Obstacle[]): Map<Obstacle, Set<string>> {
  const blocks = new Map<Obstacle, Set<string>>();
  for (const waiting of obstacles) {
    const name = blockedName(waiting.object);
    for (const obstacle of reachedFrom(waiting.waitsFor)) {
      blocks.set(obstacle, (blocks.get(obstacle) ?? new Set<string>()).add(name));
    }
  }
  return blocks;
}

/** For each cause, the length of the longest chain of causes that it waits for. */
function depths(obstacles: readonly Obstacle[]): (cause: string) => number {
  const members = groupBy(obstacles, ({ cause }) => cause);
  const known = new Map<string, number>();
  return function depthOf(cause: string): number {
    let depth = known.get(cause);
    if (depth !== undefined) return depth;
    known.set(cause, (depth = 0));
    for (const { waitsFor } of members.get(cause) ?? []) {
      for (const other of waitsFor) depth = Math.max(depth, depthOf(other.cause) + 1);
    }
    known.set(cause, depth);
    return depth;
  };
}

/** A cause that recurs, as foreground deletion does down a line of owners, is shown once, with what it ends in. */
function causesOf(obstacles: readonly Obstacle[], above: readonly string[]): { causes?: Cause[] } {
  const reached = new Set(obstacles);
  for (const { cause, waitsFor } of reached) if (above.includes(cause)) for (const next of waitsFor) reached.add(next);
  const fresh = [...reached].filter(({ cause }) => !above.includes(cause));
  const causes = Array.from(groupBy(fresh.sort(byObject), ({ cause }) => cause).values(), (same): Cause => {
    const objects = [...new Map(same.map(({ object }) => [blockedName(object), object])).values()];
    const deeper = same.flatMap(({ waitsFor }) => waitsFor);
    return {
      ...accountOf(same[0]),
      count: objects.length,
      objects: objects.slice(0, FEW),
      ...causesOf(deeper, [...above, same[0].cause]),
    };
  });
  return causes.length ? { causes } : {};
}

function accountOf({ cause, reason, risk, fix, command }: Account): Account {
  return { cause, reason, risk, fix, ...(command !== undefined && { command }) };
}

const names = new Intl.Collator('en', { numeric: true });

function byObject(a: Obstacle, b: Obstacle): number {
  return names.compare(blockedName(a.object), blockedName(b.object));
}
