import { gkeLogEntry, hierarchy, hncNamespace, hrq, memberQuota } from '../sandbox/index.js';
import { say, show, title } from './narration.js';
import type { Stage } from './stage.js';

export async function hncStory({ cluster, hear }: Stage): Promise<void> {
  title('HNC: a namespace has moved out, and is still counted');
  const hard = { configmaps: '10' };
  const usage = { orchard: 1, apples: 3, guest: 2 };
  const [budget, link] = await cluster.createAll([
    hrq('orchard', 'budget', hard, { configmaps: '6' }),
    hierarchy('guest', 'orchard'),
    hierarchy('apples', 'orchard'),
    ...Object.entries(usage).flatMap(([name, count]) => [
      hncNamespace(name),
      memberQuota(name, hard, { configmaps: String(count) }),
    ]),
  ]);
  const state = async () => `orchard's total reads ${(await cluster.get(budget))!.status.used.configmaps} ConfigMaps`;

  say('The tree under orchard uses 4 ConfigMaps. The namespace guest, with 2, moved in and now moves out again.');
  await cluster.patch(link, { spec: { parent: null } });
  await show('before', state, "orchard's total reads 6 ConfigMaps");

  say('The change to its HierarchyConfiguration arrives. No HNC runs here to write the old figure back.');
  const call = { verb: 'patch', group: 'hnc.x-k8s.io', version: 'v1alpha2', resource: 'hierarchyconfigurations' };
  await hear(gkeLogEntry({ ...call, namespace: 'guest', name: 'hierarchy' }));
  await show('after', state, "orchard's total reads 4 ConfigMaps");
}
