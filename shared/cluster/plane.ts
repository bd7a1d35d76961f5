import type { LimitFunction } from 'p-limit';
import type { ClusterConfig } from '../config/clusters.js';
import type { Transport } from './connection.js';
import type { Discovery } from './discovery.js';

/** How a control plane is reached, which its id and the printed commands go by. */
export interface PlaneOrigin {
  readonly cluster: ClusterConfig;
  /** The server's URL and the kubeconfig's context, as the latest login found them. */
  server?: string;
  context?: string | undefined;
}

/** One store of objects: a cluster, or one of the projects that a Milo server keeps apart by path. */
export interface ControlPlane {
  readonly name: string;
  /** The cluster's own `mode: dry-run`, which nothing overrides. */
  readonly dryRun: boolean;
  readonly connection: Transport;
  /** Always the root's: a project's own discovery may hide kinds that it serves. */
  readonly discovery: Discovery;
  readonly pathPrefix: string;
  /** Saved objects have none. */
  readonly origin?: PlaneOrigin | undefined;
  /** Why nothing may be released here for now, although it can be read. */
  readonly frozen?: (() => Promise<string | undefined>) | undefined;
  /** Keeps a project that hangs from taking every slot of its server. */
  readonly share?: LimitFunction;
}

/** Safety rule 12: nothing overrides a written `mode: dry-run`, be it the cluster's or the rule's. */
export function mayWrite(plane: ControlPlane, rule: { readonly mode?: string | undefined }): boolean {
  return !plane.dryRun && rule.mode !== 'dry-run';
}
