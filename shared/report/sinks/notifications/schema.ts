import * as z from 'zod';
import { SEVERITIES } from '../../severity.js';

const target = z
  .strictObject({
    type: z.enum(['slack', 'googleChat', 'webhook']).describe('A webhook gets a CloudEvent.'),
    name: z
      .string()
      .regex(/^[\w-]{1,63}$/, 'expected letters, digits and dashes')
      .optional()
      .describe('Names the target in logs, in metrics and in the record of what it was told. Default: its type.'),
    // Neither pattern lets a URL through, as errors name the file or the variable.
    urlFile: z
      .string()
      .regex(/^(?!.*:\/\/).+$/, 'expected the path of a file that holds the URL, not the URL')
      .optional(),
    urlEnv: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable that holds the URL')
      .optional(),
    minSeverity: z.enum(SEVERITIES).default('warning'),
  })
  .refine(({ urlFile, urlEnv }) => !urlFile !== !urlEnv, 'needs exactly one of urlFile and urlEnv')
  .meta({ oneOf: [{ required: ['urlFile'] }, { required: ['urlEnv'] }] });

/** A target without a name is called by its type, and the second of a type `slack-2`. */
export const notifyTargets = z
  .array(target)
  .max(20)
  .transform((targets) =>
    targets.map((target, index) => {
      const earlier = targets.slice(0, index).filter(({ type, name }) => type === target.type && !name).length;
      return { ...target, name: target.name ?? (earlier ? `${target.type}-${earlier + 1}` : target.type) };
    }),
  );

export type NotifyTarget = z.output<typeof notifyTargets>[number];
