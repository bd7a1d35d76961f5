interface Entry {
  key: string;
  value: string;
  mod_revision: string;
}

/** etcd's limit is 128. */
const OPERATIONS_PER_TRANSACTION = 100;
/** kube-apiserver takes its own time to start and stop serving a kind, so a change to these is not undone. */
const SERVED_KINDS = /^\/registry\/(apiextensions|apiregistration)\.k8s\.io\//;
const EVERYTHING = { key: btoa('/'), range_end: btoa('0') };

/**
 * Notes what an API server's etcd holds. The returned function puts that back, and says whether it could.
 * It goes behind the server, whose caches follow etcd, so that finalizers, webhooks and namespaces can't hold it up.
 */
export async function checkpoint(etcdUrl: string): Promise<() => Promise<boolean>> {
  async function call(method: string, body: object): Promise<{ kvs: Entry[] }> {
    const response = await fetch(`${etcdUrl}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd answered ${response.status}: ${await response.text()}`);
    return response.json() as Promise<{ kvs: Entry[] }>;
  }
  const saved = new Map((await call('range', EVERYTHING)).kvs.map((entry) => [entry.key, entry]));

  return async () => {
    const { kvs } = await call('range', { ...EVERYTHING, keys_only: true });
    const revisions = new Map(kvs.map(({ key, mod_revision }) => [key, mod_revision]));
    const keys = new Set([...saved.keys(), ...revisions.keys()]);
    const changed = [...keys].filter((key) => revisions.get(key) !== saved.get(key)?.mod_revision);
    if (changed.some((key) => SERVED_KINDS.test(atob(key)))) return false;

    const operations = changed.map((key) =>
      saved.has(key) ? { request_put: { key, value: saved.get(key)!.value } } : { request_delete_range: { key } },
    );
    while (operations.length > 0) await call('txn', { success: operations.splice(0, OPERATIONS_PER_TRANSACTION) });
    return true;
  };
}
