import * as z from 'zod';
import { parseInstant } from '../format/instant.js';
import { PROBLEM_TYPES } from '../report/problem.js';
import { duration, refuse } from './fields.js';

const DAY_MS = 24 * 3_600_000;
const UNTIL_HELP = 'expected a date such as 2027-06-30, or a time with its zone';

/** Yields the instant at which the entry lapses. A date includes the whole of that day, in UTC. */
const until = z.string({ error: UNTIL_HELP }).transform((text, context) => {
  const isDay = z.iso.date().safeParse(text.slice(0, 10)).success;
  const end = text.length === 10 ? Date.parse(text) + DAY_MS : parseInstant(text);
  return isDay && !Number.isNaN(end) ? end : refuse(context, `${UNTIL_HELP}, not "${text}"`);
});

const pattern = z.string().min(1).describe('May hold *.');

const selectors = {
  id: z.string({ error: 'expected text; put an id that looks like a number in quotes' }).min(1),
  type: z.enum(PROBLEM_TYPES),
  cluster: pattern,
  namespace: pattern,
  kind: z
    .string()
    .regex(/^[A-Z][A-Za-z0-9-]*(\.[a-z0-9.-]+)?$/, 'expected a kind such as Widget or Widget.example.com'),
  name: pattern,
};
const SELECTORS = Object.keys(selectors) as (keyof typeof selectors)[];

const ignore = z
  .strictObject(selectors)
  .partial()
  .extend({ reason: z.string().trim().min(1), until: until.optional() })
  .refine((entry) => SELECTORS.some((key) => key in entry), `needs at least one of ${SELECTORS.join(', ')}`)
  .meta({ anyOf: SELECTORS.map((key) => ({ required: [key] })) });

export type IgnoreEntry = z.output<typeof ignore>;

export const scanSettings = z
  .strictObject({
    stuckFor: duration.prefault('10m').describe('How long something must have lasted to be a problem.'),
    skip: z.array(z.string().min(1)).default([]).describe('Kinds to leave unread, named as for kubectl.'),
    ignore: z.array(ignore).default([]).describe('Known problems. One is ignored if it matches every key of an entry.'),
  })
  .prefault({});
