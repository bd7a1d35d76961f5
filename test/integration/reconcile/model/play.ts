import { expect } from 'vitest';
import type { Report } from '../../../../shared/report/report.js';
import { auditEvent, type Cluster, gkeLogEntry, type Proxy } from '../../../sandbox/index.js';
import { MINUTE, reclaimer } from '../../harness.js';
import { check, type Duty, EVERYTHING, NOTHING } from './duty.js';
import type { Operation } from './operations.js';
import { keyOf, type ModelRecord, type Place } from './oracle.js';
import { RIGHT_RULES, WRONG_RULES } from './rules.js';
import { deletionOf, type Happening, World } from './world.js';

/** The longest that a pause may take to be seen. */
const PAUSE_LAG_MS = 10_000;

/** Plays one history, checking after each step. It returns how many steps applied, and counts what they led to. */
export async function play(
  cluster: Cluster,
  proxy: Proxy,
  history: Operation[],
  seen: Record<string, number>,
): Promise<number> {
  const world = new World(cluster);
  const { oracle, undelivered } = world;
  const product = reclaimer(proxy, [...RIGHT_RULES, ...WRONG_RULES]);
  // No controller is here to revert a total, so there is nothing to wait for.
  product.runtime.clock.sleep = async () => undefined;

  const runs = new Set<string>();
  const count = (what: string) => void (seen[what] = (seen[what] ?? 0) + 1);

  const lookAtAll = () => oracle.records.forEach((record) => oracle.look(record));

  function note(report: Report, mayRestore = false): Report {
    for (const { rule, outcome } of report.findings) count(`${rule} ${outcome}`);
    if (runs.has(report.runId)) count(report.counts.released ? 'merged event that released' : 'merged event');
    runs.add(report.runId);
    expect(report.errors).toEqual([]);
    // Unless an owner appears during the run, a claim that is put back should never have been deleted.
    const forbidden = (rule: string) => [
      'failed',
      ...(mayRestore ? [] : ['restored']),
      ...(WRONG_RULES.some(({ name }) => name === rule) ? ['planned', 'released'] : rule === 'seats' ? [] : ['held']),
    ];
    expect(report.findings.filter(({ rule, outcome }) => forbidden(rule).includes(outcome))).toEqual([]);
    return report;
  }

  /** However events are merged, each is answered after its own work. */
  async function deliverOne(happening: Happening, form: string): Promise<void> {
    const own = oracle.records.filter((record) => concerns(happening, record));
    for (const record of own) oracle.look(record, happening.name ? 'by name' : 'by kind');
    note(await product.event(messageOf(happening, form)));
    const due = own.filter((record) => oracle.isDue(record));
    const ids = due.length ? (await world.observe()).ids : undefined;
    expect(due.filter(({ id }) => ids?.has(id))).toEqual([]);
  }

  async function deliver(events: { happening: Happening; form: string }[]): Promise<Duty> {
    // All are awaited even if one fails, or they would run on into the next history.
    const results = await Promise.allSettled(events.map(({ happening, form }) => deliverOne(happening, form)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    return {
      mayWrite: true,
      covers: (record) => events.some(({ happening }) => concerns(happening, record)),
      totals: events.some(({ happening }) => happening.kind === 'HierarchyConfiguration'),
    };
  }

  /** The owner is created again, with no new claim, while the deletes of its claims are held up. */
  async function returnDuringSweep(place: Place): Promise<Duty> {
    const claims = oracle.records.filter(({ owner }) => owner.kind !== 'Pod' && keyOf(owner) === keyOf(place));
    let returned: Promise<void> | undefined;
    const race = proxy.intercept(
      ({ method, path }) => method === 'DELETE' && claims.some(({ id }) => path.endsWith(`/${id}`)),
      () => (returned ??= world.create(place, { unrecorded: true })),
    );
    lookAtAll();
    const { findings } = note(await product.sweep().finally(race.remove), true);
    // A claim that was put back knows its owner by name only.
    const restored = findings.filter(({ outcome }) => outcome === 'restored').map(({ holder }) => holder.name);
    for (const claim of claims) if (restored.includes(claim.id)) claim.uid = undefined;
    return EVERYTHING;
  }

  function wait(minutes: number): void {
    product.advance(minutes * MINUTE);
    oracle.minutes += minutes;
  }

  async function setPaused(namespace: string, paused: boolean): Promise<Duty> {
    await world.setPaused(namespace, paused);
    product.skew(PAUSE_LAG_MS);
    return NOTHING;
  }

  /** Undefined if there is nothing for the operation to act on. */
  async function perform(step: Operation): Promise<Duty | undefined> {
    const choose = <T>(items: T[]) => items[('pick' in step ? step.pick : 0) % items.length];
    switch (step.op) {
      case 'create':
        return world.create(step, step).then(() => NOTHING);
      case 'recreate':
      case 'delete': {
        const owner = choose([...oracle.owners.values()]);
        return owner && (step.op === 'delete' ? world.delete(owner) : world.create(owner, step)).then(() => NOTHING);
      }
      case 'deleteCollection':
        return world.deleteCollection(step).then(() => NOTHING);
      case 'claimAhead':
        return world.claimAhead(step.namespace, step.name).then(() => NOTHING);
      case 'deletePod': {
        const record = choose(oracle.records.filter((it) => it.owner.kind === 'PieProbe' && !it.podTerminating));
        return record && world.deletePod(record).then(() => NOTHING);
      }
      case 'startWorker':
        return world.startWorker(step).then(() => NOTHING);
      case 'stopWorker': {
        const workers = oracle.records.flatMap(({ owner }) => (owner.kind === 'Pod' ? owner : []));
        const worker = choose(workers.filter(({ terminating, held }) => !terminating || held));
        return worker && world.stopWorker(worker).then(() => NOTHING);
      }
      case 'move':
        return world.move(step.namespace, step.parent).then(() => NOTHING);
      case 'use':
        return world.use(step.namespace, step.used).then(() => NOTHING);
      case 'drop':
        return undelivered.splice(step.pick % undelivered.length, 1).length ? NOTHING : undefined;
      case 'forge':
        return deliver([{ happening: deletionOf(step), form: 'gke' }]);
      case 'deliver': {
        const events = step.together.flatMap(({ pick, repeat, form }) => {
          const at = pick % undelivered.length;
          const taken = repeat ? undelivered.slice(at, at + 1) : undelivered.splice(at, 1);
          return taken.map((happening) => ({ happening, form }));
        });
        return events.length ? deliver(events) : undefined;
      }
      case 'burst': {
        const events = step.together.map(({ pick, form }) => ({
          happening: undelivered[pick % undelivered.length],
          form,
        }));
        return undelivered.length ? deliver(events) : undefined;
      }
      case 'skew':
        product.skew(step.minutes * MINUTE);
        return NOTHING;
      case 'pause':
        return setPaused(step.namespace, true);
      case 'resume':
        return oracle.paused.size ? setPaused(choose([...oracle.paused]), false) : undefined;
      case 'returnDuringSweep': {
        const due = oracle.records.filter((record) => oracle.isDue(record));
        const places = due.flatMap(({ owner }) => (owner.kind === 'HTTPProxy' ? owner : []));
        const place = choose(places.filter((it) => !oracle.owners.has(keyOf(it))));
        return place && returnDuringSweep(place);
      }
      case 'seat':
        return world.seat(step.namespace, step.name).then(() => NOTHING);
      case 'wait':
        wait(step.minutes);
        return NOTHING;
      case 'sweep':
        if (step.apply) lookAtAll();
        note(await product.sweep({}, { apply: step.apply }));
        return step.apply ? EVERYTHING : NOTHING;
    }
  }

  try {
    await world.reset();
    // The ledger's own turn would hide a wrong order, so that is checked as the finalizer is removed.
    proxy.intercept(
      ({ method, path }) => method === 'PATCH' && path.includes('/pods/'),
      ({ path }) => world.noteIfStillListed(path.split('/').at(-1)!),
    );
    let performed = 0;
    for (const [index, step] of history.entries()) {
      const duty = await perform(step);
      if (!duty) continue;
      performed++;
      await check(world, duty, product.journal, `After step ${index + 1}, ${step.op}`);
    }

    for (const namespace of oracle.paused) await setPaused(namespace, false);
    lookAtAll();
    note(await product.sweep());
    await check(world, EVERYTHING, product.journal, 'After the last sweep but one');
    wait(11);
    const { ok, counts } = note(await product.sweep());
    await check(world, EVERYTHING, product.journal, 'After the final sweep');
    const isKnown = [...oracle.members.keys()].every((namespace) => oracle.trueTotal(namespace) !== undefined);
    expect(ok).toBe(isKnown && !counts.held);
    return performed;
  } finally {
    await product.runtime.close();
    proxy.reset();
  }
}

function concerns({ kind, namespace, name }: Happening, { id, owner }: ModelRecord): boolean {
  if (kind === 'Pod') return name === (owner.kind === 'Pod' ? owner.name : id);
  return kind === owner.kind && namespace === owner.namespace && (name ?? owner.name) === owner.name;
}

function messageOf(happening: Happening, form: string): object {
  const { verb, group, version, kind, namespace, name } = happening;
  if (form === 'gke') return gkeLogEntry(happening);
  // A watch has no event for a whole collection.
  if (form === 'audit' || !name) return auditEvent(happening);
  const object = { apiVersion: group ? `${group}/${version}` : version, kind, metadata: { namespace, name } };
  return { type: verb === 'delete' ? 'DELETED' : 'MODIFIED', object };
}
