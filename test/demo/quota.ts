import { namespaceObject, podRequesting, resourceQuota, volumeClaim } from '../sandbox/index.js';
import { say, show, title } from './narration.js';
import type { Stage } from './stage.js';

export async function quotaStory({ cluster, type }: Stage): Promise<void> {
  title('Any cluster: my quota is full, and I have nothing deployed');
  const namespace = 'bakery';
  const hard = { 'requests.cpu': '4', 'requests.storage': '200Gi' };
  await cluster.createAll([
    namespaceObject(namespace),
    ...['data-db-0', 'data-db-1'].map((name) => volumeClaim(namespace, name, '100Gi')),
  ]);
  await cluster.create(resourceQuota(namespace, 'compute', hard, hard));
  const state = async () => {
    const path = `/api/v1/namespaces/${namespace}/pods?dryRun=All`;
    const { status } = await cluster.request('POST', path, podRequesting(namespace, 'web', { cpu: '1' }));
    return `${(await cluster.list('v1', 'Pod', namespace)).length} pods, and a new one is ${status === 201 ? 'admitted' : 'refused'}`;
  };

  say('A team has deleted its pods and its StatefulSet. No quota controller runs, so the quota still counts the pods.');
  await show('before', state, '0 pods, and a new one is refused');
  await type(`quota -n ${namespace}`);
  say(
    'The claims hold data, so they are left to the team. The figure is corrected once it has stood still for 35 seconds.',
  );
  await type(`sweep --preset resource-quota -n ${namespace} --apply --journal journal.jsonl`);
  await show('after', state, '0 pods, and a new one is admitted');
}
