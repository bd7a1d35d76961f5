import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** Decodes UTF-8, or the UTF-16 that a byte order mark announces. Every line of the result ends in `\n`. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

/** The number of the line in which this offset lies. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
