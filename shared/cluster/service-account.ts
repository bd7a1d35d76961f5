import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { Login } from './login.js';

/** Stands for the context's name, and so names the cluster in reports. */
export const IN_CLUSTER = 'in-cluster';

/** The login that Kubernetes gives to a Pod. Undefined outside one, or if it mounts no token. */
export function serviceAccountLogin(): (Login & { context: string }) | undefined {
  const {
    KUBERNETES_SERVICE_HOST: host,
    KUBERNETES_SERVICE_PORT: port,
    RECLAIM_SERVICE_ACCOUNT_DIR: folder = '/var/run/secrets/kubernetes.io/serviceaccount',
  } = process.env;
  const [tokenFile, namespaceFile] = [join(folder, 'token'), join(folder, 'namespace')];
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  return {
    context: IN_CLUSTER,
    inPod: true,
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
    cluster: { server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, caFile: join(folder, 'ca.crt') },
    user: { tokenFile },
  };
}
