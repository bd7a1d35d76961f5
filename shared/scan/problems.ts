import { coversKind, type ObjectRef, qualifiedName } from '../cluster/names.js';
import { digest } from '../digest.js';
import { groupBy } from '../group-by.js';
import type { Account, Cause, Problem, ScanReport } from '../report/problem.js';
import { type ProblemSeverity, SEVERITIES } from '../report/severity.js';
import { KEEP } from '../rules/checks.js';
import type { Cure } from './cures/cure.js';
import { type Diagnosed, type Obstacle, reachedFrom } from './obstacle.js';
import type { Scene } from './scene.js';
import { reasonToIgnore } from './triage.js';
import { FEW, formatAge } from './wording.js';

/** A problem that a rule would cure. */
export interface Curable {
  readonly problem: Problem;
  readonly cure: Cure;
  /** The server refuses the cure's write until another cure has been carried out. */
  readonly isRefused: boolean;
}

export interface Verdicts extends Pick<ScanReport, 'problems' | 'younger' | 'ignored'> {
  readonly curable: readonly Curable[];
}

/** The obstacles that are problems and have lasted, in the order in which to deal with them. */
export function verdictsOn(scene: Scene, obstacles: readonly Obstacle[]): Verdicts {
  const { inventory, reader, runtime } = scene;
  const cluster = reader.api.plane.name;
  const [younger, ignored] = [[], []] as [Verdicts['younger'][number][], Verdicts['ignored'][number][]];
  const ids = new Map<Obstacle, string>();
  const hidden = new Set<Obstacle>();
  for (const obstacle of obstacles) {
    if (!obstacle.problem) continue;
    const { object, detail, problem, since } = obstacle;
    const id = digest([cluster, problem.type, object.uid ?? blockedName(object), detail]);
    const counted = { id, type: problem.type, cluster };
    const reason = inventory.withUid(object.uid)?.isKept
      ? `annotated ${KEEP}`
      : reasonToIgnore({ ...counted, object }, runtime.config.scan.ignore, inventory.now);
    if (reason !== undefined) {
      ignored.push({ ...counted, reason });
      hidden.add(obstacle);
    } else if (obstacle.isOverdue || scene.hasLasted(since)) ids.set(obstacle, id);
    else younger.push(counted);
  }

  const blocks = blockedBy(obstacles.filter((obstacle) => !hidden.has(obstacle)));
  const dryRuns = runtime.config.rules.filter(({ mode }) => mode === 'dry-run');
  const severityOf = (obstacle: Obstacle): ProblemSeverity =>
    blocks.has(obstacle) ? 'critical' : (obstacle.problem && obstacle.severity) || 'warning';
  const cureOf = (obstacle: Obstacle): Cure | undefined =>
    // A sweep never touches a cluster-scoped object whose name begins with system:.
    obstacle.problem &&
    ids.has(obstacle) &&
    !qualifiedName(obstacle.object).startsWith('system:') &&
    // Nothing overrides a written dry run of a rule on that kind.
    !dryRuns.some(({ holder }) => coversKind(holder, obstacle.object)) &&
    obstacle.waitsFor.every((other) => !other.refuses || cureOf(other))
      ? obstacle.cure
      : undefined;

  const problems: Problem[] = [];
  const curable: Curable[] = [];
  for (const obstacle of inOrder(obstacles, blocks, severityOf)) {
    const id = ids.get(obstacle);
    if (!obstacle.problem || id === undefined) continue;
    const { object, operator, atStake, waitsFor } = obstacle;
    const cure = cureOf(obstacle);
    const problem: Problem = {
      id,
      ...obstacle.problem,
      severity: severityOf(obstacle),
      since: new Date(obstacle.since).toISOString().replace('.000', ''),
      cluster,
      object,
      ...(operator && { operator }),
      ...(atStake && { atStake }),
      ...accountOf(scene, obstacle),
      blocks: [...(blocks.get(obstacle) ?? [])].sort(),
      curable: cure !== undefined,
      ...causesOf(scene, waitsFor, [obstacle.cause], hidden),
    };
    problems.push(problem);
    if (cure) curable.push({ problem, cure, isRefused: waitsFor.some(({ refuses }) => refuses) });
  }
  return { problems, younger, ignored, curable };
}

/** As it is written in a problem's `blocks`. */
export function blockedName(object: ObjectRef): string {
  return `${object.kind}/${qualifiedName(object)}`;
}

function blockedBy(obstacles: readonly Obstacle[]): Map<Obstacle, Set<string>> {
  const blocks = new Map<Obstacle, Set<string>>();
  for (const { object, waitsFor } of obstacles) {
    for (const obstacle of waitsFor.length ? reachedFrom(waitsFor) : []) {
      blocks.set(obstacle, (blocks.get(obstacle) ?? new Set<string>()).add(blockedName(object)));
    }
  }
  return blocks;
}

/** By cause: the most severe first, and each before those that wait for it. Else the order is that of the checks. */
function inOrder(
  obstacles: readonly Obstacle[],
  blocks: ReadonlyMap<Obstacle, ReadonlySet<string>>,
  severityOf: (obstacle: Obstacle) => ProblemSeverity,
): Obstacle[] {
  const byCause = groupBy(obstacles, ({ cause }) => cause);
  const depths = new Map<string, number>();
  const depthOf = (cause: string): number => {
    let depth = depths.get(cause);
    if (depth !== undefined) return depth;
    // Set first, as owners can wait for each other in a circle.
    depths.set(cause, (depth = 0));
    for (const { waitsFor } of byCause.get(cause) ?? [])
      for (const other of waitsFor) depth = Math.max(depth, depthOf(other.cause) + 1);
    depths.set(cause, depth);
    return depth;
  };
  const groups = Array.from(byCause, ([cause, members]) => ({
    members: members.sort(byObject),
    rank: SEVERITIES.findIndex((severity) => members.some((member) => severityOf(member) === severity)),
    depth: depthOf(cause),
    blocked: new Set(members.flatMap((member) => [...(blocks.get(member) ?? [])])).size,
  }));
  return groups
    .sort(
      (a, b) => a.rank - b.rank || a.depth - b.depth || b.blocked - a.blocked || b.members.length - a.members.length,
    )
    .flatMap(({ members }) => members);
}

/** A cause that recurs, as foreground deletion does down a line of owners, is shown once, with what it ends in. */
function causesOf(
  scene: Scene,
  obstacles: readonly Obstacle[],
  above: readonly string[],
  hidden: ReadonlySet<Obstacle>,
): { causes?: Cause[] } {
  const reached = new Set(obstacles);
  for (const { cause, waitsFor } of reached) if (above.includes(cause)) for (const next of waitsFor) reached.add(next);
  const fresh = [...reached].filter((obstacle) => !above.includes(obstacle.cause) && !hidden.has(obstacle));
  const causes = Array.from(groupBy(fresh.sort(byObject), ({ cause }) => cause).values(), (same): Cause => {
    const objects = [...new Map(same.map(({ object }) => [blockedName(object), object])).values()];
    const deeper = same.flatMap(({ waitsFor }) => waitsFor);
    return {
      ...accountOf(scene, same[0]),
      count: objects.length,
      objects: objects.slice(0, FEW),
      ...causesOf(scene, deeper, [...above, same[0].cause], hidden),
    };
  });
  return causes.length ? { causes } : {};
}

function accountOf(scene: Scene, obstacle: Obstacle): Account {
  const { cause, reason, risk, fix, command } = obstacle;
  if (obstacle.problem && !obstacle.isOverdue && !scene.hasLasted(obstacle.since))
    return { cause, reason, risk, fix: tooEarly(scene, obstacle) };
  return { cause, reason, risk, fix, ...(command !== undefined && { command }) };
}

function tooEarly({ inventory, reader }: Scene, { since }: Diagnosed): string {
  const left = Math.max(1000, since + reader.terms.stuckFor - inventory.now);
  return `This is recent, and may yet pass. Scan again in ${formatAge(left)}, or with a shorter --stuck-for.`;
}

const names = new Intl.Collator('en', { numeric: true });

function byObject(a: Obstacle, b: Obstacle): number {
  return names.compare(blockedName(a.object), blockedName(b.object));
}
