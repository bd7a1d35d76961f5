import { bundleState, configMap, gkeLogEntry, type KubeObject } from '../sandbox/index.js';
import { say, show, title } from './narration.js';
import type { Stage } from './stage.js';

export async function bundleStory({ cluster, hear }: Stage): Promise<void> {
  title('Bundle state: a ConfigMap is deleted, and stays listed');
  const namespace = 'default';
  const members = await cluster.createAll(['banner', 'settings'].map((name) => configMap(namespace, name)));
  const bundle = await cluster.create(bundleState(namespace, 'lantern', members));
  const state = async () => {
    const entries: KubeObject[] = (await cluster.get(bundle))!.status.configMapStatuses;
    return `lantern lists ${entries.map(({ metadata }) => metadata.name).join(' and ')}`;
  };

  say('The ConfigMap banner is deleted.');
  await cluster.delete(members[0]);
  await show('before', state, 'lantern lists banner and settings');

  say('Its deletion arrives.');
  await hear(gkeLogEntry({ resource: 'configmaps', namespace, name: 'banner' }));
  await show('after', state, 'lantern lists settings');
}
