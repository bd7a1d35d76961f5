import { delimiter, resolve } from 'node:path';
import { shellLine } from '../format/shell.js';
import { formatKind, type ObjectRef } from './names.js';
import type { ControlPlane } from './plane.js';

/** As much of a control plane as a command needs. */
export type CommandTarget = Pick<ControlPlane, 'name' | 'origin' | 'pathPrefix'>;

/**
 * Builds every printed command. Pasted into a POSIX shell, it reaches the control plane that was read, whatever the
 * current context is and whatever its words hold. Where no kubeconfig leads there, `--context` is a placeholder that
 * names the cluster, so the command fails until it is filled in. Join the commands of a pipeline with ` | `.
 */
export function commandFor(
  plane: CommandTarget,
  [program, ...words]: readonly ['kubectl' | 'helm' | 'reclaim', ...string[]],
  { namespace }: { readonly namespace?: string | undefined } = {},
): string {
  const { cluster } = plane.origin ?? {};
  const source = program === 'reclaim' ? cluster?.source : undefined;
  const { file, declared } = source ?? {};
  // What the config says of the cluster needs no flag.
  const isLeftOpen = (key: 'path' | 'context'): boolean =>
    !declared || (!!declared.kubeconfig && declared.kubeconfig[key] === undefined);

  const files = isLeftOpen('path') ? kubeconfigsOf(plane) : [];
  const flags = [
    ...(file === undefined ? [] : ['--config', file]),
    ...(declared ? ['--cluster', plane.name] : []),
    ...(files.length === 1 ? ['--kubeconfig', ...files] : []),
    ...(isLeftOpen('context')
      ? [
          program === 'helm' ? '--kube-context' : '--context',
          contextOf(declared ? { ...plane, pathPrefix: '' } : plane),
        ]
      : []),
  ];
  const rest = [...words, ...(namespace === undefined ? [] : ['-n', namespace])];
  // No flag takes several kubeconfigs.
  const environment = files.length > 1 ? ['env', `KUBECONFIG=${files.join(delimiter)}`] : [];
  return shellLine([...environment, program, ...(program === 'kubectl' ? [...flags, ...rest] : [...rest, ...flags])]);
}

/** An object as a command line names it. */
export function targetOf(object: ObjectRef): string {
  return `${formatKind(object).toLowerCase()}/${object.name}`;
}

/** A kubectl command about one object, such as `kubectl describe pod/web -n shop`. */
export function kubectlOn(plane: CommandTarget, verb: string, object: ObjectRef, ...rest: string[]): string {
  return commandFor(plane, ['kubectl', ...verb.split(' '), targetOf(object), ...rest], { namespace: object.namespace });
}

/** Empty for kubectl's default file. */
function kubeconfigsOf({ origin }: CommandTarget): string[] {
  if (origin?.context === undefined) return [];
  const path = origin.cluster.kubeconfig?.path;
  const files = path === undefined ? (process.env.KUBECONFIG?.split(delimiter) ?? []) : [path];
  return files.filter(Boolean).map((file) => resolve(file));
}

function contextOf({ name, origin, pathPrefix }: CommandTarget): string {
  const gke = origin?.cluster.gke;
  // The name that `gcloud container clusters get-credentials` gives.
  const context = gke ? `gke_${gke.project}_${gke.location}_${gke.cluster}` : origin?.context;
  // A project's context is not its root's.
  return context !== undefined && !pathPrefix ? context : `<context of cluster ${name}>`;
}
