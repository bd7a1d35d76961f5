import type { Api } from '../../cluster/api.js';
import { hasCode } from '../../cluster/fault.js';
import { clusterIdOf } from '../../cluster/identity.js';
import { homeOf, type ObjectRef } from '../../cluster/names.js';
import { groupBy } from '../../group-by.js';
import type { Problem } from '../../report/problem.js';
import type { Curable } from '../problems.js';
import type { Cure } from './cure.js';

/** One rule, and the problems that it would cure. */
export interface Suggestion extends Pick<Cure, 'name' | 'action'> {
  /** As it is written in a config, but for its name and its mode. It can touch nothing but `objects`. */
  readonly rule: Cure['rule'];
  readonly problems: readonly [Problem, ...Problem[]];
  readonly objects: readonly ObjectRef[];
  /** The server refuses its writes until an earlier suggestion has been carried out. */
  readonly isRefused: boolean;
}

/** The narrowest rules that would cure these problems, in their order. `clusterId` is undefined if it can't be read. */
export function suggestRules(curable: readonly Curable[], clusterId: string | undefined): Suggestion[] {
  const keyOf = (cure: Cure, object: ObjectRef): string =>
    JSON.stringify([cure.name, cure.rule, object.group, object.kind]);
  const ofObject = groupBy(
    curable.filter(({ cure }) => cure.ofAll),
    ({ problem }) => problem.object.uid,
  );
  const widened = curable.map((each) => {
    const { ofAll } = each.cure;
    return ofAll && ofAll.count === ofObject.get(each.problem.object.uid)?.length
      ? { ...each, cure: ofAll.cure }
      : each;
  });

  return Array.from(groupBy(widened, ({ cure, problem }) => keyOf(cure, problem.object)).values(), (same) => {
    const [{ cure, problem: first }, ...rest] = same;
    const objects = [...new Map(same.map(({ problem: { object } }) => [object.uid, object])).values()];
    const findings = [...new Set(same.flatMap((each) => each.cure.finding ?? []))];
    // Naming a namespace also lets the rule work in kube-system, and with a Role alone.
    const include = [...new Set(objects.flatMap((object) => homeOf(object) ?? []))];
    const rule = {
      ...cure.rule,
      ...(include.length > 0 && { namespaces: { include } }),
      brake: { count: same.length },
      pinned: {
        ...(clusterId && { cluster: clusterId }),
        uids: objects.map(({ uid }) => uid),
        ...(findings.length > 0 && { findings }),
      },
    };
    const { name, action } = cure;
    const problems = [first, ...rest.map(({ problem }) => problem)] as const;
    return { name, action, rule, problems, objects, isRefused: same.some(({ isRefused }) => isRefused) };
  });
}

/** A name that a rule may have, and that none of `taken` has. A preset's rule keeps its own, which its findings' ids depend on. */
export function ruleNameFor({ name, rule }: Suggestion, taken: ReadonlySet<string> = new Set()): string {
  const stem =
    'preset' in rule
      ? name
      : name
          .toLowerCase()
          .replace(/[^\w.-]/g, '-')
          .slice(0, 58);
  let free = stem;
  for (let number = 2; taken.has(free); number++) free = `${stem.slice(0, 58)}-${number}`;
  return free;
}

/** An identity that may not read kube-system can still hand the suggestions on, as the UIDs pin them too. */
export function clusterIdOrNone(api: Api): Promise<string | undefined> {
  return clusterIdOf(api).catch((error: unknown) => {
    if (hasCode(error, 403)) return undefined;
    throw error;
  });
}
