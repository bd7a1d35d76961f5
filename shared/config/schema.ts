import * as z from 'zod';
import { notifyTargets } from '../report/sinks/notifications/schema.js';
import { isDnsLabel } from '../cluster/names.js';
import { type RuleConfig, ruleSchema } from '../rules/registry.js';
import { brake } from '../rules/schema.js';
import { cluster } from './clusters.js';
import { duration, mode } from './fields.js';
import { scanSettings } from './scan.js';

const topic = z.string().min(1);
const timer = duration.refine((ms) => ms >= 100 && ms <= 3_600_000, 'must lie between 100ms and 1h');

function namedOnce(items: readonly { name: string }[], context: z.RefinementCtx): void {
  const seen = new Set<string>();
  for (const [index, { name }] of items.entries()) {
    if (seen.has(name)) {
      context.addIssue({ code: 'custom', path: [index, 'name'], message: `the name "${name}" is used twice` });
    }
    seen.add(name);
  }
}

/** The one source of the config's types, defaults and JSON Schema. Durations come out as milliseconds. */
export const schema = z
  .strictObject({
    version: z.literal([1, 2]).optional().describe('Changes nothing, and may be left out.'),
    mode: mode.default('dry-run').describe('For the functions. The command line writes only with --apply.'),
    concurrency: z.int().min(1).max(1024).default(32).describe('Requests in flight per API server.'),
    requestTimeout: timer.prefault('15s'),
    brake: brake.optional().describe('The default for every rule.'),
    clusters: z.array(cluster).superRefine(namedOnce).default([]),
    pubsub: z
      .strictObject({
        project: z.string().min(1),
        events: topic.default('events'),
        shards: topic.default('shards'),
        recheck: topic.default('recheck'),
        deadLetter: topic.default('dead'),
        shardsSubscription: z
          .string()
          .min(1)
          .optional()
          .describe('Only its messages are believed on force and on what the brake has counted.'),
      })
      .optional(),
    journal: z
      .strictObject({
        topic: topic.optional(),
        file: z.string().min(1).optional(),
        receiptsTopic: topic.optional().describe('Where receipts go. Default, with a file: beside it.'),
      })
      .refine(({ topic, file }) => !topic !== !file, 'needs exactly one of topic and file')
      .meta({ oneOf: [{ required: ['topic'] }, { required: ['file'] }] })
      .optional(),
    state: z
      .strictObject({
        namespace: z
          .string()
          .refine(isDnsLabel, 'not a valid namespace')
          .default('kube-reclaim')
          .describe('Where the memory, what was notified and the Lease are kept, in each control plane.'),
      })
      .prefault({}),
    watch: z
      .strictObject({
        maxStreams: z.int().min(1).default(500),
        idleTimeout: timer.prefault('45s').describe('A stream that is silent for this long is opened again.'),
        rediscover: timer.prefault('30s').describe('How often new owner kinds and projects are looked for.'),
      })
      .prefault({}),
    scan: scanSettings,
    notify: notifyTargets.superRefine(namedOnce).default([]),
    rules: z.array(ruleSchema).superRefine(namedOnce).default([]),
  })
  .refine((config) => config.mode !== 'enforce' || config.journal, {
    path: ['mode'],
    error: 'enforce mode needs a journal: add journal: {topic: …} or journal: {file: …}',
  })
  .meta({ if: { properties: { mode: { const: 'enforce' } }, required: ['mode'] }, then: { required: ['journal'] } });

export type Config = Omit<z.output<typeof schema>, 'rules'> & {
  readonly rules: RuleConfig[];
  /** `mode: dry-run` is written out, and not just the default. */
  readonly saysDryRun?: boolean;
};
