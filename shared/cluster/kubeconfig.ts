import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { ConfigError, messageOf } from '../errors.js';
import { decodeText } from '../format/text.js';
import { readYaml, YamlError } from '../format/yaml.js';
import { contextOf, type KubeconfigEntry, loginOf } from './kubeconfig-entries.js';
import type { Login } from './login.js';
import { IN_CLUSTER, serviceAccountLogin } from './service-account.js';

export interface KubeconfigSource {
  readonly path?: string | undefined;
  readonly context?: string | undefined;
}

// Only the entries in use are checked further. Like kubectl, we don't mind what is wrong with the others.
const entries = z.array(z.looseObject({ name: z.unknown().optional() }).nullable()).nullish();
const outline = z.object({
  'current-context': z.string().nullish(),
  clusters: entries,
  contexts: entries,
  users: entries,
});

type KubeconfigFile = z.output<typeof outline> & { readonly path: string };

/**
 * Picks a context as kubectl does: among several files the first to define something wins. In a Pod that has no
 * kubeconfig, the service account is the context.
 */
export function loadKubeconfig(source: KubeconfigSource): Login & { context: string } {
  const account = (source.context ?? IN_CLUSTER) === IN_CLUSTER && accountInsteadOf(source);
  if (account) return account;
  const files = pathsOf(source).map(readFile);
  const where = files.map(({ path }) => path).join(', ');
  const name = source.context ?? files.map((file) => file['current-context']).find(Boolean);
  if (!name) throw new ConfigError(`${where} has no current context: name one with --context`);

  const entry = find(files, 'context', name);
  if (!entry) throw new ConfigError(`${where} has no context "${name}"; it has: ${contextNames(source).join(', ')}`);
  const context = contextOf(entry);
  const cluster = find(files, 'cluster', context.cluster);
  if (!cluster) throw new ConfigError(`context "${name}" names cluster "${context.cluster}", which ${where} lacks`);
  const user = context.user ? find(files, 'user', context.user) : undefined;
  return { context: name, namespace: context.namespace, ...loginOf(cluster, user) };
}

export function contextNames(source: KubeconfigSource): string[] {
  if (accountInsteadOf(source)) return [IN_CLUSTER];
  const names = pathsOf(source).flatMap((path) => readFile(path).contexts?.map((context) => context?.name) ?? []);
  return [...new Set(names.filter((name) => typeof name === 'string'))];
}

/** kubectl falls back even if $KUBECONFIG names a missing file. That would aim another cluster's rules at this one. */
function accountInsteadOf({ path }: KubeconfigSource): ReturnType<typeof serviceAccountLogin> {
  return path || process.env.KUBECONFIG || existsSync(defaultPath()) ? undefined : serviceAccountLogin();
}

function defaultPath(): string {
  return join(homedir(), '.kube', 'config');
}

function find(
  files: KubeconfigFile[],
  type: 'cluster' | 'context' | 'user',
  name: string,
): KubeconfigEntry | undefined {
  for (const { path, [`${type}s` as const]: list } of files) {
    const found = list?.find((entry) => entry?.name === name);
    if (found) return { label: `${type} "${name}" in ${path}`, folder: dirname(resolve(path)), fields: found[type] };
  }
  return undefined;
}

function pathsOf({ path }: KubeconfigSource): string[] {
  if (path) return [path];
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const candidates = listed.length ? listed : [defaultPath()];
  const found = candidates.filter((candidate) => existsSync(candidate));
  if (found.length) return found;
  throw new ConfigError(`no kubeconfig at ${candidates.join(', ')}: pass --kubeconfig, or --config with clusters`);
}

function readFile(path: string): KubeconfigFile {
  try {
    const text = decodeText(readFileSync(path));
    // kubectl reads the first document, and lets the later of two equal keys win.
    const parsed = outline.safeParse(readYaml(text, { repeatedKeys: true })[0] ?? {});
    if (parsed.success) return { ...parsed.data, path };
    throw new Error(parsed.error.issues.map((issue) => [...issue.path, issue.message].join(': ')).join('; '));
  } catch (error) {
    const line = error instanceof YamlError ? `line ${error.line}: ` : '';
    throw new ConfigError(`cannot read the kubeconfig ${path}: ${line}${messageOf(error)}`);
  }
}
