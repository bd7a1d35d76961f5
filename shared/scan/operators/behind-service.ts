import { formatRef, type ObjectRef } from '../../cluster/names.js';
import type { Operator } from '../../report/problem.js';
import type { Scene } from '../scene.js';
import type { Backend } from '../services.js';
import { installationOf } from './installation.js';
import { UNSEEN } from './unseen.js';
import { runBy, type Workload, workloads } from './workloads.js';

/** The labels by which charts and Kustomize mark all the objects of one installation. */
const INSTALLATION_LABELS = ['app.kubernetes.io/instance', 'app.kubernetes.io/name', 'app'];

export interface ServiceCaller {
  readonly labels: Readonly<Record<string, string>> | undefined;
  /** The API groups that it guards, converts or serves, if they are not Kubernetes' own. */
  readonly groups: readonly string[];
}

/** The operator that a webhook or an APIService reaches, or once reached, through this Service. */
export async function operatorBehind(
  scene: Scene,
  backend: Backend,
  { labels = {}, groups }: ServiceCaller,
): Promise<Operator> {
  const { service, selector, endpoints } = backend;
  const nearby = (await scene.of(workloads))?.filter(({ object }) => object.namespace === service.namespace);
  const matching = (matches: (workload: Workload) => boolean): Workload[] => nearby?.filter(matches) ?? [];
  const wanted = Object.entries(selector ?? {});
  const selected = matching(
    ({ podLabels }) => wanted.length > 0 && wanted.every(([key, value]) => podLabels[key] === value),
  );
  const behind = runBy(selected, `${formatRef(service)} selects`);
  if (behind) return behind;
  if (endpoints?.length) {
    const isReady = endpoints.some((endpoint) => endpoint.isReady);
    const evidence = `${formatRef(service)} has ${isReady ? 'a ready endpoint' : 'endpoints, and none is ready'}.`;
    return { state: isReady ? 'running' : 'down', evidence };
  }
  if (!nearby) return UNSEEN;

  // The Service may be all that is missing, or its selector may be wrong.
  const alike = matching(
    ({ object, podLabels }) =>
      isNamedAlike(object, service) ||
      INSTALLATION_LABELS.some((key) => key in labels && podLabels[key] === labels[key]),
  );
  const found = runBy(alike, `seems to belong to ${formatRef(service)}`);
  const installation = found ?? (await scene.of(installationOf, { groups, names: [] }));
  if (
    installation === UNSEEN ||
    installation.user !== undefined ||
    installation.state === 'running' ||
    installation.state === 'down'
  )
    return installation;
  if (!endpoints) return { state: 'unknown', evidence: `The endpoints of ${formatRef(service)} are not known.` };
  const left = [...(backend.flaw === 'gone' ? [] : [service]), ...(installation.left ?? [])];
  return {
    state: 'gone',
    evidence: `No workload in namespace ${service.namespace ?? ''} belongs to that Service.`,
    left,
  };
}

/** As `cert-manager-webhook` for both, or `widget-controller-manager` and `widget-webhook-service`. */
function isNamedAlike(workload: ObjectRef, service: ObjectRef): boolean {
  const stemOf = ({ name }: ObjectRef): string =>
    name.replace(/(-(admission|webhooks?|service|svc|controller|manager|server))+$/, '');
  return stemOf(workload) === stemOf(service);
}
