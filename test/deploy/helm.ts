import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import {
  type Child,
  type Cluster,
  findTool,
  freePort,
  type KubeObject,
  projectRoot,
  spawnReclaim,
  tempDir,
  writeTemp,
} from '../sandbox/index.js';
import { mustRun } from './must-run.js';

export const CHART = join(projectRoot, 'infra/chart');

/** The release's name and its namespace, as the docs choose them. */
export const RELEASE = 'kube-reclaim';

export const helm = (...args: string[]): Promise<string> =>
  mustRun(findTool('helm')!, [`--namespace=${RELEASE}`, ...args], tempDir());

export const valuesFlag = (values: object): string => `--values=${writeTemp('values.json', values)}`;

/** The chart's objects, made with no cluster. */
export async function render(values: object = {}): Promise<KubeObject[]> {
  const text = await helm('template', RELEASE, CHART, valuesFlag(values));
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}

export async function tokenOf(cluster: Cluster, account: string): Promise<string> {
  const path = `/api/v1/namespaces/${RELEASE}/serviceaccounts/${account}/token`;
  return (await cluster.request('POST', path, { spec: {} })).body.status.token;
}

export interface PodProcess {
  child: Child;
  /** Where its one port is served. */
  url: string;
  /** Stands for `/`: each volume lies below it. */
  root: string;
  /** Runs what follows `kubectl exec … --`. */
  exec(line: string): Promise<string>;
}

/**
 * Does a kubelet's part for a Pod, with no container: it lays out the volumes, gets a token for the ServiceAccount, and
 * runs the container's arguments. Only the paths of the mounts and the address to listen on are changed.
 */
export async function runAsProcess(cluster: Cluster, spec: any): Promise<PodProcess> {
  const [root, port] = [tempDir(), await freePort()];
  const [{ args, env: variables, volumeMounts, ports, readinessProbe }] = spec.containers;
  const api = `/api/v1/namespaces/${RELEASE}`;
  const dataOf = async (path: string) => (await cluster.request('GET', `${api}/${path}`)).body.data;
  const mounts = volumeMounts.map(({ mountPath }: any) => mountPath).join('|');
  const moved = (text: string) => text.replace(new RegExp(`(?<=[= ])(${mounts})/`, 'g'), `${root}$&`);

  for (const { name, mountPath } of volumeMounts) {
    const { configMap, projected } = spec.volumes.find((volume: any) => volume.name === name);
    const folder = join(root, mountPath);
    writeTemp('.mounted', '', folder);
    for (const [file, text] of Object.entries<string>(configMap ? await dataOf(`configmaps/${configMap.name}`) : {}))
      writeTemp(file, moved(text), folder);
    for (const { secret } of projected?.sources ?? []) {
      const data = await dataOf(`secrets/${secret.name}`);
      for (const { key, path } of secret.items) writeTemp(path, Buffer.from(data[key], 'base64'), folder);
    }
  }

  const account = tempDir();
  writeTemp('token', await tokenOf(cluster, spec.serviceAccountName), account);
  writeTemp('namespace', RELEASE, account);
  copyFileSync(cluster.caFile, join(account, 'ca.crt'));

  const server = new URL(cluster.url);
  const env = {
    ...Object.fromEntries(variables.map(({ name, value }: any) => [name, value])),
    KUBERNETES_SERVICE_HOST: server.hostname,
    KUBERNETES_SERVICE_PORT: server.port,
    RECLAIM_SERVICE_ACCOUNT_DIR: account,
    // As on a read-only root file system, nothing can be made below it.
    HOME: '/dev/null',
    XDG_STATE_HOME: undefined,
  };
  const local = (arg: string) => moved(arg).replace(`=:${ports[0].containerPort}`, `=127.0.0.1:${port}`);
  const child = spawnReclaim(args.map(local), { env });
  const url = `http://127.0.0.1:${port}`;
  await child.until(async () => (await fetch(url + readinessProbe.httpGet.path)).ok);
  return { child, url, root, exec: (line) => mustRun('sh', ['-c', line], root, env) };
}
