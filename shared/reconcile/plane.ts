import { reconcileInOrder } from './release-first/order.js';
import type { Run } from './request.js';
import { nothingFound, type Result, resultOf } from './result.js';
import { resolveScope } from './scope/hints.js';
import type { Work } from './scope/work.js';
import { locally } from './task.js';
import { takeTurn } from './turn.js';

/** Gives each rule its turn in one control plane: side by side, so that they share their wait for `confirmAfter`. */
export async function reconcilePlane(run: Run, given: Work): Promise<Result> {
  const { plane, rules } = given;
  const found = nothingFound();
  const scope = await locally({ run, found, place: { cluster: plane.name } }, () =>
    resolveScope(plane, given.scope, rules, found, run.signal),
  );
  if (!scope) return resultOf([found], run.signal);

  const work = { ...given, scope };
  const results = rules.some(({ releaseFirst }) => releaseFirst)
    ? reconcileInOrder(run, work)
    : Promise.all(rules.map((rule) => takeTurn(run, work, rule)));
  return resultOf([found, ...(await results)], run.signal);
}
