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

/**
 * How deep a text nests and how many values it has, so that a caller can refuse it before anything is built. An empty list
 * or map counts twice: parsed, `{}` grows twentyfold.
 */
export function measureJson(text: string): { depth: number; values: number } {
  let [level, depth, values, quoted] = [0, 0, 1, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += character === '\\' ? 1 : 0;
    else if (character === ']' || character === '}') level--;
    else if (character === ',') values++;
    else if (character === '[' || character === '{') {
      values++;
      depth = Math.max(depth, ++level);
    }
  }
  return { depth, values };
}
