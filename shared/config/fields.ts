import * as z from 'zod';
import { messageOf } from '../errors.js';
import { compile, type Expression, type ResultType, STRING } from '../cel/cel.js';
import { DURATION_PATTERN, parseDuration } from '../format/duration.js';
import { DNS_SUBDOMAIN, isDnsSubdomain, KIND_NAME, normalGroup, parseKind } from '../cluster/names.js';
import { parsePath, PATH_PATTERN } from '../format/path.js';
import { parsePathPattern } from '../format/path-pattern.js';
import { LIMITS } from '../limits.js';

export function refuse(context: z.RefinementCtx, message: string, path: string[] = []): never {
  context.addIssue({ code: 'custom', message, path });
  return z.NEVER;
}

const DURATION_HELP = 'expected a duration such as 90s or 1h30m';

/** Yields milliseconds. */
export const duration = z
  .string({ error: DURATION_HELP })
  .meta({ pattern: DURATION_PATTERN })
  .transform((text, context) => parseDuration(text) ?? refuse(context, `${DURATION_HELP}, not "${text}"`));

export const path = z
  .string()
  .refine((text) => !text.includes('[*]'), '[*] is only for the paths of a ledger')
  .meta({ pattern: PATH_PATTERN })
  .transform((text, context) => parsePath(text) ?? refuse(context, 'expected a dotted path such as status.pods'));

/** A path that may hold `[*]`. */
export const pathPattern = z
  .string()
  .meta({ pattern: PATH_PATTERN })
  .transform(
    (text, context) => parsePathPattern(text) ?? refuse(context, 'expected a dotted path such as status.pods'),
  );

export const group = z
  .string()
  .refine((text) => text === '' || isDnsSubdomain(text), 'expected an API group such as apps, without a version')
  .meta({ pattern: `^$|${DNS_SUBDOMAIN.source}`, maxLength: 253 })
  .transform(normalGroup);

export const kind = z.string().regex(KIND_NAME, 'expected a kind such as Deployment, without its group');

export const groupKind = { group: group.default(''), kind };

export const qualifiedKind = z
  .string()
  .regex(/^[A-Z][A-Za-z0-9-]*(\.[a-z0-9.-]+)?$/, 'expected Kind.group, such as Deployment.apps, or a core kind')
  .transform(parseKind);

export const nameFilter = z.strictObject({
  include: z.array(z.string().min(1)).optional(),
  exclude: z.array(z.string().min(1)).optional(),
});

export const mode = z.enum(['dry-run', 'enforce']);

const cel = z.string().meta({ minLength: 1, maxLength: LIMITS.expressionLength });

function compiled<T>(
  source: string,
  variables: string[],
  type: ResultType<T>,
  context: z.RefinementCtx,
  at?: string[],
): Expression<T> {
  try {
    return compile(source, variables, type);
  } catch (error) {
    return refuse(context, `invalid CEL: ${messageOf(error)}`, at);
  }
}

export function expression<T>(type: ResultType<T>, ...variables: string[]): z.ZodType<Expression<T>, string> {
  return cel.transform((source, context) => compiled(source, variables, type, context));
}

const LOOKS_LIKE_CEL = /^\s*(?:self|entry)[.[]/;

/** Text that is written out, or computed by `{cel: "…"}`. */
export type Text = string | Expression<string>;

export function text(
  variables: string[],
  literal: z.ZodType<string, string> = z.string(),
): z.ZodType<Text, string | { cel: string }> {
  // Taken as text, an expression names an owner that never existed, and so every record would be released.
  const hint = (value: unknown): string => `is taken as text; to compute it, write {cel: ${JSON.stringify(value)}}`;
  const written = z.preprocess(
    (value: string, context) =>
      typeof value === 'string' && LOOKS_LIKE_CEL.test(value) ? refuse(context, hint(value)) : value,
    literal.meta({ ...literal.meta(), not: { type: 'string', pattern: LOOKS_LIKE_CEL.source } }),
  );
  return z
    .union([written.nonoptional(), z.strictObject({ cel })], { error: 'expected text, or {cel: "an expression"}' })
    .transform((value, context) =>
      typeof value === 'string' ? value : compiled(value.cel, variables, STRING, context, ['cel']),
    );
}
