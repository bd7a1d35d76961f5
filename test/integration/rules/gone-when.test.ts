import { beforeEach, expect, it } from 'vitest';
import { pod, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { outcomes } from '../harness.js';
import { impatient, reads, writes } from '../scenes.js';
import { lease, leases, numbered, referenceTo } from '../user-rules.js';

const FINISHED = 'owner.status.phase == "Succeeded"';
const succeeded = { status: { phase: 'Succeeded' } };

describeWith(['cluster'], 'goneWhen', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));
  let namespace: string;
  beforeEach(async () => {
    proxy.reset();
    namespace = await cluster.namespace();
  });

  const sweep = (goneWhen: string, more: object = {}) =>
    impatient(proxy, [
      { ...leases.rule, owner: { kind: 'Pod', name: { cel: 'self.spec.owner' }, goneWhen, ...more } },
    ]).sweep({ namespace }, { all: true });

  it.each([1, 20])('tells %i finished owners from one that runs and one that is absent', async (count) => {
    const done = numbered('done', count);
    await cluster.createAll([pod(namespace, 'running'), ...done.map((name) => pod(namespace, name, succeeded))]);
    await cluster.createAll([...done, 'running', 'absent'].map((name) => lease(namespace, name, name)));
    const report = await sweep(FINISHED);
    expect(report.counts).toEqual({ checked: count + 2, live: 1, released: count + 1 });
    expect(outcomes(report).running).toBe('live');
  });

  it('speaks for an ownerReference to the same name, namesake or not, and for no other', async () => {
    const [done, other] = await cluster.createAll(['done', 'other'].map((name) => pod(namespace, name, succeeded)));
    await cluster.createAll([
      lease(namespace, 'same', 'done', referenceTo(done)),
      lease(namespace, 'namesake', 'done', referenceTo(pod(namespace, 'done'))),
      lease(namespace, 'other', 'done', referenceTo(other)),
    ]);
    expect(outcomes(await sweep(FINISHED))).toEqual({ same: 'released', namesake: 'released', other: 'live' });
  });

  it('makes a record unknown where it fails', async () => {
    await cluster.createAll([pod(namespace, 'a'), lease(namespace, 'a', 'a')]);
    expect((await sweep('owner.status.reason == "Evicted"')).findings).toMatchObject([
      { outcome: 'unknown', reason: expect.stringContaining('no such key: reason') },
    ]);
  });

  it.each([
    [FINISHED, false],
    ['owner.metadata.name != self.spec.owner', true],
  ])('with %s reads metadata only: %s', async (goneWhen, metadataOnly) => {
    await cluster.createAll([pod(namespace, 'a'), lease(namespace, 'a', 'a')]);
    expect(outcomes(await sweep(goneWhen))).toEqual({ a: 'live' });
    expect(
      proxy.requests.filter(reads('pods')).map(({ headers }) => headers.accept?.includes('PartialObjectMetadata')),
    ).toEqual([metadataOnly]);
  });

  it('reads no Secret, even where the kind is computed', async () => {
    await cluster.create(lease(namespace, 'a', 'a'));
    expect(outcomes(await sweep('has(owner.data)', { kind: { cel: '"Secret"' } }))).toEqual({ a: 'unknown' });
    expect(proxy.requests.filter(reads('secrets'))).toEqual([]);
  });

  it('gives the claim back to an owner that starts anew during the delete', async () => {
    const [done] = await cluster.createAll([pod(namespace, 'a', succeeded), lease(namespace, 'a', 'a')]);
    proxy.intercept(writes('seatleases'), () => cluster.delete(done).then(() => cluster.create(pod(namespace, 'a'))), {
      times: 1,
    });
    expect(outcomes(await sweep(FINISHED))).toEqual({ a: 'restored' });
  });
});
