import { Bus } from '../bus/bus.js';
import { type Clock, systemClock } from '../clock.js';
import { Fleet } from '../cluster/fleet.js';
import { Pauses } from '../cluster/pauses.js';
import type { Config } from '../config/schema.js';
import { ConfigError } from '../errors.js';
import { openJournal } from '../journal/open.js';
import type { Receipts } from '../journal/receipt.js';
import type { Journal } from '../journal/record.js';
import { buildRules } from '../rules/registry.js';
import type { Rule } from '../rules/rule.js';
import { HolderIndexes } from './read/holder-index.js';

/** Where control planes come from: the config's clusters, or saved objects. */
export type Planes = Pick<Fleet, 'rootOf' | 'serversFor' | 'select' | 'close'>;

/** A config, made ready to run. It holds caches and no state, so losing it between invocations loses nothing. */
export interface Runtime {
  readonly config: Config;
  readonly rules: readonly Rule[];
  readonly fleet: Planes;
  readonly pauses: Pauses;
  readonly indexes: HolderIndexes;
  readonly bus: Bus;
  readonly journal: Journal | undefined;
  readonly receipts: Receipts | undefined;
  readonly clock: Clock;
  close(): Promise<void>;
}

/** Connects to nothing until it is used. */
export function createRuntime(config: Config, clock: Clock = systemClock, planes?: Planes): Runtime {
  if (!planes && config.clusters.length === 0) throw new ConfigError('the config names no clusters');

  const fleet =
    planes ??
    new Fleet(config.clusters, {
      concurrency: config.concurrency,
      timeoutMs: config.requestTimeout,
      clock,
    });
  const bus = new Bus(config.pubsub?.project);
  const indexes = new HolderIndexes(clock);
  const close = async (): Promise<void> => {
    indexes.close();
    fleet.close();
    await bus.close();
  };
  return {
    config,
    rules: buildRules(config.rules),
    fleet,
    pauses: new Pauses(clock),
    indexes,
    bus,
    ...openJournal(config.journal, bus),
    clock,
    close,
  };
}

/** For one call of the library, which leaves no connection open. */
export async function withRuntime<T>(config: Config, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const runtime = createRuntime(config);
  return work(runtime).finally(() => runtime.close());
}
