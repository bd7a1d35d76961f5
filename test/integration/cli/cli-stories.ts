import { parseAllDocuments } from 'yaml';
import {
  bucket,
  bundleState,
  claimFor,
  type Cluster,
  configMap,
  eventually,
  hierarchy,
  hncNamespace,
  hrq,
  httpProxy,
  type KubeObject,
  memberQuota,
  orphan,
  pieProbe,
  pod,
  writeTemp,
} from '../../sandbox/index.js';
import { configFor } from '../harness.js';

/** The flags for a config file with these rules. */
export const configFlags = (...config: Parameters<typeof configFor>): string[] => [
  '--config',
  writeTemp('reclaim.json', configFor(...config)),
];

/** A full bucket of `live + dead` claims. The dead ones are httpproxy-dead-0 and so on. */
export async function fullQuota(cluster: Cluster, ns: string, live: number, dead: number) {
  const owners = await cluster.createAll(Array.from({ length: live }, (_, n) => httpProxy(ns, `live-${n}`)));
  await cluster.createAll(owners.map((owner) => claimFor(owner)));
  return {
    orphans: await Promise.all(Array.from({ length: dead }, (_, n) => orphan(cluster, ns, `dead-${n}`))),
    bucket: await cluster.create(bucket(ns, live + dead, { status: { allocated: live + dead } })),
  };
}

/** A bundle that lists the ConfigMaps a, b, c and d, of which b and d are gone. */
export async function staleBundle(cluster: Cluster, ns: string): Promise<KubeObject> {
  const members = await cluster.createAll(['a', 'b', 'c', 'd'].map((name) => configMap(ns, name)));
  const bundle = await cluster.create(bundleState(ns, 'shop', members));
  await Promise.all([cluster.delete(members[1]!), cluster.delete(members[3]!)]);
  return bundle;
}

/** A new tree of three namespaces that uses 4 ConfigMaps, and whose quota says 6. */
export async function wrongTotal(cluster: Cluster, root: string): Promise<KubeObject> {
  const hard = { configmaps: '10' };
  const [quota] = await cluster.createAll([
    hrq(root, 'budget', hard, { configmaps: '6' }),
    hncNamespace(root),
    memberQuota(root, hard, { configmaps: '1' }),
    ...Object.entries({ apples: '2', pears: '1' }).flatMap(([child, configmaps]) => [
      hncNamespace(`${root}-${child}`, [root]),
      hierarchy(`${root}-${child}`, root),
      memberQuota(`${root}-${child}`, hard, { configmaps }),
    ]),
  ]);
  return quota!;
}

/** A terminating probe pod whose PieProbe is gone. */
export async function strandedPod(cluster: Cluster, ns: string): Promise<KubeObject> {
  await cluster.delete(await cluster.create(pieProbe(ns, 'standard')));
  const metadata = { labels: { 'pie-probe': 'standard' }, finalizers: ['pie.topolvm.io/pod'] };
  const stranded = await cluster.create(pod(ns, 'probe', { metadata }));
  await cluster.delete(stranded);
  return stranded;
}

/** The cells of each printed line. */
export const rowsOf = (text: string): string[][] => text.split('\n').map((line) => line.trim().split(/ {2,}/));

/** Applies what `reclaim rbac` printed, and returns a function that takes it back. */
export async function applyRbac(cluster: Cluster, yaml: string): Promise<() => Promise<unknown>> {
  const all = parseAllDocuments(yaml).map((document) => document.toJS());
  // The state's namespace stays, as nothing here would finish its deletion.
  if (all[0].kind === 'Namespace') await cluster.request('POST', '/api/v1/namespaces', all.shift());
  const objects = await cluster.createAll(all);
  // The authorizer reads from a cache, so each role is tried until it has arrived there.
  const allows = async (role: KubeObject): Promise<boolean> => {
    const { apiGroups, resources, resourceNames, verbs } = role.rules[0];
    const [resource, subresource] = resources[0].split('/');
    const { namespace } = role.metadata;
    const review = await cluster.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
      spec: {
        user: objects.find(({ subjects }) => subjects)!.subjects[0].name,
        resourceAttributes: {
          group: apiGroups[0],
          resource,
          subresource,
          namespace,
          name: resourceNames?.[0],
          verb: verbs[0],
        },
      },
    });
    return review.body.status.allowed;
  };
  const roles = objects.filter(({ rules }) => rules);
  for (const role of roles) await eventually(() => allows(role));
  return async () => {
    await Promise.all(objects.map((object) => cluster.delete(object)));
    for (const role of roles) await eventually(async () => !(await allows(role)));
  };
}
