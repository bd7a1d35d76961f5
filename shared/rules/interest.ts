import { coversKind, distinctKinds, type GroupKind, sameKind } from '../cluster/names.js';
import type { CommonConfig, OwnerConfig } from './schema.js';

/** `deleted` is also what an audit log calls a deletion that only marked the object. */
export const TRANSITIONS = ['deleted', 'terminating', 'written'] as const;
export type Transition = (typeof TRANSITIONS)[number];

/** Which events send a rule looking. Terraform derives the log sink's filter in the same way. */
export interface Interest {
  readonly kind: GroupKind | 'any';
  readonly on: readonly Transition[];
  /** What the object is to the rule. A `user` may name any holder in its namespace, and an `input` affect every record. */
  readonly role: 'owner' | 'holder' | 'user' | 'input';
  /** For a `user`: it may name holders in other namespaces too. */
  readonly allNamespaces?: boolean;
}

/** These come and go by the thousand, so they are heard only by a rule that names them. */
export const NOISY_KINDS: readonly GroupKind[] = [
  { group: 'coordination.k8s.io', kind: 'Lease' },
  { group: '', kind: 'Event' },
  { group: 'events.k8s.io', kind: 'Event' },
];

/** An undefined owner stands for one of any kind. */
export function ownerInterests({ ownerKinds }: CommonConfig, owners: readonly (OwnerConfig | undefined)[]): Interest[] {
  const literal = owners.flatMap((owner) =>
    typeof owner?.group === 'string' && typeof owner.kind === 'string' ? { group: owner.group, kind: owner.kind } : [],
  );
  const kinds = ownerKinds ?? [...distinctKinds(literal), ...(literal.length < owners.length ? ['any' as const] : [])];
  return kinds.map((kind) => ({ kind, on: ['deleted'], role: 'owner' }));
}

/** The kinds that are spelled out for these roles. */
export function kindsHeard(interests: readonly Interest[], ...roles: Interest['role'][]): GroupKind[] {
  return interests.flatMap(({ role, kind }) => (roles.includes(role) && kind !== 'any' ? kind : []));
}

export function concerns({ kind, on }: Interest, subject: GroupKind, transition: Transition): boolean {
  if (!on.includes(transition)) return false;
  return kind === 'any' ? !NOISY_KINDS.some((noisy) => sameKind(noisy, subject)) : coversKind(kind, subject);
}
