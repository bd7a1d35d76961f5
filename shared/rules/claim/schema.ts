import * as z from 'zod';
import * as field from '../../config/fields.js';
import { LIST, STRING } from '../../cel/cel.js';
import { commonFields, ownerShape, releaseSuperseded, type Settled } from '../schema.js';
import { usedBy } from '../users.js';

const buckets = z.strictObject({
  ...field.groupKind,
  key: field.expression(STRING, 'self').describe('Identifies a bucket.'),
  label: field.expression(STRING, 'self'),
  used: field.path,
  limit: field.path,
  charges: field.expression(LIST, 'self').describe('On a claim: a list of {key, amount}.'),
});

export const claimSchema = z.strictObject({
  ...commonFields,
  type: z.literal('claim'),
  owner: ownerShape('self').optional(),
  usedBy,
  ignoreOwners: z.array(field.qualifiedKind).default([]).describe("Kinds whose ownerReferences don't keep a claim."),
  grace: z.strictObject({ byName: field.duration.prefault('5m'), byUid: field.duration.prefault('1m') }).prefault({}),
  releaseSuperseded,
  buckets: buckets.optional().describe('Objects that total the claims. They are shown and never written.'),
  policies: z
    .strictObject({ ...field.groupKind, ownerKind: field.expression(STRING, 'self') })
    .optional()
    .describe('Objects that each name, as Kind.group, an owner kind that claims may come to have.'),
});

export type ClaimConfig = Settled<z.output<typeof claimSchema>>;
export type BucketsConfig = z.output<typeof buckets>;
