import { parse, stringify } from 'lossless-json';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Written out, the 16 digits let V8 skip through a text, which it then searches eight times as fast. */
const MAY_HOLD_LONG_INTEGER = new RegExp(`${'\\d'.repeat(16)}(?=\\s*(?:[,\\]}]|$))(?<=(?:^|[:,[])\\s*-?\\d+)`);

/** An integer beyond 2^53 becomes a bigint: Kubernetes' integers have 64 bits. */
export function exactNumber(text: string): number | bigint {
  return /^-?\d{16,20}$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}

/** JSON.parse with exact integers. The library is several times slower, so it gets only the text that needs it. */
export function parseJson(text: string): unknown {
  const plain: unknown = JSON.parse(text);
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return plain;
  return parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** The inverse of parseJson. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return stringify(value) ?? '';
  }
}

/** For text whose syntax errors must not be shown: V8's message quotes the input. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Whether brackets nest deeper than `limit`. It reads text, so that a caller can refuse before anything is built. */
export function nestsDeeperThan(text: string, limit: number): boolean {
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') depth--;
    else if ((character === '[' || character === '{') && ++depth > limit) return true;
  }
  return false;
}

/** Whether there are more than `limit` values, where an empty list or map counts twice. Parsed, `{}` grows twentyfold. */
export function holdsMoreValuesThan(text: string, limit: number): boolean {
  if (text.length < limit) return false;
  let values = 1;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if ((character === ',' || character === '[' || character === '{') && ++values > limit) return true;
  }
  return false;
}
