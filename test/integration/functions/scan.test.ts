import { expect, it, onTestFinished } from 'vitest';
import { startTarget, URL_SECRET } from '../../sandbox/chats.js';
import { configMap, eventually, heldWidget, pushEnvelope, startChild, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster, usePubSub } from '../../sandbox/suite.js';
import { configFor, isWrite } from '../harness.js';
import { deployment, logged, serve } from '../queue/events.support.js';
import { byName } from '../reconcile/unattended.js';
import { confined, lease } from '../user-rules.js';

describeWith(['cluster', 'pubsub'], 'the functions that tell people', () => {
  const cluster = useCluster();
  const pubsub = usePubSub();
  const proxy = use(() => startProxy(cluster));

  async function webhook() {
    const target = await startTarget('webhook');
    onTestFinished(target.stop);
    return target;
  }

  it('scan inline or as shards, write only what was told, and repeat it from no instance', async () => {
    const [namespace, target] = [await cluster.namespace(), await webhook()];
    await cluster.delete(await cluster.create(heldWidget(namespace, 'stuck')));
    const settings = { rules: [], mode: 'dry-run', scan: { stuckFor: '0s' }, notify: [target.config()] };

    const inline = await serve('scan', { config: configFor(proxy, [], settings) });
    target.fail(404, { times: 1 });
    expect(await inline.post()).toMatchObject({
      status: 200,
      body: { ok: true, problems: [{ type: 'stuck-finalizer' }] },
    });
    expect((await inline.post({ cluster: 'typo' })).status).toBe(400);
    expect([target.answers, proxy.requests.filter(isWrite)]).toEqual([[404], []]);
    await inline.post({ cluster: 'lab' });
    expect(target.messages).toMatchObject([
      { data: { new: { causes: [{ concerns: [{ subject: `Widget ${namespace}/stuck` }] }] } } },
    ]);
    expect((await logged(inline, 'notification', 2)).map(({ ok }) => ok)).toEqual([false, true]);
    expect(await logged(inline, 'problem')).toContainEqual(expect.objectContaining({ problemSeverity: 'warning' }));
    expect(inline.output).not.toContain(URL_SECRET);
    for (const { path } of proxy.requests.filter(isWrite))
      expect(path).toMatch(/\/namespaces(\/kube-reclaim\/configmaps.*)?$/);

    const { options, pull } = await deployment(pubsub, proxy, settings);
    const [scan, reconcile] = await Promise.all([serve('scan', options), serve('reconcile', options)]);
    expect(await scan.post()).toMatchObject({ status: 200, body: { shards: 1 } });
    const [shard] = await pull('shards');
    expect(shard).toEqual({ version: 1, type: 'scan', cluster: 'lab' });
    const down = proxy.intercept(
      () => true,
      (_request, { reply }) => reply(503),
    );
    expect((await reconcile.post(pushEnvelope(shard))).status).toBe(503);
    down.remove();
    expect((await reconcile.post(pushEnvelope(shard))).status).toBe(200);
    expect((await logged(reconcile, 'scan', 2))[1]).toMatchObject({ cluster: 'lab', complete: true, warning: 1 });
    expect(target.messages).toHaveLength(1);
  });

  it('send the gcloud line that approves exactly the held findings of a message', async () => {
    const [namespace, target] = [await cluster.namespace(), await webhook()];
    const orphans = ['a', 'b'].map((name) => lease(namespace, name, name));
    await cluster.createAll([configMap(namespace, 'live'), lease(namespace, 'live', 'live'), ...orphans]);
    const options = {
      config: configFor(cluster, [{ ...confined(byName, namespace), confirmAfter: '0s' }], {
        notify: [target.config()],
      }),
      env: { RECLAIM_ADMIN_FUNCTION: 'projects/acme/locations/europe-west1/functions/reclaim-admin' },
    };
    const [sweep, admin] = await Promise.all([serve('sweep', options), serve('admin', options)]);

    for (let turn = 0; turn < 2; turn++) expect((await sweep.post()).body.counts).toMatchObject({ held: 2 });
    expect(target.messages).toMatchObject([{ data: { headline: 'lab: 2 new findings' } }]);
    const { command } = target.messages[0].data.new.causes[0];
    const { stdout } = await startChild('sh', ['-c', `printf '%s\\n' ${command}`]).done;
    const words = stdout.trimEnd().split('\n');
    expect(words.slice(0, 8).join(' ')).toBe(
      'gcloud functions call reclaim-admin --project acme --region europe-west1',
    );

    const later = await cluster.create(lease(namespace, 'later', 'later'));
    expect((await admin.post(JSON.parse(words.at(-1)!))).body.counts).toMatchObject({ released: 2 });
    expect(await cluster.exists(later)).toBe(true);
    await sweep.post();
    await eventually(() => target.messages.length > 1);
    expect(target.messages[1].data.headline).toBe('lab: 1 new finding, 2 resolved');
  });
});
