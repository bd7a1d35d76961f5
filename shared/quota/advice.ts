import { commandFor, kubectlOn, targetOf } from '../cluster/commands.js';
import { formatKind, formatRef } from '../cluster/names.js';
import type { ControlPlane } from '../cluster/plane.js';
import { groupBy } from '../group-by.js';
import { excessOf, fullness, largestFirst, shareOf, sumOfFigures } from './figures.js';
import type { Quota, QuotaAdvice, QuotaHolder, QuotaResource } from './report.js';
import { systemOf } from './systems/index.js';
import { countOfKind } from './wording.js';

/** A command names at most this many objects, the largest. */
const MOST_NAMED = 10;

type Remedy = Pick<QuotaAdvice, 'amount' | 'action' | 'command'>;

export interface RankedAdvice {
  readonly advice: QuotaAdvice;
  /** The part of the limit that it would free. */
  readonly share: number;
  /** It would stop something that works. */
  readonly isInUse: boolean;
}

/** Every way to get some of this quota back. No command changes anything unasked: each is a dry run, asks, or only reads. */
export function adviceOn(plane: ControlPlane, quota: Quota): RankedAdvice[] {
  return quota.resources.flatMap((resource) => {
    const ranked = (remedy: Remedy, isInUse: boolean): RankedAdvice => ({
      advice: { cluster: quota.cluster, quota: quota.object, resource: resource.name, ...remedy },
      share: shareOf(remedy.amount, resource.hard ?? resource.reported) ?? 0,
      isInUse,
    });
    const unused = resource.holders.filter(({ state }) => state !== 'in-use');
    const alike = groupBy(unused, ({ state, reason, object }) =>
      [state, reason, formatKind(object), object.namespace].join(),
    );
    return [
      ...[
        ...correction(plane, quota, resource),
        ...Array.from(alike.values(), (some) => release(plane, quota, some)),
      ].map((it) => ranked(it, false)),
      ...largestUser(plane, resource).map((it) => ranked(it, true)),
    ];
  });
}

/** Each command once, by the most that it would free. What is in use is named only if there is nothing else. */
export function bestFirst(all: readonly RankedAdvice[]): QuotaAdvice[] {
  const sorted = all.toSorted((a, b) => b.share - a.share);
  const unused = sorted.filter(({ isInUse }) => !isInUse);
  const byCommand = groupBy(unused.length ? unused : sorted.slice(0, 1), ({ advice }) => advice.command);
  return Array.from(byCommand.values(), ([{ advice }]) => advice);
}

function correction(plane: ControlPlane, { object }: Quota, resource: QuotaResource): Remedy[] {
  const amount = excessOf(resource);
  const system = systemOf(object);
  if (!system || amount === undefined || amount.startsWith('-')) return [];
  const { controller, corrector } = system;
  if (!corrector)
    return [{ amount, action: `Check that ${controller} is running`, command: kubectlOn(plane, 'describe', object) }];
  return [
    {
      amount,
      action: 'Correct the figure, which counts what does not exist',
      command: sweep(plane, corrector, object.namespace),
    },
  ];
}

function release(plane: ControlPlane, quota: Quota, holders: readonly [QuotaHolder, ...QuotaHolder[]]): Remedy {
  const [{ object, state, reason }] = holders;
  const { namespace } = object;
  const kind = formatKind(object).toLowerCase();
  const [amount, them] = [
    sumOfFigures(holders),
    (adjective: string): string => countOfKind(holders.length, object, adjective),
  ];
  const releaser = systemOf(quota.object)?.releaser;

  if (state === 'stale') {
    if (releaser) return { amount, action: `Release ${them(state)}`, command: sweep(plane, releaser, namespace) };
    return {
      amount,
      action: `Find out why nothing collects ${them(state)}`,
      command: commandFor(plane, ['reclaim', 'scan'], { namespace }),
    };
  }
  if (state === 'terminating') {
    const command = commandFor(plane, ['reclaim', 'explain', targetOf(object)], { namespace });
    return { amount, action: `Find out what holds ${them(state)}`, command };
  }
  if (reason === 'unschedulable')
    return {
      amount,
      action: `Find out why no node takes ${them(reason)}`,
      command: kubectlOn(plane, 'describe', object),
    };

  const named = holders.slice(0, MOST_NAMED);
  const caution = reason === 'unmounted' ? ', if the data is no longer needed' : '';
  return {
    amount: sumOfFigures(named),
    action: `Delete ${countOfKind(named.length, object, reason)}${named.length < holders.length ? ` of ${holders.length}` : ''}${caution}`,
    command: commandFor(plane, ['kubectl', 'delete', '--interactive', kind, ...named.map((it) => it.object.name)], {
      namespace,
    }),
  };
}

function largestUser(plane: ControlPlane, resource: QuotaResource): Remedy[] {
  if ((fullness(resource) ?? 0) < 1) return [];
  const byOwner = groupBy(resource.holders, ({ owner, object }) => formatRef(owner ?? object));
  const users = Array.from(byOwner.values(), (some) => ({
    user: some[0].owner ?? some[0].object,
    amount: sumOfFigures(some),
  }));
  return largestFirst(users)
    .slice(0, 1)
    .map(({ user, amount }) => ({
      amount,
      action: `All of it is in use: raise the limit, or cut down ${user.kind} ${user.name}`,
      command: kubectlOn(plane, 'describe', user),
    }));
}

function sweep(plane: ControlPlane, preset: string, namespace: string | undefined): string {
  return commandFor(plane, ['reclaim', 'sweep', '--preset', preset], { namespace });
}
