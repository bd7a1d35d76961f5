import { pieProbe, pod } from '../sandbox/index.js';
import { say, show, title } from './narration.js';
import type { Stage } from './stage.js';

export async function pieStory({ cluster, sweep }: Stage): Promise<void> {
  title('pie: a probe pod is Terminating for ever');
  const namespace = 'default';
  const names = ['fast', 'slow'];
  const probes = await cluster.createAll(names.map((name) => pieProbe(namespace, name)));
  const pods = await cluster.createAll(
    names.map((name) =>
      pod(namespace, `mount-${name}`, {
        metadata: { labels: { 'pie-probe': name }, finalizers: ['pie.topolvm.io/pod'] },
      }),
    ),
  );
  const state = async () => {
    const stuck = (await cluster.list('v1', 'Pod', namespace)).filter(({ metadata }) => metadata.deletionTimestamp);
    return `Terminating: ${stuck.map(({ metadata }) => metadata.name).join(', ')}`;
  };

  say('Two probe pods are deleted, and so is the PieProbe fast, without which pie will never finalize its pod.');
  for (const object of [...pods, probes[0]]) await cluster.delete(object);
  await show('before', state, 'Terminating: mount-fast, mount-slow');

  say("The sweep frees that pod, here without the usual ten minutes' wait. The other is still pie's to finish.");
  await sweep();
  await show('after', state, 'Terminating: mount-slow');
}
