import type * as z from 'zod';
import { formatProblem, problemsOf } from '../shared/config/issues.js';
import { ConfigError } from '../shared/errors.js';
import { tryParseJson } from '../shared/format/json.js';
import { decodeText } from '../shared/format/text.js';

/** Reads a request's JSON body, where an empty one means `{}`. Throws a ConfigError that names each wrong field. */
export function parseRequest<T>(schema: z.ZodType<T>, body: Buffer): T {
  const value = tryParseJson(decodeText(body).trim() || '{}');
  if (value === undefined) throw new ConfigError('the request is not JSON');
  const parsed = schema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;
  throw new ConfigError(`bad request: ${problemsOf(parsed.error.issues).slice(0, 10).map(formatProblem).join('; ')}`);
}
