import fc from 'fast-check';
import { volumeClaim } from '../../sandbox/index.js';

// Random but valid objects for one namespace, with every field that Kubernetes' quota evaluators read.

const some = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = <T>(arbitrary: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const oneOf = fc.constantFrom;
const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>, minLength = 0) =>
  fc.array(item, { minLength, maxLength, size: 'max' });
const named = (prefix: string, items: object[]) => items.map((item, at) => ({ ...item, name: `${prefix}-${at}` }));

const [PRIORITIES, STORAGE, DEVICES, SPEEDS] = [
  ['low', 'high'],
  ['gold', 'iron'],
  ['gpu', 'nic'],
  ['fast', 'slow'],
];

export const CLUSTER_OBJECTS = [
  ...PRIORITIES.map((name, value) => ({
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name },
    value,
  })),
  {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'sandboxed' },
    handler: 'kata',
    overhead: { podFixed: { cpu: '250m', memory: '120Mi' } },
  },
];

const small = fc.record({
  cpu: some(oneOf('0', '1m', '100m', '0.5', '1')),
  memory: some(oneOf('0', '1', '64Mi', '100M', '1e6')),
});
const large = fc.record({ cpu: some(oneOf('1', '1500m', '2')), memory: some(oneOf('129e6', '1Gi', '1.5Gi')) });

const resources = fc
  .tuple(small, large, some(oneOf('1Gi', '5G')), rarely(oneOf('1', '3')), rarely(oneOf('2Mi', '8Mi')), fc.boolean())
  .map(([requests, limits, disk, gpu, pages, limitsDisk]) => ({
    requests: { ...requests, 'ephemeral-storage': disk },
    limits: {
      ...limits,
      ...(limitsDisk && { 'ephemeral-storage': '9Gi' }),
      'example.com/gpu': gpu,
      ...(pages && { 'hugepages-2Mi': pages, memory: '2Gi' }),
    },
  }));

const container = fc.record({ image: oneOf('app'), resources: fc.option(resources, { nil: undefined, freq: 3 }) });
const initContainer = fc
  .tuple(container, some(oneOf('Always')))
  .map(([it, restartPolicy]) => ({ ...it, restartPolicy }));

/** What a kubelet says of a container that is being resized. */
const resize = some(
  fc.record({ resources: some(fc.record({ requests: small, limits: large })), allocatedResources: some(large) }),
);

const term = oneOf({}, { namespaces: ['other'] }, { namespaceSelector: {} }).map((it) => ({
  ...it,
  topologyKey: 'zone',
}));
const terms = fc.oneof(
  term.map((it) => ({ requiredDuringSchedulingIgnoredDuringExecution: [it] })),
  term.map((podAffinityTerm) => ({
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm }],
  })),
);

const pod = fc
  .record({
    containers: upTo(3, container, 1).map((it) => named('main', it)),
    initContainers: upTo(3, initContainer).map((it) => named('init', it)),
    resources: rarely(
      fc.record({
        requests: fc.record({ cpu: some(oneOf('13', '20')), memory: some(oneOf('13Gi')) }),
        limits: fc.record({ cpu: some(oneOf('30')), memory: some(oneOf('30Gi')) }),
      }),
    ),
    runtimeClassName: rarely(oneOf('sandboxed')),
    priorityClassName: some(oneOf(...PRIORITIES)),
    activeDeadlineSeconds: rarely(oneOf(600)),
    affinity: rarely(fc.record({ podAffinity: some(terms), podAntiAffinity: some(terms) })),
  })
  .chain((spec) => {
    const statusesOf = (containers: { name: string }[]) =>
      fc.tuple(
        ...containers.map(({ name }) =>
          resize.map((it) => ({ ...it, name, image: 'app', imageID: '', ready: true, restartCount: 0 })),
        ),
      );
    const status = fc.record({
      phase: oneOf('Pending', 'Running', 'Running', 'Running', 'Succeeded', 'Failed'),
      containerStatuses: some(statusesOf(spec.containers)),
      initContainerStatuses: some(statusesOf(spec.initContainers)),
      conditions: rarely(
        oneOf('Infeasible', 'Deferred').map((reason) => [{ type: 'PodResizePending', status: 'True', reason }]),
      ),
    });
    return fc.record({
      apiVersion: oneOf('v1'),
      kind: oneOf('Pod'),
      spec: oneOf({ ...spec, nodeName: 'lost' }),
      status: some(status),
      grace: rarely(oneOf(1, 3600)),
    });
  });

const claim = fc
  .record({
    size: oneOf('1Gi', '200Mi', '5G', '1500m', '1.1Gi'),
    storageClassName: some(oneOf('', ...STORAGE)),
    beta: rarely(oneOf(...STORAGE)),
    volumeAttributesClassName: some(oneOf(...SPEEDS)),
    status: some(
      fc.record({
        allocatedResources: some(fc.record({ storage: oneOf('100Mi', '7Gi') })),
        currentVolumeAttributesClassName: some(oneOf(...SPEEDS)),
        modifyVolumeStatus: rarely(
          fc.record({ status: oneOf('Pending'), targetVolumeAttributesClassName: oneOf(...SPEEDS) }),
        ),
      }),
    ),
  })
  .map(({ size, beta, status, ...spec }) => {
    const metadata = { annotations: { 'volume.beta.kubernetes.io/storage-class': beta } };
    return volumeClaim('', '', size, {
      spec: { ...spec, ...(beta && { storageClassName: undefined }) },
      metadata,
      ...(status && { status }),
    });
  });

const service = fc
  .tuple(
    oneOf(
      {},
      { type: 'NodePort' },
      { type: 'LoadBalancer' },
      { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false },
    ),
    oneOf(1, 2, 3),
  )
  .map(([spec, length]) => ({
    apiVersion: 'v1',
    kind: 'Service',
    spec: {
      ...spec,
      ports: named(
        'port',
        Array.from({ length }, (_, at) => ({ port: 80 + at })),
      ),
    },
  }));

const devices = fc
  .tuple(oneOf(...DEVICES), oneOf({}, { count: 2 }, { count: 5 }, { allocationMode: 'All' }))
  .map(([deviceClassName, it]) => ({ ...it, deviceClassName }));
const deviceRequest = fc.oneof(
  fc.record({ exactly: devices }),
  fc.record({ firstAvailable: upTo(3, devices, 1).map((it) => named('choice', it)) }),
);
const deviceClaim = upTo(3, deviceRequest).map((it) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'ResourceClaim',
  spec: { devices: { requests: named('request', it) } },
}));

const plain = oneOf(
  { apiVersion: 'v1', kind: 'ConfigMap' },
  { apiVersion: 'v1', kind: 'Secret' },
  { apiVersion: 'example.com/v1', kind: 'Roster' },
);

const COMPUTE = ['cpu', 'memory'].flatMap((name) => [name, `requests.${name}`, `limits.${name}`]);
const BY_CLASS = STORAGE.flatMap((name) =>
  ['requests.storage', 'persistentvolumeclaims'].map((key) => `${name}.storageclass.storage.k8s.io/${key}`),
);
/** The server lets a quota of any scope have these. */
const QUALIFIED = [
  ...BY_CLASS,
  ...DEVICES.map((name) => `${name}.deviceclass.resource.k8s.io/devices`),
  ...[
    'pods',
    'services',
    'persistentvolumeclaims',
    'configmaps',
    'rosters.example.com',
    'resourceclaims.resource.k8s.io',
  ].map((it) => `count/${it}`),
  'requests.example.com/gpu',
];
/** Kubernetes counts none of these. */
export const UNCOUNTED = [
  'limits.example.com/gpu',
  'example.com/gpu',
  'count/events',
  'count/nodes',
  'count/nothings.example.com',
];
const UNSCOPED = [
  ...[
    'ephemeral-storage',
    'requests.ephemeral-storage',
    'limits.ephemeral-storage',
    'hugepages-2Mi',
    'requests.hugepages-2Mi',
  ],
  ...[
    'services',
    'services.nodeports',
    'services.loadbalancers',
    'configmaps',
    'secrets',
    'resourcequotas',
    'replicationcontrollers',
  ],
];
const STORAGE_KEYS = ['requests.storage', 'persistentvolumeclaims'];

const byClass = (scopeName: string, names: string[]) =>
  fc.oneof(
    fc.record({ scopeName: oneOf(scopeName), operator: oneOf('Exists', 'DoesNotExist') }),
    fc.record({
      scopeName: oneOf(scopeName),
      operator: oneOf('In', 'NotIn'),
      values: fc.subarray(names, { minLength: 1 }),
    }),
  );

const quotaOf = (keys: string[], scope: object = {}) => ({
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  spec: { hard: Object.fromEntries([...keys, ...QUALIFIED, ...UNCOUNTED].map((key) => [key, '1E'])), ...scope },
});

const podQuota = fc
  .tuple(
    some(oneOf('Terminating', 'NotTerminating')),
    some(oneOf('BestEffort', 'NotBestEffort')),
    rarely(oneOf('CrossNamespacePodAffinity', 'PriorityClass')),
    some(byClass('PriorityClass', PRIORITIES)),
  )
  .map(([deadline, quality, other, priority]) =>
    quotaOf(['pods', ...(quality === 'BestEffort' ? [] : COMPUTE)], {
      scopes: [deadline, quality, other].filter(Boolean),
      ...(priority && { scopeSelector: { matchExpressions: [priority] } }),
    }),
  );
const claimQuota = byClass('VolumeAttributesClass', SPEEDS).map((it) =>
  quotaOf(STORAGE_KEYS, { scopeSelector: { matchExpressions: [it] } }),
);

export const namespaceContent: fc.Arbitrary<{ objects: any[]; quotas: any[] }> = fc.record({
  objects: fc
    .tuple(upTo(8, pod, 4), upTo(4, claim), upTo(2, service), upTo(2, deviceClaim), upTo(3, plain))
    .map((all) => all.flat()),
  quotas: fc
    .tuple(podQuota, podQuota, podQuota, claimQuota)
    .map((scoped) => [quotaOf(['pods', ...COMPUTE, ...STORAGE_KEYS, ...UNSCOPED]), ...scoped]),
});
