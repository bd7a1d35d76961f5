import * as z from 'zod';
import * as field from '../../config/fields.js';
import type { Path } from '../../format/path.js';
import type { CommonConfig } from '../schema.js';

export const totalFields = { path: field.path, keys: field.path.describe('The map whose keys are totalled.') };

const deployment = { namespace: z.string().min(1), deployment: z.string().min(1) };

export const ladderFields = {
  confirmAfter: field.duration.prefault('5s').describe('Both figures must stand still for this long.'),
  controller: z.strictObject(deployment).optional().describe('What to restart by hand when a total is contested.'),
  retryAfter: field.duration.prefault('2m'),
  restart: z.strictObject({ ...deployment, cooldown: field.duration.prefault('1h') }).optional(),
};

/** What the types that correct a total have in common. */
export type CorrectionConfig = CommonConfig &
  z.output<z.ZodObject<typeof ladderFields>> & {
    readonly total: { readonly path: Path; readonly keys?: Path | undefined };
  };
