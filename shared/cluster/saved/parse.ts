import * as z from 'zod';
import { firstProblem } from '../../config/issues.js';
import { ConfigError } from '../../errors.js';
import { parseInstant } from '../../format/instant.js';
import { isObject } from '../../format/json.js';
import { KIND_NAME } from '../names.js';
import type { KubeObject, Metadata } from '../objects.js';

/** An object as someone saved or wrote it, which may lack what a server would have filled in. */
export interface SavedObject {
  /** Its file and line, for messages. */
  readonly place: string;
  readonly object: Pick<KubeObject, 'apiVersion' | 'kind'> & {
    readonly metadata: Partial<Metadata> & { name: string };
  };
}

// kubectl refuses these too. Let through, an unquoted `keep: true` would quietly not be "true".
const text = z.string({
  error: ({ input }) => (input === undefined ? undefined : 'must be a string: put it in quotes'),
});
// Other YAML libraries write a time with a space, which a rule's `timestamp()` would not take.
const time = text
  .transform(parseInstant)
  .pipe(z.number('expected a time with its zone, such as 2026-07-10T16:40:00Z'))
  .transform((ms) => new Date(ms).toISOString().replace('.000', ''));

const schema = z.object({
  apiVersion: text.regex(/^(?:[^/\s]+\/)?[^/\s]+$/, 'expected a version, or a group and a version such as apps/v1'),
  kind: text.regex(KIND_NAME, 'is not the name of a kind'),
  metadata: z.object({
    name: text.min(1, 'is empty'),
    namespace: text.nullish(),
    uid: text.nullish(),
    creationTimestamp: time.nullish(),
    deletionTimestamp: time.nullish(),
    labels: z.record(z.string(), text).nullish(),
    annotations: z.record(z.string(), text).nullish(),
    finalizers: z.array(text).nullish(),
    ownerReferences: z.array(z.object({ apiVersion: text, kind: text, name: text, uid: text })).nullish(),
  }),
});

/** The objects of one document: itself, or the items of a List. One that is passed over could make an owner seem gone. */
export function objectsIn(value: unknown, place: string): SavedObject[] {
  if (isObject(value) && typeof value.kind === 'string' && value.kind.endsWith('List') && 'items' in value) {
    // The server's own lists, unlike kubectl's, name the type of built-in items only once.
    const type = value.kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: value.kind.slice(0, -4) };
    const items: unknown[] = [value.items ?? []].flat();
    return items.flatMap((item, index) =>
      objectsIn(isObject(item) ? { ...type, ...item } : item, `${place}, item ${index + 1}`),
    );
  }
  const { data, error } = schema.safeParse(value, { reportInput: true });
  if (error) throw new ConfigError(`${place}: not a Kubernetes object: ${firstProblem(error.issues)}`);
  const object = value as KubeObject;
  const { creationTimestamp, deletionTimestamp } = data.metadata;
  // A server drops these too, as in the `creationTimestamp: null` that `kubectl create --dry-run` prints.
  const fields = Object.entries<unknown>({ ...object.metadata, creationTimestamp, deletionTimestamp }).filter(
    ([, field]) => (field ?? '') !== '',
  );
  return [{ place, object: { ...object, metadata: Object.fromEntries(fields) as SavedObject['object']['metadata'] } }];
}
