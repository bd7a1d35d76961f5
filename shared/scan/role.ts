import { Api } from '../cluster/api.js';
import { sameKind, SECRET } from '../cluster/names.js';
import type { Runtime } from '../reconcile/runtime.js';
import { ConfigError } from '../errors.js';
import { type Rbac, type RbacOptions, rbacObjects } from '../tools/rbac.js';
import { processPermissions } from '../tools/state-permissions.js';
import { PRODUCT } from '../version.js';
import { scannedKinds } from './kinds.js';

export interface ScanRbacOptions extends Omit<RbacOptions, 'readOnly'> {
  readonly cluster?: string | undefined;
  readonly withSecrets: boolean;
}

/** The RBAC that a scan of one server needs: to get and list the kinds that it serves now. */
export async function rbacForScan({ config, fleet }: Runtime, options: ScanRbacOptions): Promise<Rbac> {
  const { cluster, users, withSecrets, signal, name = `${PRODUCT}-scan` } = options;
  const [root, ...others] = fleet.serversFor(cluster).flatMap((server) => fleet.rootOf(server) ?? []);
  if (!root || others.length > 0) throw new ConfigError('RBAC is for one cluster: choose it with --cluster');

  const served = await new Api(root, { writable: false, signal }).served();
  const permissions = scannedKinds(served)
    .filter((resource) => withSecrets || !sameKind(resource, SECRET))
    .flatMap(({ group, plural }) =>
      ['get', 'list'].map((verb) => ({ rule: 'scan', verb, group, resource: plural, optional: false })),
    );
  const notes = [
    'This grants the kinds that are served now. Print it again when there are new ones.',
    withSecrets
      ? "Secrets are granted. A scan reads only their metadata, but RBAC can't grant less than the data."
      : "Secrets are left out, as RBAC can't grant their metadata alone. Scan with --skip secrets, or add --with-secrets here.",
    ...served.failures.map(({ apiVersion }) => `${apiVersion} does not answer, so nothing is granted on its kinds.`),
  ];
  const granted = [...permissions, ...processPermissions(config, options.leaderElect)];
  return { objects: rbacObjects(config, name, granted, users), notes };
}
