import * as z from 'zod';
import * as field from '../../config/fields.js';
import { MAP } from '../../cel/cel.js';
import { ladderFields, totalFields } from '../correction/schema.js';
import { joinFields, refusingSecrets } from '../join.js';
import { commonFields, type Settled } from '../schema.js';

export const totalSchema = z.strictObject({
  ...commonFields,
  type: z.literal('total'),
  total: z.strictObject(totalFields).partial({ keys: true }),
  members: refusingSecrets(
    z.strictObject({
      ...joinFields,
      amounts: field.expression(MAP, 'object').describe('CEL on object: a map of quantities or integers.'),
      moves: z
        .boolean()
        .default(false)
        .describe("Also hear members' updates and patches, and not only their deletions."),
    }),
  ),
  ...ladderFields,
});

export type TotalConfig = Settled<z.output<typeof totalSchema>>;
