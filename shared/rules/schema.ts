import * as z from 'zod';
import { SECRET } from '../cluster/names.js';
import * as field from '../config/fields.js';
import { BOOL, type Expression, LIST } from '../cel/cel.js';

/** The refusal of a rule that could do this harm. It completes "A mistake would …". */
export const needsDangerous = (harm: string): string => `a mistake would ${harm}; say dangerous: true if you mean it`;

// A refinement leaves no trace in the JSON Schema, so these say the same to an editor.
export const given = (properties: object): object => ({ properties, required: Object.keys(properties) });
export const saysDangerous = given({ dangerous: { const: true } });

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

export const releaseSuperseded = z
  .boolean()
  .default(false)
  .describe("Release a record once another has the namesake's UID.");

export const brake = z.strictObject({
  count: z.int().min(0).optional().describe('Default: 10 for a rule that uses the memory, else 100.'),
  percent: z.number().min(0).max(100).default(50),
});

const noGrace = field.duration.refine((ms) => ms === 0, 'only a claim rule has a grace; use confirmAfter').optional();

export const commonFields = {
  name: z.string().regex(/^[A-Za-z0-9][\w.-]{0,62}$/, 'expected a short name of letters, digits, ".", "_" and "-"'),
  preset: z
    .string()
    .optional()
    .describe('Start from this preset. Maps merge over it, and when and labelSelector narrow it.'),
  holder: z.strictObject({ ...field.groupKind, labelSelector: z.string().optional() }),
  when: field.expression(BOOL, 'self').optional().describe('CEL on self. Holders for which it is false are ignored.'),
  namespaces: field.nameFilter.optional(),
  brake: brake.prefault({}),
  grace: z.strictObject({ byName: noGrace, byUid: noGrace }).optional(),
  ownerKinds: z.array(field.qualifiedKind).optional().describe('Records of other owners are kept.'),
  confirmAfter: field.duration.optional().describe('How long the owners must have been missing. Default: 10m.'),
  lookup: z
    .strictObject({
      sameNamespace: z.boolean().optional().describe("Holders lie in their owners' namespace."),
      fields: z.strictObject({ kind: z.string(), namespace: z.string(), name: z.string() }).partial().optional(),
    })
    .prefault({})
    .describe('How an event narrows its search for holders. Sweeps ignore it.'),
  mode: field.mode.optional().describe('dry-run here holds whatever the caller or the top-level mode says.'),
  dangerous: z.boolean().default(false),
  trusted: z.boolean().optional().describe('Release records that were never seen in use, too.'),
  holds: field
    .expression(LIST, 'self', 'entry')
    .optional()
    .describe('CEL on self and entry: the quota that a record takes up, as a list of {quota, amounts}.'),
  risk: z.string().optional().describe('What a wrong release would cost. The scan shows it.'),
  pinned: z
    .strictObject({
      cluster: z.string().min(1).optional().describe("kube-system's UID. In another cluster the rule is passed over."),
      uids: z.array(z.string()).transform((uids) => new Set(uids)),
      findings: z.array(z.string()).optional().describe('Only the findings with these ids, which this approves.'),
    })
    .optional()
    .describe('Only the holders with these UIDs. A scan writes this into the rules that it suggests.'),
};

/** A rule as the schema leaves it. */
export type WrittenConfig = z.output<z.ZodObject<Omit<typeof commonFields, 'grace'>>>;

/** A rule as the loader leaves it. */
export type Settled<T> = T & {
  /** The keys that are as the rule's preset has them. */
  readonly fromPreset: readonly string[];
  readonly confirmAfter: number;
  readonly brake: { readonly count: number };
  /** Safety rule 18 applies: unattended, a record is released only if it was once seen in use. */
  readonly mustBeSeenLive: boolean;
  /** The rule uses the memory, for that or for a long wait. */
  readonly remembers: boolean;
};

/** What every rule's config has. Code outside a type's folder sees no more than this. */
export type CommonConfig = Settled<WrittenConfig>;
