import * as z from 'zod';
import * as field from '../../config/fields.js';
import { BOOL, STRING } from '../../cel/cel.js';
import { ladderFields, totalFields } from '../correction/schema.js';
import { commonFields, type Settled } from '../schema.js';

export const rollupSchema = z.strictObject({
  ...commonFields,
  type: z.literal('rollup'),
  total: z.strictObject(totalFields),
  members: z.strictObject({
    ...field.groupKind,
    name: z.string().min(1),
    path: field.path,
    managed: field
      .expression(BOOL, 'self')
      .optional()
      .describe('On a Namespace that has no member object. If false, it stands outside the hierarchy.'),
  }),
  hierarchy: z.strictObject({
    ...field.groupKind,
    name: z.string().min(1),
    parent: field
      .expression(STRING, 'self', 'link')
      .describe('On a Namespace and its hierarchy object. "" for a root.'),
  }),
  ...ladderFields,
});

export type RollupConfig = Settled<z.output<typeof rollupSchema>>;
