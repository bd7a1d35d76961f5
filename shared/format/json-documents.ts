import { messageOf } from '../errors.js';
import { LIMITS } from '../limits.js';
import { measureJson, parseJson, tryParseJson } from './json.js';
import { lineAt } from './text.js';

/** One value of a saved file, or the reason why the text at that line isn't one. */
export type Document = { line: number; value: unknown } | { line: number; problem: string; cutShort: boolean };

/** Between objects may stand an array's own punctuation, and the NULs that a crash can leave. */
const BETWEEN = /^[\s[\],\0]*$/;

/** The objects in a text that begins at this line: usually one, or those of an array on one line. */
export function jsonDocuments(text: string, line: number): Document[] {
  if (BETWEEN.test(text)) return [];
  if (measureJson(text).depth > LIMITS.messageDepth)
    return [{ line, problem: `nested deeper than the limit of ${LIMITS.messageDepth} levels`, cutShort: false }];
  const start = text.indexOf('{');
  if (start < 0 || !BETWEEN.test(text.slice(0, start)))
    return [{ line, problem: 'not a JSON object', cutShort: false }];
  const objects = wholeObjects(text.slice(start));
  return objects?.map((value) => ({ line, value })) ?? recovered(text.slice(start), line);
}

function wholeObjects(text: string): unknown[] | undefined {
  const end = text.lastIndexOf('}') + 1;
  const isWhole = end > 0 && BETWEEN.test(text.slice(end));
  return isWhole ? (tryParseJson(`[${text.slice(0, end)}]`) as unknown[] | undefined) : undefined;
}

/**
 * Files that are joined share a line if the first lacks its last newline, or was torn by a crash. So whole objects are
 * taken off the end: those that follow a closing brace, or have the same first key as the text.
 */
function recovered(text: string, line: number): Document[] {
  const opening = /^\{\s*"?[^{"\0]*/.exec(text)?.[0] ?? '{';
  const found: Document[][] = [];
  let rest = text;
  for (let at = text.lastIndexOf('{'); at > 0; at = text.lastIndexOf('{', at - 1)) {
    const objects = text[at - 1] === '}' || text.startsWith(opening, at) ? wholeObjects(rest.slice(at)) : undefined;
    if (!objects) continue;
    found.push(objects.map((value) => ({ line, value })));
    rest = rest.slice(0, at);
  }
  return [wholeObjects(rest)?.map((value) => ({ line, value })) ?? [problemOf(rest, line)], ...found.reverse()].flat();
}

function problemOf(saved: string, line: number): Document {
  const [text = ''] = saved.split('\0', 1).map((part) => part.trimEnd());
  let message = '';
  try {
    parseJson(text);
  } catch (error) {
    message = messageOf(error);
  }
  // V8 may go on to quote the text, which can hold secrets, so only its opening words are passed on.
  const [, cause, position = 0] =
    /^([\w ',:}\]-]+?)(?: in JSON)? at position (\d+)/.exec(message) ?? /^(Unexpected token '.')/su.exec(message) ?? [];
  if (!cause || Number(position) >= text.length) return { line, problem: 'the record is cut short', cutShort: true };
  return { line: line - 1 + lineAt(text, Number(position)), problem: `not valid JSON (${cause})`, cutShort: false };
}
