import { commandFor } from '../../cluster/commands.js';
import { parseKind, qualifiedName, SECRET } from '../../cluster/names.js';
import { groupBy } from '../../group-by.js';
import type { Obstacle } from '../obstacle.js';
import type { Scene } from '../scene.js';
import { formatAge } from '../wording.js';

/** Helm releases whose last revision is still pending. Helm keeps each revision in a Secret or a ConfigMap, with labels. */
export function stuckReleases({ inventory, reader }: Scene): Obstacle[] {
  const revisions = [SECRET, parseKind('ConfigMap')]
    .flatMap((kind) => inventory.objectsOf(kind) ?? [])
    .flatMap(({ object, createdAt, labels: { owner, name, version, status = '', modifiedAt } = {} }) => {
      const since = Math.max(createdAt, Number(modifiedAt) * 1000 || 0);
      return owner === 'helm' && name ? { object, since, release: name, revision: Number(version), status } : [];
    });

  const releases = groupBy(revisions, ({ object, release }) => qualifiedName({ ...object, name: release }));
  return [...releases.values()].flatMap((history): Obstacle[] => {
    const [{ object, since, release, revision, status }, ...earlier] = history.sort((a, b) => b.revision - a.revision);
    if (!status.startsWith('pending-')) return [];
    const good = earlier.find((each) => each.status === 'deployed' || each.status === 'superseded');
    const words = good ? ['rollback', release, String(good.revision)] : ['history', release];
    return [
      {
        object,
        since,
        problem: { type: 'stuck-release', release, revision, status },
        cause: `A Helm release is still ${status}`,
        reason: `Revision ${revision} of ${release} began ${formatAge(inventory.now - since)} ago. Helm refuses every upgrade until it has ended.`,
        risk: 'If that Helm run is only slow, the two will fight over the same objects. Uninstalling deletes all that the release made.',
        fix: `Make sure that no Helm run is still at work. Then ${good ? 'roll back to the last good revision' : 'uninstall the release, which never finished installing, and install it again'}.`,
        command: commandFor(reader.api.plane, ['helm', ...words], { namespace: object.namespace }),
        waitsFor: [],
      },
    ];
  });
}
