import * as z from 'zod';
import { formatKind, type GroupKind, parseKind, SECRET } from '../cluster/names.js';
import * as field from '../config/fields.js';
import { BOOL, type Expression } from '../cel/cel.js';

/** Deleting one of these takes data or workloads along, which no journal can bring back. */
const PERILOUS_HOLDERS = new Set([
  'Namespace',
  'Node',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'CustomResourceDefinition.apiextensions.k8s.io',
]);

export function isPerilous(kind: GroupKind): boolean {
  return PERILOUS_HOLDERS.has(formatKind(kind));
}

/** The cluster's own machinery: without one of these, requests fail, go unchecked or lose their rights. */
const MACHINERY = new Set([
  'APIService.apiregistration.k8s.io',
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
  'VolumeAttachment.storage.k8s.io',
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
]);

export function isMachinery(kind: GroupKind): boolean {
  return MACHINERY.has(formatKind(kind));
}

// A refinement leaves no trace in the JSON Schema, so these say the same to an editor.
export const given = (properties: object): object => ({ properties, required: Object.keys(properties) });
export const saysDangerous = given({ dangerous: { const: true } });
export const holdsPerilous = {
  anyOf: Array.from(PERILOUS_HOLDERS, parseKind).map(({ group, kind }) =>
    given({
      holder: {
        type: 'object',
        properties: { group: { enum: group ? [group] : ['', 'core'] }, kind: { const: kind } },
        required: group ? ['group', 'kind'] : ['kind'],
      },
    }),
  ),
};

export const NO_SECRETS = 'may not read Secrets';
export const namesSecrets = {
  type: 'object',
  properties: { group: { enum: ['', 'core'] }, kind: { const: SECRET.kind } },
  required: ['kind'],
};

export function ownerShape(...variables: string[]): z.ZodType<OwnerConfig> {
  return z
    .strictObject({
      group: field.text(variables, field.group).default(''),
      kind: field.text(variables, field.kind),
      name: field.text(variables, z.string().min(1)),
      namespace: field.text(variables).optional().describe("Default, also when empty: the holder's."),
      uid: field.text(variables).optional(),
      goneWhen: field
        .expression(BOOL, 'owner', ...variables)
        .optional()
        .describe('CEL on owner, the object that has the name now. If true, it counts as gone.'),
    })
    .refine(({ group, kind, goneWhen }) => !(goneWhen && group === SECRET.group && kind === SECRET.kind), {
      path: ['goneWhen'],
      error: NO_SECRETS,
    })
    .meta({ not: { allOf: [namesSecrets, { type: 'object', required: ['goneWhen'] }] } });
}

export interface OwnerConfig {
  readonly group: field.Text;
  readonly kind: field.Text;
  readonly name: field.Text;
  readonly namespace?: field.Text | undefined;
  readonly uid?: field.Text | undefined;
  readonly goneWhen?: Expression<boolean> | undefined;
}

export const confirmAfter = field.duration.refine((ms) => ms <= 60_000, 'may be 60s at most');
export const releaseSuperseded = z
  .boolean()
  .default(false)
  .describe("Release a record once another has the namesake's UID.");

export const brake = z.strictObject({
  count: z.int().min(0).default(100),
  percent: z.number().min(0).max(100).default(50),
});

export const commonFields = {
  name: z.string().regex(/^[A-Za-z0-9][\w.-]{0,62}$/, 'expected a short name of letters, digits, ".", "_" and "-"'),
  preset: z.string().optional().describe('Start from this preset. Other fields override it, and maps merge.'),
  holder: z.strictObject({ ...field.groupKind, labelSelector: z.string().optional() }),
  when: field.expression(BOOL, 'self').optional().describe('CEL on self. Holders for which it is false are ignored.'),
  namespaces: field.nameFilter.optional(),
  brake: brake.prefault({}),
  grace: z.strictObject({ byName: field.duration.prefault('5m'), byUid: field.duration.prefault('1m') }).prefault({}),
  ownerKinds: z.array(field.qualifiedKind).optional().describe('Records of other owners are kept.'),
  confirmAfter: confirmAfter.prefault('0s').describe('Absence must be seen twice, this far apart.'),
  lookup: z
    .strictObject({
      sameNamespace: z.boolean().optional().describe("Holders lie in their owners' namespace."),
      fields: z.strictObject({ kind: z.string(), namespace: z.string(), name: z.string() }).partial().optional(),
    })
    .prefault({})
    .describe('How an event narrows its search for holders. Sweeps ignore it.'),
  mode: field.mode.optional().describe('dry-run here holds whatever the caller or the top-level mode says.'),
  dangerous: z.boolean().default(false),
  trusted: z.boolean().default(false).describe('Release even if no record names an object that exists.'),
};

/** What every rule's config has. Code outside a type's folder sees no more than this. */
export type CommonConfig = z.output<z.ZodObject<typeof commonFields>> & {
  /** The keys that are as the rule's preset has them. */
  readonly fromPreset?: readonly string[];
};
