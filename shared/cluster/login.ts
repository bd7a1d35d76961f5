import type { OutgoingHttpHeaders } from 'node:http';

/** Where an API server is, and how to recognise it. Fields that end in `Data` hold PEM as base64, as in a kubeconfig. */
export interface ApiServer {
  readonly server: string;
  readonly caFile?: string | undefined;
  readonly caData?: string | undefined;
  readonly skipTLSVerify?: boolean;
  readonly tlsServerName?: string | undefined;
  readonly proxyUrl?: string | undefined;
  readonly disableCompression?: boolean;
}

export interface Credentials {
  readonly token?: string | undefined;
  readonly tokenFile?: string | undefined;
  /** `user:password`. */
  readonly basicAuth?: string | undefined;
  readonly certFile?: string | undefined;
  readonly certData?: string | undefined;
  readonly keyFile?: string | undefined;
  readonly keyData?: string | undefined;
}

/** A kubeconfig user's `exec`. */
export interface ExecSettings {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: readonly { readonly name: string; readonly value: string }[];
  readonly installHint?: string | undefined;
  readonly interactiveMode: 'Never' | 'IfAvailable' | 'Always';
  readonly provideClusterInfo: boolean;
  /** What the kubeconfig's cluster has to say to plugins. */
  readonly clusterConfig?: unknown;
}

/** One cluster and the user to be there. */
export interface Login {
  readonly cluster: ApiServer;
  readonly user: Credentials;
  /** Its name, if the login comes from a kubeconfig. */
  readonly context?: string | undefined;
  /** The login is the service account of the Pod that this runs in, so no kubectl knows its `context`. */
  readonly inPod?: boolean;
  /** The namespace that kubectl would take by default. */
  readonly namespace?: string | undefined;
  readonly plugin?: ExecSettings | undefined;
  readonly impersonation?: OutgoingHttpHeaders | undefined;
}
