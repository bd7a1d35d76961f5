import * as z from 'zod';
import { keepsSecrets } from '../format/url.js';
import { mode, nameFilter } from './fields.js';

const gke = z.strictObject({
  project: z.string().min(1),
  location: z.string().min(1),
  cluster: z.string().min(1),
  endpoint: z.enum(['dns', 'public', 'private']).optional().describe('Default: dns where it is enabled, else public.'),
});

const server = z
  .string()
  .refine(
    (text) => URL.canParse(text) && keepsSecrets(new URL(text)),
    'expected an https:// URL; plain http would expose the token, and is accepted on loopback only',
  )
  .meta({ pattern: String.raw`^(https://.|http://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?(/|$))` });

const FORMS = ['gke', 'kubeconfig', 'server'] as const;
const NEEDS = [
  ['caFile', 'server'],
  ['tokenFile', 'server'],
  ['projectNames', 'projects'],
] as const;

export const cluster = z
  .strictObject({
    name: z.string().regex(/^[^/*\s]+$/, 'expected a name without spaces, "/" or "*"'),
    gke: gke.optional(),
    kubeconfig: z
      .strictObject({ path: z.string().min(1).optional(), context: z.string().min(1).optional() })
      .optional(),
    server: server.optional().describe('A path in the URL is kept.'),
    caFile: z.string().min(1).optional(),
    tokenFile: z.string().min(1).optional().describe('Read again as the token rotates.'),
    projects: z.literal('milo').optional().describe('Also covers each Ready project, as "<name>/<project>".'),
    projectNames: nameFilter.optional(),
    mode: mode.optional().describe('dry-run here holds whatever the caller or the top-level mode says.'),
  })
  .superRefine((value, context) => {
    if (FORMS.filter((form) => value[form]).length !== 1) {
      context.addIssue('a cluster needs exactly one of gke, kubeconfig and server');
    }
    for (const [key, other] of NEEDS) {
      if (value[key] && !value[other]) context.addIssue({ code: 'custom', path: [key], message: `needs ${other}` });
    }
  })
  .meta({
    oneOf: FORMS.map((form) => ({ required: [form] })),
    dependencies: Object.fromEntries(NEEDS.map(([key, other]) => [key, [other]])),
  });

export type ClusterConfig = z.output<typeof cluster> & {
  /** The config file in use and, if it lists this cluster, what it says of it. Printed commands repeat these. */
  readonly source?: { readonly file: string; readonly declared?: z.output<typeof cluster> } | undefined;
};
export type GkeCluster = z.output<typeof gke>;
