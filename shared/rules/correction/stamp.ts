import { formatRef } from '../../cluster/names.js';
import { type KubeObject, namespaceOf, refOf } from '../../cluster/objects.js';
import { type Operation, remove, setAll } from '../../cluster/patch.js';
import { update } from '../../cluster/update.js';
import { digest } from '../../digest.js';
import { valueAt } from '../../format/path.js';
import { amountsIn } from '../amounts.js';
import { isKept } from '../checks.js';
import { type Failure, failuresOf, type VerifyContext } from '../rule.js';
import type { TotalRecord } from './compare.js';
import type { Total } from '../../report/total.js';

export const LAST_ATTEMPT = 'kube-reclaim/last-attempt';

const STAMP = ['metadata', 'annotations', LAST_ATTEMPT];
/** Which error the stamp is about. An attempt at any other is a first one. */
const LAST_ERROR = ['metadata', 'annotations', 'kube-reclaim/last-error'];

/** Whether the holder was stamped for the very error that it has now. */
export function isRepeat({ holder, total }: TotalRecord): boolean {
  // A stamp may be of an earlier release, which named an error by its figures and the holder's generation.
  const names: unknown[] = [errorOf(total), digest([total?.reported, total?.actual, holder.metadata.generation])];
  return valueAt(holder, STAMP) !== undefined && names.includes(valueAt(holder, LAST_ERROR));
}

/** The difference between the figures, which stays the same while a tree that is in use moves both. */
function errorOf(total: Total | undefined): string {
  const reported = amountsIn(total?.reported);
  const differences = Array.from(amountsIn(total?.actual), ([key, { nanos }]) => {
    const stated = reported.get(key);
    return stated?.nanos === nanos ? [] : `${key} ${stated ? String(stated.nanos - nanos) : 'missing'}`;
  });
  return digest(differences.flat().sort());
}

export function stamp({ holder, total }: TotalRecord, context: VerifyContext): Promise<Failure[]> {
  return mark(holder, context, (fresh) =>
    setAll(fresh, [
      [LAST_ERROR, errorOf(total)],
      [STAMP, new Date(context.api.now()).toISOString()],
    ]),
  );
}

export async function unstamp({ holder }: TotalRecord, context: VerifyContext): Promise<Failure[]> {
  if (valueAt(holder, STAMP) === undefined) return [];
  return mark(holder, context, (fresh) =>
    valueAt(fresh, STAMP) === valueAt(holder, STAMP)
      ? [LAST_ERROR, STAMP].filter((path) => valueAt(fresh, path) !== undefined).map((path) => remove(path))
      : [],
  );
}

function mark(
  holder: KubeObject,
  { api, resource, isPaused }: VerifyContext,
  edit: (fresh: KubeObject) => Operation[],
): Promise<Failure[]> {
  const write = async (): Promise<void> => {
    if (await isPaused(namespaceOf(holder))) return;
    await update(api, resource, holder.metadata, (fresh) => (isKept(fresh) ? [] : edit(fresh)));
  };
  return failuresOf(`update ${LAST_ATTEMPT} on ${formatRef(refOf(holder))}`, write());
}
