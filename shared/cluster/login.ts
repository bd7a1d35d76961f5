import type { OutgoingHttpHeaders } from 'node:http';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import type { ExecSettings } from './exec-plugin.js';

/** One cluster and the user to be there. */
export interface Login {
  readonly cluster: Cluster;
  readonly user: User;
  /** Its name, if the login comes from a kubeconfig. */
  readonly context?: string | undefined;
  readonly tokenFile?: string | undefined;
  readonly plugin?: ExecSettings | undefined;
  readonly impersonation?: OutgoingHttpHeaders | undefined;
}
