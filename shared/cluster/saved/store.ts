import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { formatProblem, problemsOf } from '../../config/issues.js';
import { ConfigError } from '../../errors.js';
import { groupBy } from '../../group-by.js';
import { served } from '../built-in.js';
import { formatKind, groupOf, qualifiedName } from '../names.js';
import type { KubeObject, Resource } from '../objects.js';
import type { SavedObject } from './parse.js';

/** A kind that is served, and its objects by their qualified names. */
export interface SavedKind {
  readonly resource: Resource;
  readonly objects: ReadonlyMap<string, KubeObject>;
  /** The file and line of each, by the same names. */
  readonly places: ReadonlyMap<string, string>;
}

const definition = z.object({
  spec: z.object({
    group: z.string(),
    scope: z.enum(['Namespaced', 'Cluster']),
    names: z.object({ kind: z.string() }),
    versions: z.array(z.object({ name: z.string() })).optional(),
  }),
});

/** So that a claim which was written by hand is past its grace. */
const LONG_AGO = '2000-01-01T00:00:00Z';

/** Arranges saved objects as a server would hold them. A kind is served if an object or a CRD of it is among them. */
export function savedKinds(saved: readonly SavedObject[]): SavedKind[] {
  const byKind = groupBy(saved, ({ object }) => formatKind({ group: groupOf(object.apiVersion), kind: object.kind }));
  const resources = new Map<string, Resource>();
  for (const crd of byKind.get('CustomResourceDefinition.apiextensions.k8s.io') ?? []) {
    const resource = definedBy(crd);
    resources.set(formatKind(resource), resource);
  }
  for (const [name, all] of byKind) {
    const { apiVersion, kind } = all[0].object;
    const namespaced = resources.get(name)?.namespaced ?? all.some(({ object }) => object.metadata.namespace);
    resources.set(name, served(groupOf(apiVersion), apiVersion.replace(/.*\//, ''), kind, namespaced));
  }
  return Array.from(resources, ([name, resource]) => stored(resource, byKind.get(name) ?? []));
}

function definedBy({ place, object }: SavedObject): Resource {
  const { data, error } = definition.safeParse(object, { reportInput: true });
  if (error)
    throw new ConfigError(`${place}: not a whole CRD: ${problemsOf(error.issues).map(formatProblem).join(', ')}`);
  const { group, scope, names, versions } = data.spec;
  return served(group, versions?.[0]?.name ?? 'v1', names.kind, scope === 'Namespaced');
}

function stored(resource: Resource, saved: readonly SavedObject[]): SavedKind {
  const namespaceOf = ({ object }: SavedObject): { namespace?: string } =>
    resource.namespaced ? { namespace: object.metadata.namespace ?? 'default' } : {};
  const byName = groupBy(saved, (one) => qualifiedName({ ...namespaceOf(one), name: one.object.metadata.name }));
  const objects = new Map<string, KubeObject>(
    Array.from(byName, ([name, [first, ...repeats]]) => {
      const what = `${formatKind(resource)} ${name}`;
      const other = repeats.find(({ object }) => !isDeepStrictEqual(object, first.object));
      if (other) throw new ConfigError(`${other.place}: ${what} is also at ${first.place}, and the two differ`);
      const { namespace, ...given } = first.object.metadata;
      const assigned = { uid: `made-up:${what.replace(' ', ':')}`, resourceVersion: '1', creationTimestamp: LONG_AGO };
      return [name, { ...first.object, metadata: { ...assigned, ...given, ...namespaceOf(first) } }];
    }),
  );
  return { resource, objects, places: new Map(Array.from(byName, ([name, [{ place }]]) => [name, place])) };
}
