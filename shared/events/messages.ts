import * as z from 'zod';
import type { Message } from '../bus/bus.js';
import { LIMITS } from '../limits.js';
import type { Hint } from '../reconcile/scope/scope.js';
import { TRANSITIONS } from '../rules/interest.js';
import { dated } from './event.js';

// What kube-reclaim publishes to itself. A message can wait in a queue across an upgrade, so every later release must
// read these as they are. Unknown fields are ignored, which lets an older revision read a newer one's.

const hint = z.object({
  transition: z.enum(TRANSITIONS),
  group: z.string(),
  resource: z.string().optional(),
  kind: z.string().optional(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  at: z.string().optional(),
});

const hinted = z.object({
  cluster: z.string().regex(/^[^*]+$/, 'must name one control plane'),
  hints: z.array(hint).max(LIMITS.eventsPerBatch),
});

const version = z.literal(1, 'is newer than this release reads');
const scopes = z.array(hinted).max(LIMITS.eventsPerBatch);

const brakeCount = z.object({ checked: z.int().min(0), due: z.int().min(0) });

const cursor = z.object({
  kind: z.string().optional(),
  namespace: z.string().optional(),
  token: z.string().optional(),
});

/** Where a shard goes on: see `Resume`. */
const resume = brakeCount.extend({
  from: cursor.optional(),
  returnTo: cursor.optional(),
  whole: brakeCount.optional(),
});

export const ownMessage = z.discriminatedUnion('type', [
  z.object({ version, type: z.literal('event'), scopes }),
  z.object({ version, type: z.literal('recheck'), scopes, since: z.iso.datetime(), isNews: z.boolean().optional() }),
  z.object({
    version,
    type: z.literal('shard'),
    sweepId: z.string(),
    cluster: z.string(),
    rule: z.string(),
    namespace: z.string().optional(),
    name: z.string().optional(),
    apply: z.boolean(),
    force: z.boolean().optional(),
    resume: resume.optional(),
  }),
  z.object({ version, type: z.literal('scan'), cluster: hinted.shape.cluster }),
]);

export type OwnMessage = z.output<typeof ownMessage>;
export type Recheck = Extract<OwnMessage, { type: 'recheck' }>;
export type Shard = Extract<OwnMessage, { type: 'shard' }>;
export type HintedScope = z.output<typeof hinted>;

/** What a message's hints are worth now. An event with no date of its own is dated by when it was queued or saved. */
export function scopesOf(message: Extract<OwnMessage, { scopes: unknown }>, storedAt?: string): HintedScope[] {
  const asOfNow = (hint: Hint): Hint =>
    message.type === 'event'
      ? dated(hint, storedAt)
      : { ...hint, heardAt: message.isNews ? Date.parse(message.since) : -Infinity };
  return message.scopes.map(({ cluster, hints }) => ({ cluster, hints: hints.map(asOfNow) }));
}

/** The `cluster` attribute is for people and for subscription filters; the data says it all. */
export function encode(message: OwnMessage): Message {
  const cluster = 'cluster' in message ? message.cluster : message.scopes[0]?.cluster;
  return { data: JSON.stringify(message), attributes: cluster ? { cluster } : {} };
}
