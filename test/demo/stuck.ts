import {
  eventually,
  findTool,
  heldWidget,
  namespaceObject,
  startControllerManager,
  webhookConfiguration,
} from '../sandbox/index.js';
import { say, show, title } from './narration.js';
import type { Stage } from './stage.js';

const PATIENCE = { timeout: 90_000, interval: 200 };

export async function stuckStory({ cluster, type }: Stage): Promise<void> {
  title('Any cluster: a namespace is Terminating for ever');
  const shop = namespaceObject('shop');
  const widgets = ['cart', 'catalogue', 'checkout'].map((name) => heldWidget('shop', name));
  await cluster.createAll([shop, ...widgets, webhookConfiguration('widget-operator', 'shop')]);
  const left = () => cluster.list('example.com/v1', 'Widget', 'shop');
  const state = async () =>
    `Namespace shop is ${(await cluster.get(shop))?.status.phase ?? 'gone'}, with ${(await left()).length} Widgets`;

  const manager = findTool('kube-controller-manager')
    ? startControllerManager(cluster, ['namespace-controller'], ['--kube-api-qps=200', '--kube-api-burst=200'])
    : undefined;
  try {
    say('An operator was uninstalled, and left its finalizers and its webhook behind. Then the namespace is deleted.');
    await cluster.delete(shop);
    if (!manager) {
      say('There is no kube-controller-manager here, so the demo deletes the contents, and the Namespace will stay.');
      for (const widget of widgets) await cluster.delete(widget);
    }
    await eventually(async () => (await left()).every(({ metadata }) => metadata.deletionTimestamp), PATIENCE);
    await show('before', state, 'Namespace shop is Terminating, with 3 Widgets');

    say("A scan needs no config. Here it goes without the usual ten minutes' wait.");
    await type('scan -n shop --stuck-for 0s');
    say('In a terminal, fix asks before each step. Here --yes answers for it.');
    // With no namespace controller the Namespace can't go, so only its contents are freed.
    for (const target of manager
      ? ['namespace/shop']
      : widgets.map(({ metadata }) => `widget/${metadata.name} -n shop`))
      await type(`fix ${target} --stuck-for 0s --apply --yes --journal journal.jsonl`);

    await show('after', state, `Namespace shop is ${manager ? 'gone' : 'Terminating'}, with 0 Widgets`);
  } finally {
    await manager?.stop();
  }
}
