import type { Api } from '../../cluster/api.js';
import { type GroupKind, NAMESPACE } from '../../cluster/names.js';
import { isTerminating, type KubeObject } from '../../cluster/objects.js';
import { messageOf } from '../../errors.js';
import { valueAt } from '../../format/path.js';
import { Hierarchy, type Node } from './hierarchy.js';
import type { RollupConfig } from './schema.js';

/** Three lists, however many namespaces there are. `listed` spares one: it is all objects of the members' kind. */
export async function readHierarchy(
  api: Api,
  { hierarchy, members }: RollupConfig,
  listed?: readonly KubeObject[],
): Promise<Hierarchy> {
  const byNamespace = async <T>(
    kind: GroupKind & { name: string },
    pick: (object: KubeObject) => T,
    known?: readonly KubeObject[],
  ): Promise<Map<string | undefined, T>> => {
    const query = { fields: { 'metadata.name': kind.name } };
    const pairOf = (object: KubeObject): [string | undefined, T] => [object.metadata.namespace, pick(object)];
    const named = known?.filter(({ metadata }) => metadata.name === kind.name);
    return new Map(named?.map(pairOf) ?? (await api.collect(await api.require(kind), query, pairOf)));
  };
  const [links, reports, namespaces] = await Promise.all([
    byNamespace(hierarchy, (link) => link),
    byNamespace(
      members,
      (member) => ({
        usage: valueAt(member, members.path),
        version: member.metadata.resourceVersion,
      }),
      listed,
    ),
    api.require(NAMESPACE).then((resource) => api.list(resource, { metadataOnly: true })),
  ]);

  const now = api.now();
  const nodeOf = (self: KubeObject): Node => {
    const namespace = self.metadata.name;
    try {
      const hasReport = reports.has(namespace);
      // An unmanaged namespace may still have a parent on record, which the controller ignores.
      if (!hasReport && members.managed?.({ self, now }) === false)
        return { namespace, parent: undefined, isMember: false };
      const parent = hierarchy.parent({ self, link: links.get(namespace) ?? {}, now }) || undefined;
      return { namespace, parent, isMember: hasReport || !isTerminating(self), ...reports.get(namespace) };
    } catch (error) {
      const problem = `cannot place namespace ${namespace}: ${messageOf(error)}`;
      return { namespace, parent: undefined, isMember: true, problem };
    }
  };
  return new Hierarchy(namespaces.map(nodeOf));
}
