import * as z from 'zod';
import { firstProblem } from '../config/issues.js';
import type { Document } from '../format/documents.js';
import { parseInstant } from '../format/instant.js';
import { isObject } from '../format/json.js';
import { parsePath } from '../format/path.js';
import { OUTCOMES } from '../report/outcome.js';
import { type Receipt, WRITTEN } from './receipt.js';
import { ACTIONS, type JournalRecord } from './record.js';

export type JournalLine = { readonly line: number } & (
  | { readonly record: JournalRecord }
  | { readonly receipt: Receipt }
  /** A record that is cut short was never synced, so its write was never sent and nothing is lost with it. */
  | { readonly problem: string; readonly cutShort: boolean; readonly ofReceipt?: true }
);

const path = z.string().refine(parsePath, 'not a dotted path');

const removed = z
  .object({
    path,
    key: z.union([z.string(), z.int().min(0)]),
    entry: z.unknown().optional(),
    count: path.optional(),
    total: z.object({ path, amounts: z.string() }).optional(),
    whenEmpty: z.object({ remove: z.array(path), finalizers: z.array(z.string()) }).optional(),
  })
  .refine(({ entry }) => entry !== undefined, { path: ['entry'], error: 'is missing' });

const attempt = {
  version: z.literal(1, 'must be 1, the only one that this release reads'),
  id: z.string(),
  runId: z.string(),
  time: z.string().refine((text) => !Number.isNaN(parseInstant(text)), 'expected a time with its zone'),
  cluster: z.string(),
  clusterId: z.string().optional(),
  rule: z.string(),
};

const record = z
  .object({
    ...attempt,
    action: z.enum(ACTIONS),
    before: z.object({
      apiVersion: z.string(),
      kind: z.string(),
      metadata: z.object({ name: z.string(), namespace: z.string().optional(), uid: z.string() }),
    }),
    removed: z.array(removed).optional(),
  })
  .refine(({ action, removed }) => action !== 'removeEntries' || removed, { path: ['removed'], error: 'is missing' });

const ref = z.object({ group: z.string(), kind: z.string(), namespace: z.string().optional(), name: z.string() });

const receipt = z.object({
  ...attempt,
  action: z.enum([...ACTIONS, 'restore']),
  written: z.enum(WRITTEN),
  outcome: z.enum(OUTCOMES),
  reason: z.string(),
  holder: ref,
  owners: z.array(ref),
  records: z.int().min(0),
  trigger: z.string(),
  actor: z.string(),
});

/** Tells a journal record from a receipt by its fields, as the two may have been joined into one file. */
export function journalLineOf(document: Document): JournalLine {
  if ('problem' in document) return document;
  const { line, value } = document;
  const isReceipt = isObject(value) && 'outcome' in value && !('before' in value);
  const issue = (isReceipt ? receipt : record).safeParse(value, { reportInput: true }).error?.issues[0];
  // The value itself goes on, not zod's copy, which has only the fields that were checked.
  if (!issue)
    return isReceipt ? { line, receipt: value as unknown as Receipt } : { line, record: value as JournalRecord };
  const problem = `not a ${isReceipt ? 'receipt' : 'journal record'}: ${firstProblem([issue])}`;
  return { line, problem, cutShort: false, ...(isReceipt && { ofReceipt: true }) };
}
