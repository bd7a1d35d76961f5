import { utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { decodeValue } from '../../../shared/events/decode.js';
import {
  auditEvent,
  configMap,
  gkeLogEntry,
  httpProxy,
  merge,
  reclaim,
  startProxy,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { configFor, isWrite, MINUTE, reclaimer } from '../harness.js';
import { deadClaim, entries, finalizers } from '../scenes.js';
import {
  confined,
  finalizedPods,
  lease,
  namespaceNamed,
  numbered,
  onDefaults,
  referenceTo,
  roster,
} from '../user-rules.js';
import { byName, codes, leftAlone } from './unattended.js';

const PROXIES = { group: 'networking.datumapis.com', version: 'v1alpha', resource: 'httpproxies' };

describeWith(['cluster'], 'left alone, on default settings', () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));

  /** Claims that a sweep has seen in use. */
  async function inUse(names: string[], rule?: object) {
    const world = await leftAlone(cluster, proxy, rule);
    await Promise.all([world.owners(...names), world.claims(...names)]);
    expect((await world.sweep()).counts).toEqual({ checked: names.length, live: names.length });
    return world;
  }

  describe('rule 17: absence must last', () => {
    const { owner, ...ownerless } = byName;
    const usedBy = { ...ownerless, usedBy: [{ kind: 'ConfigMap', refs: '[object.metadata.name]' }] };

    it.each([
      ['an owner', byName],
      ['a user', usedBy],
    ])('%s that is back after 20 s keeps its claim, also the second time, an hour later', async (_what, rule) => {
      const world = await inUse(['a', 'b'], rule);
      for (let times = 0; times < 2; times++) {
        await world.deleteOwners('a');
        expect(codes(await world.event('a'))).toEqual({ a: 'absence-unconfirmed' });
        world.pass(1 / 3);
        await world.owners('a');
        world.pass(60);
      }

      await world.deleteOwners('a');
      await world.event('a');
      world.pass(9);
      expect(codes(await world.sweep())).toEqual({ a: 'absence-unconfirmed' });
      world.pass(1.1);
      expect(codes(await world.sweep())).toEqual({ a: 'released' });
      expect(await world.left()).toEqual(['b']);
    });

    it('a sweep that sees the owner alive starts the wait anew', async () => {
      const world = await inUse(['a', 'b']);
      await world.deleteOwners('a');
      await world.sweep();
      await world.owners('a');
      await world.sweep();
      world.pass(60);
      await world.deleteOwners('a');
      expect(codes(await world.sweep())).toEqual({ a: 'absence-unconfirmed' });
    });

    it('so does an event that comes during a pause', async () => {
      const world = await inUse(['a', 'b']);
      const pause = (reason: string | null) =>
        cluster.patch(namespaceNamed(world.namespace), {
          metadata: { annotations: { 'kube-reclaim/paused': reason } },
        });
      await world.deleteOwners('a');
      await world.sweep();
      world.pass(60);
      await pause('a drill');
      expect(codes(await world.event('a'))).toEqual({ a: 'paused' });
      await pause(null);
      expect(codes(await world.sweep())).toEqual({ a: 'absence-unconfirmed' });
    });

    it.each([
      ['whose own run fails', '/seatleases', 401],
      [
        "whose kind isn't served just then",
        '/api/v1',
        { status: 200, body: { kind: 'APIResourceList', groupVersion: 'v1', resources: [] } },
      ],
    ])('and so does an event %s, by its recheck', async (_what, ending, answer) => {
      const world = await inUse(['a', 'b']);
      await world.deleteOwners('a');
      await world.sweep();
      world.pass(60);
      const rechecks: any[] = [];
      world.faults.push(({ path }) => (path.endsWith(ending) ? answer : undefined));
      await world.deliver(
        { version: 1, type: 'event', scopes: [{ cluster: 'lab', hints: [world.deletion('a')] }] },
        rechecks,
      );
      world.faults.pop();
      expect(codes((await world.deliver(rechecks[0])).report)).toEqual({ a: 'absence-unconfirmed' });
    });

    it("the wait and a young claim's grace run side by side, and the event that named its owner still counts", async () => {
      const world = await leftAlone(cluster, proxy, { ...byName, grace: {} });
      await world.claims('a');
      expect(codes(await world.event('a'))).toEqual({ a: 'too-young' });
      world.pass(11);
      expect(codes(await world.sweep())).toEqual({ a: 'released' });
    });

    it("the deletions of other users don't put a release off for ever", async () => {
      const world = await inUse(['a', 'b'], usedBy);
      await world.deleteOwners('a');
      for (let minute = 0; minute <= 11; minute++, world.pass(1)) await world.event(`other-${minute}`);
      expect(await world.left()).toEqual(['b']);
    });

    it("a Milo claim goes at once, and the memory isn't read", async () => {
      const world = await leftAlone(cluster, proxy, { preset: 'milo-quota' });
      await cluster.create(deadClaim(world.namespace, 'a'));
      expect((await world.sweep()).counts.released).toBe(1);
      expect(proxy.requests.filter(({ path }) => path.includes('configmaps'))).toEqual([]);
    });

    it('a holder that is mended or deleted during a short wait is read again', async () => {
      const world = await leftAlone(cluster, proxy, { ...byName, trusted: true, confirmAfter: '1s' });
      const [[mended, deleted]] = await Promise.all([world.claims('mended', 'deleted'), world.owners('b')]);
      const product = reclaimer(proxy, world.rules);
      product.runtime.clock.sleep = async () =>
        void (await Promise.all([cluster.patch(mended, { spec: { owner: 'b' } }), cluster.delete(deleted)]));
      expect((await product.sweep()).findings).toEqual([]);
      expect([product.journal(), proxy.requests.filter(isWrite)]).toEqual([[], []]);
    });
  });

  describe('rule 18: only what was once seen in use is released', () => {
    it('a backup that brings the owners 40 minutes after their records loses none', async () => {
      const world = await inUse(['a', 'b', 'c', 'other']);
      await world.deleteOwners(...'abc');
      await Promise.all([...'abc'].map((name) => cluster.delete(lease(world.namespace, name, name))));
      await world.claims(...'abc');
      for (let sweeps = 0; sweeps < 3; sweeps++, world.pass(20))
        expect(codes(await world.sweep())).toEqual({ a: 'never-seen', b: 'never-seen', c: 'never-seen' });
    });

    it('of 20 records under a wrong field, the one that matches by chance proves nothing for the others', async () => {
      const world = await leftAlone(cluster, proxy);
      await Promise.all([world.claims(...numbered('c', 20)), world.owners('c-0')]);
      await world.sweep();
      await world.deleteOwners('c-0');
      await world.sweep();
      world.pass(11);
      expect((await world.sweep()).counts).toEqual({ checked: 20, held: 19, released: 1 });
    });

    it('a wrong field is not proven by an ownerReference that once kept the record', async () => {
      const world = await leftAlone(cluster, proxy);
      const [pool] = await world.owners('pool');
      const claim = await cluster.create(lease(world.namespace, 'a', 'wrong-field', referenceTo(pool)));
      expect((await world.sweep()).counts).toEqual({ checked: 1, live: 1 });
      await cluster.patch(claim, { metadata: { ownerReferences: null } });
      for (let sweeps = 0; sweeps < 2; sweeps++, world.pass(11))
        expect(codes(await world.sweep())).toEqual({ a: 'unproven' });
    });

    it('a goneWhen in the wrong case releases nothing, whatever the right one had seen', async () => {
      const goneWhen = (state: string) => ({ ...byName.owner, goneWhen: `owner.data.phase != "${state}"` });
      const world = await leftAlone(cluster, proxy, { ...byName, owner: goneWhen('Running') });
      const names = numbered('c', 5);
      await world.claims(...names);
      await cluster.createAll(names.map((name) => configMap(world.namespace, name, { data: { phase: 'Running' } })));
      await world.sweep();
      await cluster.create(configMap(world.namespace, 'done', { data: { phase: 'Succeeded' } }));
      await world.claims('done');
      await world.sweep();
      world.pass(11);
      expect(codes(await world.sweep())).toEqual({ done: 'released' });

      Object.assign(world.rules[0], { owner: goneWhen('running') });
      for (let sweeps = 0; sweeps < 2; sweeps++, world.pass(11))
        expect((await world.sweep()).counts).toEqual({ checked: 5, held: 5 });
    });

    it.each([
      ['the claims have ownerReferences too', true, { phase: 'Running' }],
      ['it fails on one owner', false, undefined],
    ])('nor does a wrong goneWhen if %s', async (_what, isReferenced, oddData) => {
      const owner = { ...byName.owner, goneWhen: 'owner.data.phase != "running"' };
      const world = await leftAlone(cluster, proxy, { ...byName, owner });
      const owners = await cluster.createAll(
        [{ phase: 'Running' }, oddData].map((data, at) => configMap(world.namespace, `c-${at}`, { data })),
      );
      await cluster.createAll(
        owners.map((it) =>
          lease(world.namespace, it.metadata.name, it.metadata.name, isReferenced ? referenceTo(it) : {}),
        ),
      );
      await world.event('c-0');
      for (let sweeps = 0; sweeps < 2; sweeps++, world.pass(11)) await world.sweep();
      expect(await world.left()).toEqual(['c-0', 'c-1']);
    });

    it("an event that names the owner's deletion will do, for an entry too", async () => {
      const world = await leftAlone(cluster, proxy, onDefaults(entries.rule));
      await cluster.create(roster(world.namespace, 'team', ['named', 'never-there']));
      await world.event('named', PROXIES);
      world.pass(11);
      expect((await world.sweep()).counts).toEqual({ checked: 2, held: 1, released: 1 });
      expect(await entries.standing(cluster, world.namespace)).toEqual(['never-there']);
    });

    it.each([
      ['has told the memory', undefined],
      ['met a fault', true],
    ])('an event that %s says nothing in its recheck for a record that came after it', async (_what, isNews) => {
      const world = await inUse(['waits', 'other']);
      await world.deleteOwners('waits');
      const scopes = [{ cluster: 'lab', hints: ['waits', 'restored'].map(world.deletion) }];
      const rechecks: any[] = [];
      await world.deliver({ version: 1, type: 'event', scopes }, rechecks);
      await world.claims('restored');
      const since = new Date(Date.now() - MINUTE).toISOString();
      expect(codes((await world.deliver({ ...rechecks[0], since, isNews })).report)).toEqual({
        waits: 'absence-unconfirmed',
        restored: 'never-seen',
      });
      world.pass(11);
      expect(codes(await world.sweep())).toEqual({ waits: 'released', restored: 'never-seen' });
    });

    describe('an event from before a record was restored says nothing for it', () => {
      const ago = (minutes: number) => new Date(Date.now() - minutes * MINUTE).toISOString();
      const own = (hint: object) => ({ version: 1, scopes: [{ cluster: 'lab', hints: [hint] }] });
      const call = ({ namespace, name }: any) => ({ resource: 'configmaps', namespace, name });
      const dated: [string, (hint: object) => object][] = [
        ['a log entry', (hint) => gkeLogEntry(call(hint), { timestamp: ago(1) })],
        ['an audit event', (hint) => auditEvent(call(hint), { stageTimestamp: ago(1) })],
        ['a recheck', (hint) => ({ ...own(hint), type: 'recheck', since: ago(1), isNews: true })],
      ];

      it.each(dated)('if %s is replayed', async (_what, message) => {
        const world = await inUse(['other']);
        await world.claims('restored');
        const config = writeTemp('reclaim.json', configFor(proxy, world.rules));
        const input = JSON.stringify(message(world.deletion('restored')));
        const { stdout } = await reclaim(['replay', '-', '--config', config, '--apply', '-o', 'json'], { input });
        expect(codes(JSON.parse(stdout))).toEqual({ restored: 'never-seen' });
      });

      it('if it has no date, and is replayed from an older file', async () => {
        const world = await inUse(['other']);
        await world.claims('restored');
        const saved = writeTemp('events.json', { type: 'DELETED', object: configMap(world.namespace, 'restored') });
        utimesSync(saved, new Date(ago(1)), new Date(ago(1)));
        const config = writeTemp('reclaim.json', configFor(proxy, world.rules));
        const { stdout } = await reclaim(['replay', saved, '--config', config, '--apply', '-o', 'json']);
        expect(codes(JSON.parse(stdout))).toEqual({ restored: 'never-seen' });
      });

      it('if it has no date, and is piped in, so that nothing tells its age', async () => {
        const world = await inUse(['other']);
        await world.claims('restored');
        const config = writeTemp('reclaim.json', configFor(proxy, world.rules));
        const input = JSON.stringify({ type: 'DELETED', object: configMap(world.namespace, 'restored') });
        const { stdout } = await reclaim(['replay', '-', '--config', config, '--apply', '-o', 'json'], { input });
        expect(codes(JSON.parse(stdout))).toEqual({ restored: 'never-seen' });
      });

      it.each(dated)('if %s comes late', async (_what, message) => {
        const world = await inUse(['other']);
        await world.claims('restored');
        expect(codes(await world.push(message(world.deletion('restored'))))).toEqual({ restored: 'never-seen' });
      });

      it("if a watch's event has lain in the queue, nor in its recheck", async () => {
        const world = await inUse(['other']);
        await world.claims('restored');
        const [event, rechecks] = [{ ...own(world.deletion('restored')), type: 'event' }, [] as object[]];
        expect(codes((await world.deliver(event, [], ago(1))).report)).toEqual({ restored: 'never-seen' });
        world.faults.push(({ path }) => (path.endsWith('/seatleases') ? 401 : undefined));
        await world.deliver(event, rechecks, ago(1));
        world.faults.pop();
        const queued = decodeValue(JSON.parse(JSON.stringify(rechecks[0]))).own;
        expect(codes((await world.deliver(queued)).report)).toEqual({ restored: 'never-seen' });
      });

      it('but it starts a wait anew all the same', async () => {
        const world = await inUse(['a', 'b']);
        await world.deleteOwners('a');
        await world.sweep();
        world.pass(60);
        const late = gkeLogEntry(call(world.deletion('a')), { timestamp: ago(90) });
        expect(codes(await world.push(late))).toEqual({ a: 'absence-unconfirmed' });
      });

      it.each([
        ['was written since, if it is late', { team: 'a' }, 2500, 5, 'never-seen'],
        ['was written since, if it is prompt', { team: 'a' }, 2500, 0, 'absence-unconfirmed'],
        ['was not written since', { team: 'a' }, 0, 5, 'absence-unconfirmed'],
        ['has no managedFields, as it was made empty', undefined, 0, 5, 'never-seen'],
      ])('of an entry in an older holder that %s', async (_what, labels, writtenAfterMs, minutesLate, code) => {
        const world = await leftAlone(cluster, proxy, onDefaults(entries.rule));
        const team = await cluster.create(merge(roster(world.namespace, 'team', ['named']), { metadata: { labels } }));
        const event = gkeLogEntry({ namespace: world.namespace, name: 'named' });
        // Kubernetes' timestamps are in whole seconds.
        await sleep(writtenAfterMs);
        if (writtenAfterMs) await cluster.patch(team, { metadata: { labels: { restored: 'yes' } } });
        world.pass(minutesLate);
        expect(codes(await world.push(event))).toEqual({ team: code });
      });
    });

    it('one that met a fault still speaks in its recheck for a record that was there before it', async () => {
      const world = await leftAlone(cluster, proxy);
      await world.claims('a');
      const rechecks: any[] = [];
      world.faults.push(({ path }) => (path.endsWith('/seatleases') ? 401 : undefined));
      const scopes = [{ cluster: 'lab', hints: [world.deletion('a')] }];
      await world.deliver({ version: 1, type: 'event', scopes }, rechecks);
      world.faults.pop();
      world.pass(2);
      const since = new Date(Date.now() - MINUTE).toISOString();
      expect(codes((await world.deliver({ ...rechecks[0], since })).report)).toEqual({ a: 'absence-unconfirmed' });
    });

    it("a finalizer is in use only if its owner was seen, and not for its holder's being alive", async () => {
      const { holder, finalizer, owner } = finalizers.rule as any;
      const rule = {
        type: 'finalizer',
        holder,
        finalizer,
        stuckFor: '0s',
        owner: { ...owner, name: { cel: 'self.metadata.name' } },
      };
      const world = await leftAlone(cluster, proxy, rule);
      const { apiVersion, kind } = finalizers.holders;
      const metadata = (name: string) => ({ namespace: world.namespace, name, finalizers: [finalizer] });
      const holders = await cluster.createAll(
        ['seen', 'never'].map((name) => ({ apiVersion, kind, metadata: metadata(name) })),
      );
      const seen = await cluster.create(httpProxy(world.namespace, 'seen'));
      await world.sweep();
      await Promise.all([seen, ...holders].map((object) => cluster.delete(object)));
      await world.sweep();
      world.pass(11);
      expect(codes(await world.sweep())).toEqual({ seen: 'released', never: 'never-seen' });
    });

    it('a dry run plans such a record and says that it needs approval, which a plan gives', async () => {
      const world = await leftAlone(cluster, proxy);
      await Promise.all([world.claims('a', 'b'), world.owners('b')]);
      const flags = ['--config', writeTemp('reclaim.json', JSON.stringify(configFor(proxy, world.rules)))];

      expect((await reclaim(['sweep', ...flags])).stdout).toMatch(/1 needs approval.*--plan/s);
      const { stdout: plan } = await reclaim(['sweep', ...flags, '-o', 'json']);
      expect(JSON.parse(plan).findings).toMatchObject([{ outcome: 'planned', needsApproval: true }]);
      expect(proxy.requests.filter(isWrite)).toEqual([]);
      expect(await reclaim(['sweep', ...flags, '--apply'])).toMatchObject({
        code: 1,
        stdout: expect.stringContaining('never seen in use'),
      });
      expect(await reclaim(['sweep', ...flags, '--plan', writeTemp('plan.json', plan), '--apply'])).toMatchObject({
        code: 0,
      });
      expect(await world.left()).toEqual(['b']);
    });

    it('explain says since when a record is missing, and when it will go', async () => {
      const world = await inUse(['a', 'b']);
      await world.deleteOwners('a');
      await world.sweep();
      const [{ checks }] = (await world.sweep({ name: 'a' }, { apply: false, explain: true })).findings;
      expect(checks!.map(({ answer }) => answer).join('\n')).toMatch(
        /since \d{4}-\S+Z, and the record goes at \d{4}-\S+Z/,
      );
    });
  });

  it('rule 11: 19 of 20 owners that vanish one event at a time are held', async () => {
    const names = numbered('c', 20);
    const world = await inUse(names);
    await world.deleteOwners(...names.slice(1));
    for (const name of names.slice(1)) await world.event(name);
    world.pass(11);
    for (const within of [{}, { namespace: world.namespace }])
      expect(
        codes(await world.sweep({ ...within, hints: [{ ...world.deletion('c-1'), heardAt: -Infinity }] })),
      ).toEqual({
        'c-1': 'brake',
      });
    expect((await world.sweep()).counts).toEqual({ checked: 20, live: 1, held: 19 });
  });

  describe('the memory', () => {
    const missingOf = async (world: any) =>
      (await world.memory()).find(({ metadata }: any) => metadata.name.endsWith('-missing'));

    it('holds no name, is written only when it changes, and forgets what is gone', async () => {
      const world = await inUse(['secret-a', 'secret-b']);
      const sizes = async () => (await world.memory()).map(({ binaryData }) => atob(binaryData.state).length);
      const before = await sizes();
      expect(JSON.stringify(await world.memory())).not.toContain('secret');
      proxy.requests.length = 0;
      await world.sweep();
      expect(proxy.requests.filter(isWrite)).toEqual([]);
      await cluster.delete(lease(world.namespace, 'secret-a', ''));
      await world.sweep();
      expect(await sizes()).toEqual([before[0] - 10]);
    });

    it("isn't forgotten by a run that reads only the records of a departing pod", async () => {
      const world = await inUse(['a', 'b']);
      await cluster.delete(await cluster.create(finalizedPods.pod(world.namespace, 'leaving')));
      world.rules.push(confined(finalizedPods.finalizer, world.namespace) as any);
      expect(codes(await world.sweep({ rules: ['forget'] }))).toEqual({ leaving: 'released' });
      await world.deleteOwners('a');
      expect(codes(await world.sweep())).toEqual({ a: 'absence-unconfirmed' });
    });

    it('loses nothing when several processes write it at once', async () => {
      const world = await leftAlone(cluster, proxy);
      const names = numbered('c', 8);
      await world.claims(...names);
      await Promise.all(names.map((name) => world.event(name)));
      world.pass(11);
      expect((await world.sweep()).counts).toEqual({ checked: 8, released: 8 });
    });

    it.each<[string, (copy: any) => Promise<unknown>]>([
      ['lost', (copy) => cluster.delete(copy)],
      [
        'damaged',
        (copy) => cluster.patch(copy, { binaryData: { state: btoa(atob(copy.binaryData.state).slice(0, -1) + '!') } }),
      ],
      ['overwritten with an old copy', (copy) => cluster.patch(copy, { binaryData: copy.binaryData })],
      [
        'made anew from an old copy',
        async (copy) => {
          await cluster.delete(copy);
          await cluster.create({ ...copy, metadata: { ...copy.metadata, uid: undefined, resourceVersion: undefined } });
        },
      ],
    ])('causes no release when it is %s, and a true orphan still goes', async (_what, spoil) => {
      const world = await inUse(['a', 'b']);
      await world.deleteOwners('a');
      await world.sweep();
      const copy = await missingOf(world);
      await world.owners('a');
      await world.sweep();
      world.pass(60);
      await world.deleteOwners('a');
      await spoil(copy);
      expect(codes(await world.sweep())).toEqual({ a: 'absence-unconfirmed' });
      world.pass(11);
      expect(codes(await world.sweep())).toEqual({ a: 'released' });
    });

    it.each([
      ['written', isWrite],
      ['read', () => true],
    ])('causes no release when it may not be %s', async (_what, isRefused) => {
      const world = await inUse(['a', 'b']);
      await world.deleteOwners('a');
      await world.sweep();
      world.faults.push((request) => (request.path.includes('/kube-reclaim/') && isRefused(request) ? 403 : undefined));
      await world.owners('a');
      expect((await world.sweep()).errors).toMatchObject([
        { message: expect.stringContaining('cannot keep the memory') },
      ]);
      world.pass(60);
      await world.deleteOwners('a');
      expect(codes(await world.sweep())).toEqual({ a: 'memory-refused' });
    });

    it('adds at most three requests to an event', async () => {
      const world = await inUse(['a', 'b', 'c']);
      await world.deleteOwners('a', 'b');
      await world.event('a');
      proxy.requests.length = 0;
      await world.event('b');
      expect(proxy.requests.filter(({ path }) => path.includes('/kube-reclaim/')).map(({ method }) => method)).toEqual([
        'GET',
        'PATCH',
      ]);
    });
  });
});
