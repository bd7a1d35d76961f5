import * as z from 'zod';
import * as field from '../../config/fields.js';
import { commonFields, given, needsDangerous, ownerShape, saysDangerous, type Settled } from '../schema.js';
import { KIND_NAME, EVERY_KIND } from '../../cluster/names.js';
import { guardingFinalizer } from '../dangers/finalizers.js';
import { usedBy } from '../users.js';

const pattern = z
  .string()
  .min(1)
  .regex(/^(?!\*)/, 'a pattern needs a fixed prefix before its *, as in example.com/*');

const holder = commonFields.holder
  .extend({
    kind: z
      .string()
      .regex(new RegExp(`^\\*$|${KIND_NAME.source}`), "expected a kind such as Deployment, without its group, or '*'"),
  })
  .refine(({ group, kind }) => kind !== EVERY_KIND || group !== '', {
    path: ['kind'],
    error: "'*' needs a holder.group other than the core group",
  })
  .meta({ not: { type: 'object', properties: { group: { enum: ['', 'core'] }, kind: { const: EVERY_KIND } } } });

export const finalizerSchema = z
  .strictObject({
    ...commonFields,
    type: z.literal('finalizer'),
    holder,
    finalizer: z.union([pattern, z.array(pattern).min(1)], {
      error: 'expected the name of a finalizer, or a list of them',
    }),
    owner: ownerShape('self').optional(),
    usedBy,
    stuckFor: field.duration.prefault('10m'),
    releaseFirst: z.boolean().default(false),
  })
  .refine((rule) => rule.dangerous || rule.releaseFirst || rule.owner !== undefined || rule.usedBy, {
    error:
      'with neither owner nor releaseFirst, and no usedBy, a slow controller loses its finalizer; say dangerous: true if you mean it',
  })
  .superRefine(({ holder, finalizer, dangerous }, context) => {
    for (const guard of dangerous ? [] : [finalizer].flat().flatMap((name) => guardingFinalizer(name, holder) ?? []))
      context.addIssue({
        code: 'custom',
        path: ['finalizer'],
        message: needsDangerous(`stop guarding ${guard.guards}`),
      });
  })
  .meta({
    anyOf: [{ required: ['owner'] }, { required: ['usedBy'] }, given({ releaseFirst: { const: true } }), saysDangerous],
  });

export type FinalizerConfig = Settled<z.output<typeof finalizerSchema>>;
