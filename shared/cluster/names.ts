/** A kind is always named with its group: Kubernetes and Milo both have a ResourceClaim. The core group is ''. */
export interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

export interface ObjectRef extends GroupKind {
  readonly namespace?: string | undefined;
  readonly name: string;
  readonly uid?: string | undefined;
}

export const NAMESPACE: GroupKind = { group: '', kind: 'Namespace' };
export const VOLUME: GroupKind = { group: '', kind: 'PersistentVolume' };
export const VOLUME_CLAIM: GroupKind = { group: '', kind: 'PersistentVolumeClaim' };
export const SECRET: GroupKind = { group: '', kind: 'Secret' };
export const STATEFUL_SET: GroupKind = { group: 'apps', kind: 'StatefulSet' };
export const DEVICE_CLAIM: GroupKind = { group: 'resource.k8s.io', kind: 'ResourceClaim' };

/** In place of a kind's name: every kind of the group. */
export const EVERY_KIND = '*';

export function normalGroup(group: string): string {
  return group === 'core' ? '' : group;
}

export function groupOf(apiVersion: string): string {
  return normalGroup(apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))));
}

/** Reads `Kind.group`, or a bare `Kind` of the core group. */
export function parseKind(text: string): GroupKind {
  const [kind = '', ...group] = text.split('.');
  return { group: normalGroup(group.join('.')), kind };
}

export function formatKind({ group, kind }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

export function sameKind(a: GroupKind, b: GroupKind): boolean {
  return a.kind === b.kind && a.group === b.group;
}

/** Like `sameKind`, where the first may stand for every kind of its group. */
export function coversKind(pattern: GroupKind, { group, kind }: GroupKind): boolean {
  return pattern.group === group && (pattern.kind === kind || pattern.kind === EVERY_KIND);
}

export function distinctKinds(kinds: Iterable<GroupKind>): GroupKind[] {
  return [...new Map(Array.from(kinds, ({ group, kind }) => [formatKind({ group, kind }), { group, kind }])).values()];
}

export function qualifiedName({ namespace, name }: { namespace?: string | undefined; name: string }): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The namespace that an object lies in, or that it is. */
export function homeOf(ref: ObjectRef): string | undefined {
  return sameKind(ref, NAMESPACE) ? ref.name : ref.namespace;
}

export function formatRef(ref: ObjectRef): string {
  return `${ref.kind} ${qualifiedName(ref)}`;
}

export const KIND_NAME = /^[A-Za-z][A-Za-z0-9-]{0,62}$/;
export const DNS_SUBDOMAIN = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$/;

export function isKindName(text: string): boolean {
  return KIND_NAME.test(text);
}

export function isDnsLabel(text: string): boolean {
  return /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

/** The least that the API server asks of any name: it must stay one segment of a URL's path. */
export function isPathSegment(text: string): boolean {
  return text !== '.' && text !== '..' && /^[^/%\p{Cc}\p{Cs}]{1,1024}$/u.test(text);
}

/** A field must have the value that is given for it, or none of the values in `not`. */
export type Fields = Readonly<Record<string, string | { readonly not: readonly string[] }>>;

export function fieldSelector(fields: Fields): string {
  const escape = (value: string): string => value.replace(/[\\,=]/g, '\\$&');
  return Object.entries(fields)
    .flatMap(([field, wanted]) =>
      typeof wanted === 'string'
        ? `${field}=${escape(wanted)}`
        : wanted.not.map((value) => `${field}!=${escape(value)}`),
    )
    .join(',');
}
