import * as z from 'zod';
import * as field from '../../config/fields.js';
import { ladderFields } from '../correction/schema.js';
import { commonFields, type Settled } from '../schema.js';

export const recountSchema = z.strictObject({
  ...commonFields,
  type: z.literal('recount'),
  holder: commonFields.holder.extend({
    group: z
      .enum(['', 'core'])
      .transform(() => '')
      .prefault(''),
    kind: z.literal('ResourceQuota', 'only a ResourceQuota can be recounted; for another kind, use the type total'),
  }),
  ...ladderFields,
  // Admission charges a quota before the object is stored, and the API server gives a create 34 seconds.
  confirmAfter: field.duration
    .refine((ms) => ms > 0, 'must be above zero, or a create in flight would be taken for a leak')
    .prefault('35s')
    .describe('The quota must be unchanged for this long, which should outlast the slowest create.'),
});

export type RecountConfig = Settled<z.output<typeof recountSchema>>;
