import type { OutgoingHttpHeaders } from 'node:http';
import { resolve } from 'node:path';
import * as z from 'zod';
import { ConfigError } from '../errors.js';
import { isObject } from '../format/json.js';
import { claimOf } from '../format/jwt.js';
import type { Login } from './login.js';

/** A cluster, context or user of a kubeconfig, not yet checked. */
export interface KubeconfigEntry {
  /** Such as `user "lab" in /home/me/.kube/config`. */
  readonly label: string;
  /** Relative paths start here. */
  readonly folder: string;
  readonly fields: unknown;
}

/** To kubectl, a field that is null or empty is not set. */
function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const set = (value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).filter(([, v]) => v !== null && v !== '')) : value;
  return z.preprocess((value) => set(value ?? {}), z.object(shape));
}

const text = z.string().optional();
const needed = z.string('is missing');
// kubectl reads YAML 1.1, in which `yes` and `on` are true.
const flag = z.union([z.boolean(), z.stringbool()]).default(false);

const contextFields = fields({ cluster: needed, user: text, namespace: text });

const clusterFields = fields({
  server: needed.refine((server) => URL.canParse(withScheme(server)), 'is not a URL'),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: z.array(fields({ name: text, extension: z.unknown().optional() })).default([]),
});

const userFields = fields({
  token: text,
  tokenFile: text,
  // As some client libraries spell it.
  'token-file': text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  'auth-provider': fields({ name: needed, config: fields({ 'id-token': text }) }).optional(),
  exec: fields({
    apiVersion: z.string().default('client.authentication.k8s.io/v1beta1'),
    command: needed,
    args: z.array(z.coerce.string()).default([]),
    env: z.array(fields({ name: needed, value: z.coerce.string().default('') })).default([]),
    installHint: text,
    interactiveMode: z.enum(['Never', 'IfAvailable', 'Always']).default('IfAvailable'),
    provideClusterInfo: flag,
  }).optional(),
  as: text,
  'as-uid': text,
  'as-groups': z.array(z.string()).default([]),
  'as-user-extra': z.record(z.string(), z.array(z.string())).default({}),
});

export function contextOf(entry: KubeconfigEntry): z.output<typeof contextFields> {
  return check(contextFields, entry);
}

/** With no user, the login is anonymous. */
export function loginOf(clusterEntry: KubeconfigEntry, userEntry: KubeconfigEntry | undefined): Login {
  const place = check(clusterFields, clusterEntry);
  const cluster = {
    server: withScheme(place.server),
    caFile: pathFrom(clusterEntry, place['certificate-authority']),
    caData: place['certificate-authority-data'],
    skipTLSVerify: place['insecure-skip-tls-verify'],
    tlsServerName: place['tls-server-name'],
    proxyUrl: place['proxy-url'],
    disableCompression: place['disable-compression'],
  };
  const isPlain = new URL(cluster.server).protocol === 'http:';
  if (!isPlain && cluster.skipTLSVerify && (cluster.caFile ?? cluster.caData)) {
    throw new ConfigError(`${clusterEntry.label}: give a certificate authority or insecure-skip-tls-verify, not both`);
  }
  if (!userEntry) return { cluster, user: {} };

  const who = check(userFields, userEntry);
  const impersonation = impersonationOf(who, userEntry);
  // As in kubectl, no credentials are sent in the clear.
  if (isPlain) return { cluster: { ...cluster, caFile: undefined }, user: {}, impersonation };
  const tokenFile = pathFrom(userEntry, who.tokenFile ?? who['token-file']);
  const user = {
    token: who.token ?? (tokenFile ? undefined : providerToken(who['auth-provider'], userEntry)),
    tokenFile,
    basicAuth: who.username && `${who.username}:${who.password ?? ''}`,
    certFile: pathFrom(userEntry, who['client-certificate']),
    certData: who['client-certificate-data'],
    keyFile: pathFrom(userEntry, who['client-key']),
    keyData: who['client-key-data'],
  };
  const keyPair = (user.certFile ?? user.certData) && (user.keyFile ?? user.keyData);
  // As in kubectl, credentials that are written down come before a plugin.
  const exec = (user.token ?? tokenFile ?? user.basicAuth ?? keyPair) ? undefined : who.exec;
  return {
    cluster,
    user,
    plugin: exec && {
      ...exec,
      command: /[/\\]/.test(exec.command) ? resolve(userEntry.folder, exec.command) : exec.command,
      clusterConfig: place.extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
    },
    impersonation,
  };
}

/** Only kubectl renews an OIDC token: a refresh token may work just once, so the new one must be saved in the file. */
function providerToken(
  provider: z.output<typeof userFields>['auth-provider'],
  { label }: KubeconfigEntry,
): string | undefined {
  if (!provider) return undefined;
  if (provider.name !== 'oidc') {
    throw new ConfigError(`${label}: kubectl has dropped the auth-provider ${provider.name}; use its exec plugin`);
  }
  const token = provider.config['id-token'];
  if (Number(claimOf(token, 'exp')) * 1000 > Date.now()) return token;
  throw new ConfigError(`${label}: its OIDC token has expired; run any kubectl command, which renews it`);
}

function impersonationOf(who: z.output<typeof userFields>, { label }: KubeconfigEntry): OutgoingHttpHeaders {
  const extras = Object.entries(who['as-user-extra']);
  const details = {
    ...(who['as-uid'] && { 'Impersonate-Uid': who['as-uid'] }),
    ...(who['as-groups'].length > 0 && { 'Impersonate-Group': who['as-groups'] }),
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  };
  if (who.as) return { 'Impersonate-User': who.as, ...details };
  // Ignoring them would act with the wider rights that they were meant to give up.
  if (Object.keys(details).length) throw new ConfigError(`${label}: as-uid, as-groups and as-user-extra need "as"`);
  return {};
}

function check<T>(schema: z.ZodType<T>, entry: KubeconfigEntry): T {
  const result = schema.safeParse(entry.fields);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.')} ${message}`);
  throw new ConfigError(`${entry.label}: ${problems.join('; ')}`);
}

/** kubectl takes a bare `host:port`, such as that of `kubectl proxy`, for plain HTTP. */
function withScheme(server: string): string {
  return server.includes('://') ? server : `http://${server}`;
}

function pathFrom({ folder }: KubeconfigEntry, path: string | undefined): string | undefined {
  return path && resolve(folder, path);
}
