import { tryParseJson } from './json.js';
import { valueAt } from './path.js';

/** One claim of a JSON Web Token, whose signature is not checked. */
export function claimOf(token: string | undefined, name: string): unknown {
  return valueAt(tryParseJson(Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString()), [name]);
}
