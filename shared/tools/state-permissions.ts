import { CONFIG_MAPS, LEASES } from '../cluster/built-in.js';
import type { Config } from '../config/schema.js';
import type { CommonConfig } from '../rules/schema.js';
import type { Permission } from './permissions.js';

// What is needed in `state.namespace`, where kube-reclaim keeps what must outlast a run.

const TO_KEEP = ['get', 'create', 'patch'];

/** A dry run reads the memory, and never writes it. */
export function memoryPermissions(config: Config, rule: CommonConfig, readOnly: boolean): Permission[] {
  const verbs = readOnly || rule.mode === 'dry-run' ? ['get'] : TO_KEEP;
  return rule.remembers ? inState(config, rule.name, CONFIG_MAPS, verbs) : [];
}

/** What was notified and the leader's Lease, which a dry run writes too. */
export function processPermissions(config: Config, leaderElect = false): Permission[] {
  return [
    ...(config.notify.length ? inState(config, 'notify', CONFIG_MAPS, TO_KEEP) : []),
    ...(leaderElect ? inState(config, 'leader-elect', LEASES, TO_KEEP) : []),
  ];
}

function inState({ state }: Config, rule: string, { group, plural }: typeof LEASES, verbs: string[]): Permission[] {
  return verbs.map((verb) => ({ rule, verb, group, resource: plural, namespace: state.namespace, optional: false }));
}
