import * as z from 'zod';
import type { GroupKind } from '../../cluster/names.js';
import * as field from '../../config/fields.js';
import { BOOL, MAP } from '../../cel/cel.js';
import { EACH, formatPlace, type PathPattern, sharesLists } from '../../format/path-pattern.js';
import { isWithin } from '../../format/path.js';
import { guardingFinalizer } from '../dangers/finalizers.js';
import { indexedListAt } from '../dangers/kinds.js';
import { commonFields, needsDangerous, ownerShape, releaseSuperseded, type Settled } from '../schema.js';

export const ENTRY_VARIABLES = ['self', 'entry', 'key'];

const ledger = z.strictObject({
  path: field.pathPattern,
  when: field
    .expression(BOOL, ...ENTRY_VARIABLES)
    .optional()
    .describe('CEL on entry. If false, it is ignored.'),
  owner: ownerShape(...ENTRY_VARIABLES),
  count: field.pathPattern.optional(),
  total: z
    .strictObject({
      path: field.pathPattern,
      amounts: field.expression(MAP, ...ENTRY_VARIABLES).describe('CEL on entry: a map of quantities or integers.'),
    })
    .optional()
    .describe('A map to set to the sum over the entries that stay.'),
  whenEmpty: z
    .strictObject({
      remove: z.array(field.pathPattern).min(1),
      finalizers: z.array(z.string().min(1)).optional().describe('Finalizers of the holder that guarded those fields.'),
    })
    .optional()
    .describe('What goes with the last entry.'),
});

export const entriesSchema = z
  .strictObject({
    ...commonFields,
    type: z.literal('entries'),
    ledgers: z.array(ledger).min(1),
    releaseSuperseded,
  })
  .refine(({ ledgers }) => !ledgers.some((a) => ledgers.some((b) => a !== b && isWithin(a.path, b.path))), {
    path: ['ledgers'],
    error: 'two ledgers have the same path, or one lies inside another',
  })
  .superRefine(({ holder, ledgers, dangerous }, context) => {
    for (const [index, one] of ledgers.entries())
      for (const [keys, message] of [...flawsOf(one, ledgers), ...(dangerous ? [] : dangersOf(holder, one))])
        context.addIssue({ code: 'custom', path: ['ledgers', index, ...keys], message });
  });

function* dangersOf(holder: GroupKind, { path, whenEmpty }: LedgerConfig): Generator<[PropertyKey[], string]> {
  const list = indexedListAt(holder, formatPlace(path));
  if (list) yield [['path'], needsDangerous(`shift all later items, whose positions stand for ${list.indexedBy}`)];
  for (const [index, name] of whenEmpty?.finalizers?.entries() ?? []) {
    const guard = guardingFinalizer(name);
    if (guard?.stake === 'data')
      yield [['whenEmpty', 'finalizers', index], needsDangerous(`stop guarding ${guard.guards}`)];
  }
}

/** What is wrong with the fields that a ledger's write changes along with it, each with the keys that lead there. */
function* flawsOf(own: LedgerConfig, all: readonly LedgerConfig[]): Generator<[PropertyKey[], string]> {
  const others = all.filter((other) => other !== own);
  const overlap = (a: PathPattern, b: PathPattern | undefined): boolean =>
    b !== undefined && (isWithin(a, b) || isWithin(b, a));
  const fields: [PropertyKey[], PathPattern | undefined][] = [
    [['count'], own.count],
    [['total', 'path'], own.total?.path],
    ...(own.whenEmpty?.remove ?? []).map((path, index): [PropertyKey[], PathPattern] => [
      ['whenEmpty', 'remove', index],
      path,
    ]),
  ];
  for (const [keys, path] of fields) {
    if (!path) continue;
    const isRemoved = keys[0] === 'whenEmpty';
    if (!sharesLists(path, own.path)) yield [keys, "may hold [*] only where the ledger's own path does"];
    else if (path.at(-1) === EACH) yield [keys, 'must name a field, and not an item of a list'];
    else if (!isRemoved && overlap(path, own.path)) yield [keys, 'must lie outside the ledger that it counts'];
    else if (isWithin(own.path, path) && own.path.lastIndexOf(EACH) >= path.length)
      yield [keys, 'may not hold a list that the ledger lies in'];
    else if (keys[0] !== 'count' && others.some((other) => overlap(path, other.path)))
      yield [keys, 'must lie outside the other ledgers'];
    else if (keys[0] === 'total' && others.some((other) => overlap(path, other.total?.path)))
      yield [keys, 'is the total of another ledger too, and each would overwrite the other'];
  }
}

export type EntriesConfig = Settled<z.output<typeof entriesSchema>>;
export type LedgerConfig = z.output<typeof ledger>;
