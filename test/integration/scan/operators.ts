import { type KubeObject, merge, pod } from '../../sandbox/index.js';

const RBAC = 'rbac.authorization.k8s.io';

export const deployment = (namespace: string, name: string, replicas = 1): KubeObject => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace, name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { ...pod('', '').spec, serviceAccountName: name } },
  },
});

/** The RBAC by which the ServiceAccount NAMESPACE/NAME may change every kind of an API group. */
export const grantOf = (group: string, namespace: string, name: string): KubeObject[] => [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } },
  {
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRole',
    metadata: { name },
    rules: [{ apiGroups: [group], resources: ['*'], verbs: ['update'] }],
  },
  {
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  },
];

/** Its Service must be headless, so that the API server never dials this. */
export const endpointOf = (service: string, overrides?: object): KubeObject => ({
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { namespace: 'default', name: service, labels: { 'kubernetes.io/service-name': service } },
  addressType: 'FQDN',
  endpoints: [merge({ addresses: ['pod.invalid'] } as any, overrides)],
});
