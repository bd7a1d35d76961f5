import { onTestFinished } from 'vitest';
import { consume } from '../../../shared/queue/consume.js';
import { type Cluster, configMap, gkeLogEntry, type Proxy } from '../../sandbox/index.js';
import { MINUTE, reclaimer } from '../harness.js';
import { confined, lease, leases, onDefaults } from '../user-rules.js';

/** SeatLeases that name a ConfigMap, under a rule with every default but the grace. */
export const byName = { ...onDefaults(leases.rule), owner: { kind: 'ConfigMap', name: { cel: 'self.spec.owner' } } };

/** The product left alone in one namespace: a new instance for each call, and a proxy that moves the server's `Date`. */
export async function leftAlone(cluster: Cluster, proxy: Proxy, rule: object = byName) {
  const namespace = await cluster.namespace();
  const rules = [{ ...confined(rule, namespace), name: namespace }];
  let ahead = 0;
  const faults: ((request: any) => number | { status: number; body: object } | undefined)[] = [];
  proxy.reset();
  proxy.intercept(
    ({ query }) => !query.watch,
    async (request, { forward, reply }) => {
      const answer = faults.map((fault) => fault(request)).find(Boolean) ?? (await forward());
      const { status, body } = typeof answer === 'number' ? { status: answer, body: {} } : answer;
      reply(status, body, { date: new Date(Date.now() + ahead).toUTCString() });
    },
  );
  const instance = () => {
    const product = reclaimer(proxy, rules);
    onTestFinished(() => product.runtime.close());
    return product;
  };
  const memory = async () =>
    (await cluster.list('v1', 'ConfigMap', 'kube-reclaim')).filter(({ metadata }) =>
      metadata.name.startsWith(namespace),
    );

  return {
    namespace,
    rules,
    faults,
    memory,
    pass: (minutes: number) => void (ahead += minutes * MINUTE),
    sweep: (scope = {}, options = {}) => instance().sweep(scope, options),
    event: (name: string, call: object = { group: '', version: 'v1', resource: 'configmaps' }) =>
      instance().event(gkeLogEntry({ ...call, namespace, name })),
    push: (message: object) => instance().event(message),
    deletion: (name: string) => ({ transition: 'deleted', group: '', kind: 'ConfigMap', namespace, name }),
    /** Hands a queued message to a new instance. What that adds to the queue goes into `added`. */
    deliver(message: any, added: object[] = [], publishTime?: string) {
      const queue = { add: async (next: object) => void added.push(next) };
      const { signal } = new AbortController();
      const invocation = { runtime: instance().runtime, queue, log: () => undefined, signal, enforce: true };
      return consume(invocation, message, { publishTime });
    },
    owners: (...names: string[]) => cluster.createAll(names.map((name) => configMap(namespace, name))),
    deleteOwners: (...names: string[]) => Promise.all(names.map((name) => cluster.delete(configMap(namespace, name)))),
    claims: (...names: string[]) => cluster.createAll(names.map((name) => lease(namespace, name, name))),
    left: async () =>
      (await cluster.list('example.com/v1', 'SeatLease', namespace)).map(({ metadata }) => metadata.name),
  };
}

/** Each listed holder's code, by its name. */
export const codes = ({ findings }: any) =>
  Object.fromEntries(findings.map(({ holder, code }: any) => [holder.name, code]));
