import { GoogleAuth } from 'google-auth-library';
import * as z from 'zod';
import { type Clock, systemClock } from '../clock.js';
import type { GkeCluster } from '../config/clusters.js';
import type { Login } from './login.js';

// Without the second scope, RBAC sees the account's numeric id instead of its address.
const SCOPES = ['https://www.googleapis.com/auth/cloud-platform', 'https://www.googleapis.com/auth/userinfo.email'];

/** A credential rotation gives a cluster a new address and a new CA, and no 401 says so. */
const KEEP_ENDPOINT_MS = 10 * 60_000;

const description = z.object({
  endpoint: z.string().optional(),
  masterAuth: z.object({ clusterCaCertificate: z.string().optional() }).optional(),
  privateClusterConfig: z.object({ privateEndpoint: z.string().optional() }).optional(),
  controlPlaneEndpointsConfig: z
    .object({
      dnsEndpointConfig: z.object({ endpoint: z.string(), allowExternalTraffic: z.boolean() }).partial().optional(),
      ipEndpointsConfig: z.object({ publicEndpoint: z.string(), privateEndpoint: z.string() }).partial().optional(),
    })
    .optional(),
});

/** Logs in to a GKE cluster with Application Default Credentials. */
export class GkeLogin {
  readonly #auth: GoogleAuth;
  #cluster: Login['cluster'] | undefined;
  #lookedUpAt = 0;

  constructor(
    private readonly gke: GkeCluster,
    private readonly timeoutMs: number,
    private readonly clock: Clock = systemClock,
  ) {
    this.#auth = new GoogleAuth({ scopes: SCOPES, projectId: gke.project });
  }

  /** The library refreshes the token shortly before it expires. */
  async login(): Promise<Login> {
    const cluster = await this.#endpoint();
    const token = await this.#auth.getAccessToken();
    if (!token) throw new Error('Google returned no access token');
    return { cluster, user: { token } };
  }

  async #endpoint(): Promise<Login['cluster']> {
    const known = this.#cluster;
    if (known && this.clock.now() - this.#lookedUpAt < KEEP_ENDPOINT_MS) return known;
    this.#lookedUpAt = this.clock.now();
    // While GKE's own API is down, the endpoint that it last gave is most likely still right.
    return (this.#cluster = await (known ? this.#lookUp().catch(() => known) : this.#lookUp()));
  }

  async #lookUp(): Promise<Login['cluster']> {
    const { project, location, cluster: name } = this.gke;
    const api = process.env.CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER ?? 'https://container.googleapis.com/';
    const path = ['v1', 'projects', project, 'locations', location, 'clusters', name].map(encodeURIComponent);
    const reply = await this.#auth.request({ url: new URL(path.join('/'), api), timeout: this.timeoutMs });
    const cluster = description.parse(reply.data);

    const { dnsEndpointConfig: dns, ipEndpointsConfig: ip } = cluster.controlPlaneEndpointsConfig ?? {};
    const endpoint = this.gke.endpoint ?? (dns?.allowExternalTraffic ? 'dns' : 'public');
    const host = {
      dns: dns?.endpoint,
      public: ip?.publicEndpoint ?? cluster.endpoint,
      private: ip?.privateEndpoint ?? cluster.privateClusterConfig?.privateEndpoint,
    }[endpoint];
    if (!host) throw new Error(`GKE cluster ${name} has no ${endpoint} endpoint`);
    // The DNS endpoint has a public certificate, which the cluster's own CA would reject.
    const caData = endpoint === 'dns' ? undefined : cluster.masterAuth?.clusterCaCertificate;
    return { server: `https://${host}`, caData };
  }
}
