import { unlessAborted } from '../clock.js';
import type { Api } from '../cluster/api.js';
import type { GroupKind } from '../cluster/names.js';
import { SharedReads } from '../cluster/shared-reads.js';
import { kindsInRecords, ownerKindsOf } from '../rules/owner-kinds.js';
import type { Rule } from '../rules/rule.js';
import { hasCode } from '../cluster/fault.js';
import { valueAt } from '../format/path.js';
import { namespacesOf } from '../rules/holders.js';

const MEMORY_MS = 60_000;

/** Holders that are read for each kind that is found. */
const SAMPLE = 10;

const known = new WeakMap<Rule, SharedReads<GroupKind[]>>();

/**
 * A rule's owner kinds as they were within the last minute. Finding them makes the server go through every holder, and
 * anyone with a token can call `unblock`. A kind that is missing here can only make it refuse.
 */
export function knownOwnerKinds(api: Api, rule: Rule): Promise<GroupKind[]> {
  const { clock } = api.plane.connection.options;
  const byPlane = known.get(rule) ?? new SharedReads<GroupKind[]>(clock, 1000);
  known.set(rule, byPlane);
  const read = (): Promise<GroupKind[]> => ownerKindsOf(api.with({ signal: undefined }), rule, searchKinds);
  return unlessAborted(byPlane.get(api.plane.name, clock.now() - MEMORY_MS, read), api.options.signal);
}

/** By the selectable field that has the owner's kind, where there is one. It doesn't tell groups apart, so all of them count. */
async function searchKinds(api: Api, rule: Rule): Promise<GroupKind[]> {
  const names = await kindNames(api, rule).catch((error: unknown) => {
    // The server can't select by that field.
    if (!hasCode(error, 400)) throw error;
  });
  // A holder that lacks the field may still have ownerReferences.
  if (!names || names.has('')) return kindsInRecords(api, rule);
  return (await api.served()).resources.filter(({ kind }) => names.has(kind));
}

/** Asks for holders of any kind but those found so far, until there are none. */
async function kindNames(api: Api, { config }: Rule): Promise<Set<string> | undefined> {
  const field = config.lookup.fields?.kind;
  const resource = field === undefined ? undefined : await api.resolve(config.holder);
  if (field === undefined || !resource) return undefined;
  const { labelSelector } = config.holder;
  const names = new Set<string>();
  for (const namespace of namespacesOf(config, resource, {})) {
    for (let found = -1; found < names.size;) {
      found = names.size;
      const query = { namespace, labelSelector, fields: { [field]: { not: [...names] } }, pageSize: SAMPLE };
      for await (const { items } of api.pages(resource, query)) {
        for (const name of items.map((holder) => valueAt(holder, field.split('.'))))
          names.add(typeof name === 'string' ? name : '');
        if (names.size > found) break;
      }
    }
  }
  return names;
}
