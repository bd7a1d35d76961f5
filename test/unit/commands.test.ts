import { afterEach, expect, it, vi } from 'vitest';
import { commandFor, kubectlOn } from '../../shared/cluster/commands.js';

afterEach(() => vi.unstubAllEnvs());

const declaredIn = (declared: object, filled: object = {}) => ({
  ...declared,
  ...filled,
  source: { file: '/fleet.yaml', declared },
});
const planeOf = (cluster: any, context?: string, more: object = {}) => ({
  ...{ name: 'prod', pathPrefix: '', origin: { cluster, context } },
  ...more,
});
const lab = { kubeconfig: { path: '/my files/lab', context: 'lab' } };

it.each<[string, any, string, string, string?]>([
  ['the current context', planeOf({ kubeconfig: {} }, "a'b"), `--context 'a'\\''b'`, `--context 'a'\\''b'`],
  ['$KUBECONFIG', planeOf({ kubeconfig: {} }, 'a'), '--kubeconfig /k --context a', '--kubeconfig /k --context a', '/k'],
  [
    "a config's kubeconfig",
    planeOf(declaredIn(lab), 'lab'),
    `--kubeconfig '/my files/lab' --context lab`,
    '--config /fleet.yaml --cluster prod',
  ],
  [
    'a config that leaves the context open',
    planeOf(declaredIn({ kubeconfig: {} }, { kubeconfig: { context: 'a' } }), 'a'),
    '--context a',
    '--config /fleet.yaml --cluster prod --context a',
  ],
  [
    'a config with only rules',
    planeOf({ kubeconfig: {}, source: { file: '/rules.yaml' } }, 'a'),
    '--context a',
    '--config /rules.yaml --context a',
  ],
  [
    'a server with no kubeconfig',
    planeOf(declaredIn({ server: 'https://example.com' })),
    `--context '<context of cluster prod>'`,
    '--config /fleet.yaml --cluster prod',
    '/k',
  ],
  [
    'a GKE cluster of a config that is no file',
    planeOf({ gke: { project: 'p', location: 'l', cluster: 'c' } }),
    '--context gke_p_l_c',
    '--context gke_p_l_c',
  ],
  [
    "a project, and not its root's context",
    planeOf(declaredIn({ kubeconfig: {} }), 'root', { name: 'milo/a', pathPrefix: '/a' }),
    `--context '<context of cluster milo/a>'`,
    '--config /fleet.yaml --cluster milo/a --context root',
  ],
])('a printed command names %s', (_name, plane, forKubectl, forReclaim, kubeconfig = '') => {
  vi.stubEnv('KUBECONFIG', kubeconfig);
  const holder = { group: 'apps', kind: 'Deployment', namespace: 'shop', name: '-x;y' };
  expect(kubectlOn(plane, 'get', holder)).toBe(`kubectl ${forKubectl} get 'deployment.apps/-x;y' -n shop`);
  expect(commandFor(plane, ['reclaim', 'sweep'], { namespace: 'shop' })).toBe(`reclaim sweep -n shop ${forReclaim}`);
});

it('several kubeconfigs go in the environment', () => {
  vi.stubEnv('KUBECONFIG', '/a:/b');
  expect(commandFor(planeOf({ kubeconfig: {} }, 'a'), ['kubectl', 'version'])).toBe(
    'env KUBECONFIG=/a:/b kubectl --context a version',
  );
});
