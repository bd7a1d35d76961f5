import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext, type SecureContextOptions } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { LRUCache } from 'lru-cache';
import { type Clock, within } from '../clock.js';
import type { ClusterConfig } from '../config/clusters.js';
import { ConfigError, messageOf } from '../errors.js';
import { decodeText } from '../format/text.js';
import { agentFor } from './agent.js';
import { ExecPlugin } from './exec-plugin.js';
import { Fault } from './fault.js';
import type { GkeLogin } from './gke.js';
import { loadKubeconfig } from './kubeconfig.js';
import type { Login } from './login.js';
import { proxyFor } from './proxy.js';

/** What a request needs in order to reach a server and be recognised there. */
export interface Route {
  readonly server: URL;
  readonly options: Omit<RequestOptions, 'headers'> & { readonly headers: OutgoingHttpHeaders };
}

export type LoginSource = (afterRejection: boolean) => Promise<Login>;

/** How long a token is used before its file, plugin or library is asked again. Each has a longer cache of its own. */
const REUSE_MS = 10_000;

export function loginSource(
  { gke, kubeconfig, server, caFile, tokenFile }: ClusterConfig,
  timeoutMs: number,
): LoginSource {
  if (gke) {
    let google: GkeLogin | undefined;
    return async (afterRejection) => {
      if (!google || afterRejection) google = new (await import('./gke.js')).GkeLogin(gke, timeoutMs);
      return google.login();
    };
  }
  if (server) return () => Promise.resolve({ cluster: { server, caFile }, user: { tokenFile } });
  // Pinned at first use: a later `kubectl config use-context` must not move a running process to another cluster.
  let context: string | undefined;
  return () => {
    const login = loadKubeconfig({ path: kubeconfig?.path, context: context ?? kubeconfig?.context });
    context = login.context;
    return Promise.resolve(login);
  };
}

/** Turns a login into TLS options and headers, and keeps one agent alive across token changes. */
export class Access {
  readonly #plugin: ExecPlugin;
  /** However long a login takes, every request waits for the same one. */
  readonly #current: LRUCache<'route', Route>;
  #pool: { identity: string; agent: Agent; secureContext: SecureContext } | undefined;
  #rejected = false;

  constructor(
    readonly source: LoginSource,
    clock: Clock,
    private readonly timeoutMs: number,
  ) {
    this.#plugin = new ExecPlugin(clock, timeoutMs);
    this.#current = new LRUCache({
      max: 1,
      ttl: REUSE_MS,
      ttlResolution: 0,
      perf: clock,
      ignoreFetchAbort: true,
      fetchMethod: () => this.#resolve().catch(credentialsFault),
    });
  }

  async route(): Promise<Route> {
    // `get` drops an expired route, so a 401 for that one can't call off the login that follows.
    return this.#current.get('route') ?? this.#current.forceFetch('route');
  }

  /** After a 401. Many requests fail at once, and only the first of them forces new credentials. */
  reject(route: Route): void {
    if (this.#current.peek('route', { allowStale: true }) !== route) return;
    this.#current.clear();
    this.#plugin.forget();
    this.#rejected = true;
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  async #resolve(): Promise<Route> {
    const afterRejection = this.#rejected;
    this.#rejected = false;
    const { cluster, plugin, impersonation, ...login } = await within(this.timeoutMs, this.source(afterRejection));
    const user = { ...login.user, ...(plugin && (await this.#plugin.credentials(plugin, cluster))) };
    const token = (user.tokenFile ? decodeText(await readSecret('tokenFile', user.tokenFile)) : user.token)?.trim();
    const server = new URL(cluster.server);
    const proxy = cluster.proxyUrl ?? proxyFor(server);

    const tls = {
      ca: await pem(cluster.caData, cluster.caFile, readFile),
      cert: await pem(user.certData, user.certFile, readFile),
      key: await pem(user.keyData, user.keyFile, (path) => readSecret('client-key', path)),
    };

    // A connection is never reused under other certificates, so those have an agent of their own.
    const identity = JSON.stringify([server.protocol, proxy, tls]);
    if (this.#pool?.identity !== identity)
      this.#pool = { identity, agent: await agentFor(server, proxy), secureContext: contextOf(tls) };
    const { agent, secureContext } = this.#pool;
    const { hostname, port } = urlToHttpOptions(server);
    const options = {
      ...{ hostname, port, agent, secureContext, auth: user.basicAuth },
      ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
      servername: cluster.tlsServerName,
      headers: {
        ...impersonation,
        ...(token && { authorization: `Bearer ${token}` }),
        ...(!cluster.disableCompression && { 'accept-encoding': 'gzip' }),
      },
    };
    return { server, options };
  }
}

async function pem(
  data: string | undefined,
  file: string | undefined,
  read: (path: string) => Promise<Buffer>,
): Promise<string | undefined> {
  return data ? Buffer.from(data, 'base64').toString() : file && decodeText(await read(file));
}

function contextOf(tls: SecureContextOptions): SecureContext {
  try {
    return createSecureContext(tls);
  } catch (error) {
    throw new ConfigError(`cannot use the certificates: ${messageOf(error)}`);
  }
}

/** The path is never repeated: people paste the secret itself in its place. */
function readSecret(field: string, path: string): Promise<Buffer> {
  return readFile(path).catch((error: unknown) => {
    const { code } = error as NodeJS.ErrnoException;
    throw new ConfigError(`cannot read the ${field} (${code}); it must be a path to a file that holds the secret`);
  });
}

function credentialsFault(error: unknown): never {
  const lasting = error instanceof ConfigError || (error as NodeJS.ErrnoException).code === 'ENOENT';
  throw new Fault(`cannot get credentials: ${messageOf(error).trim()}`, {
    transient: !lasting,
    slow: true,
    stage: 'login',
  });
}
