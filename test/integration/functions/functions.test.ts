import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { claimFor, configMap, gkeLogEntry, httpProxy, orphan, pushEnvelope, writeTemp } from '../../sandbox/index.js';
import { describeWith, useCluster } from '../../sandbox/suite.js';
import { logged, serve } from '../queue/events.support.js';
import { AT_ONCE, configFor, journalAt } from '../harness.js';

describeWith(['cluster'], 'a function', () => {
  const cluster = useCluster();
  const config = () => configFor(cluster, ['milo-quota']);

  it.each<[string, () => string]>([
    ['a path', () => writeTemp('reclaim.yaml', stringify(config()))],
    ['YAML', () => stringify(config())],
  ])('reads RECLAIM_CONFIG as %s', async (_name, setting) => {
    const namespace = await cluster.namespace();
    await orphan(cluster, namespace, 'a');
    const admin = await serve('admin', { config: setting() });
    expect((await admin.post({ namespace, apply: true })).body.counts).toEqual({ checked: 1, released: 1 });
  });

  it.each<[string, string, number, () => object, string]>([
    ['no config', 'admin', 200, () => ({}), 'RECLAIM_CONFIG is not set'],
    ['a missing file', 'sweep', 500, () => ({ config: 'absent.yaml' }), 'cannot read the config absent.yaml'],
    [
      'a file journal on Cloud Run',
      'reconcile',
      500,
      () => ({ config: config(), env: { K_SERVICE: 'reconcile' } }),
      'journal.file is refused on Cloud Run',
    ],
    ['a wrong key', 'unblock', 500, () => ({ config: { ...config(), mdoe: 'enforce' } }), 'mdoe'],
  ])('with %s, %s answers %i, logs the cause and lives on', async (_name, target, status, options, cause) => {
    const served = await serve(target, options());
    const message = target === 'unblock' ? 'internal error' : expect.stringContaining(cause);
    const reply = { status, body: { ok: false, errors: [{ message }] } };
    expect([await served.post({}), await served.post({})]).toMatchObject([reply, reply]);
    expect((await logged(served, 'error'))[0]).toMatchObject({
      severity: 'ERROR',
      message: expect.stringContaining(cause),
    });
  });

  it('sweeps inline without Pub/Sub, and refuses a scope however it is sent', async () => {
    const claim = await orphan(cluster, await cluster.namespace(), 'a');
    const options = { config: config() };
    const sweep = await serve('sweep', options);

    expect((await sweep.post({ namespace: 'other' })).status).toBe(400);
    const untyped = await fetch(sweep.url, { method: 'POST', body: Buffer.from('{"namespace": "other"}') });
    expect(untyped.status).toBe(400);
    expect(await cluster.exists(claim)).toBe(true);

    const empty = await fetch(sweep.url, { method: 'POST' });
    expect(await empty.json()).toMatchObject({ ok: true, sweepId: expect.any(String), counts: { released: 1 } });
    expect(journalAt(options.config.journal.file)).toHaveLength(1);
  });

  it('acknowledges everything without Pub/Sub, and is a dry run by default', async () => {
    const namespace = await cluster.namespace();
    await Promise.all([orphan(cluster, namespace, 'a'), cluster.create(claimFor(httpProxy(namespace, 'young')))]);
    const reconcile = await serve('reconcile', { config: { ...config(), mode: undefined } });
    const shard = {
      version: 1,
      type: 'shard',
      sweepId: 's',
      cluster: 'lab',
      rule: 'milo-quota',
      namespace,
      apply: true,
    };

    expect(await reconcile.post(pushEnvelope('junk'))).toMatchObject({ status: 200, body: { ok: false } });
    for (const data of [gkeLogEntry({ namespace, verb: 'deletecollection' }), shard]) {
      expect(await reconcile.post(pushEnvelope(data))).toMatchObject({
        status: 200,
        body: { dryRun: true, counts: { planned: 1, waiting: 1 } },
      });
    }
  });

  it('cuts a long list of findings and says so, keeping the trouble, and logs them all', async () => {
    const namespace = await cluster.namespace();
    const data = Object.fromEntries(Array.from({ length: 1005 }, (_, index) => [`key-${index}`, `absent-${index}`]));
    await cluster.create(configMap(namespace, 'ledger', { data: { ...data, last: '' } }));
    const rule = {
      ...{ name: 'members', type: 'entries', holder: { kind: 'ConfigMap' }, ...AT_ONCE },
      ledgers: [{ path: 'data', owner: { kind: 'Secret', name: { cel: 'entry' } } }],
    };
    const admin = await serve('admin', { config: configFor(cluster, [rule]) });

    const { body } = await admin.post({ namespace, force: true });

    expect(body).toMatchObject({ truncated: 6, counts: { checked: 1006, planned: 1005, unknown: 1 } });
    expect([body.findings.length, body.findings[0].outcome]).toEqual([1000, 'unknown']);
    expect(await logged(admin, 'finding', 1006)).toHaveLength(1006);
  });
});
