import { LIMITS } from '../limits.js';
import { type Document, jsonDocuments } from './json-documents.js';
import { readLines } from './lines.js';
import { unfoldLongArray } from './long-array.js';
import { BrokenOff, type Bytes, readText, TOO_LONG } from './text-stream.js';
import { readYaml, YamlError } from './yaml.js';

export type { Document };

export interface DocumentOptions {
  /** The file was saved in one go, unlike a log, in which a crash may leave half a record before the next. */
  readonly savedWhole?: boolean;
}

/** How a file's lines fall into texts that can be parsed one by one. */
interface Layout {
  /** The line without what the parser must not see. */
  clean(line: string): string;
  /** Whether the line begins a new text. `first` and `last` are those of the text so far that aren't blank. */
  begins(line: string, first: string, last: string): boolean;
  parse(text: string, line: number): Document[];
}

/** Around text that was pasted from a chat or a ticket. */
const FENCE = /^```\w*[ \t]*$/;
const COMMENT = /^\s*(?:#|\/\/)/;
const YAML_START = /^(?:---|%YAML|\s*(?:- +)?[\w@]+:(?:\s|$)|(?:- +)?["'][\w@]+["']:(?:\s|$))/;

const YAML: Layout = {
  // Files that were joined may each have their byte order mark.
  clean: (line) => line.replace(/^\ufeff|^%YAML.*/, ''),
  begins: (line) => /^---(?:\s|$)/.test(line),
  parse(text, line) {
    try {
      return readYaml(text).flatMap((document) => [document ?? []].flat().map((value) => ({ line, value })));
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      return [{ line: line - 1 + error.line, problem: error.message, cutShort: false }];
    }
  },
};

const json = (mayBeTorn: boolean): Layout => ({
  clean(line) {
    const afterStrings = line.lastIndexOf('"') + 1;
    return COMMENT.test(line)
      ? ''
      : line.slice(0, afterStrings) + line.slice(afterStrings).replace(/\s(?:#|\/\/).*/, '');
  },
  // Within an object, only a comma or a bracket follows a closing brace, and no object opens at its own margin.
  begins: (line, first, last) =>
    !first.includes('{') ||
    (last.trimEnd().endsWith('}') && !/^\s*[,\]}]/.test(line)) ||
    (mayBeTorn && /^[\s\0]*[[{]/.test(line) && line.search(/\S/) <= first.search(/\S/)),
  parse: jsonDocuments,
});

/**
 * Reads saved records as people have them: one JSON object a line, pretty-printed objects one after another, an array
 * of them, or the YAML that gcloud and kubectl print. A bad record costs only its own lines, and only those are held.
 */
export async function* readDocuments(bytes: Bytes, { savedWhole }: DocumentOptions = {}): AsyncGenerator<Document> {
  let layout: Layout | undefined;
  const lines: string[] = [];
  let [number, start, length, last] = [0, 0, 0, ''];
  const end = (): Document[] => layout?.parse(lines.splice(0).join('\n'), start) ?? [];
  try {
    for await (const saved of readLines(unfoldLongArray(readText(bytes)))) {
      for (const text of saved) {
        number++;
        if (!layout && (!text.trim() || COMMENT.test(text) || FENCE.test(text))) continue;
        layout ??= YAML_START.test(text) ? YAML : json(!savedWhole);
        const line = FENCE.test(text) ? '' : layout.clean(text);
        if (line.trim()) {
          if (lines[0] !== undefined && layout.begins(line, lines[0], last)) yield* end();
          if (lines.length === 0) [start, length] = [number, 0];
          last = line;
        } else if (lines.length === 0) continue;
        if ((length += line.length + 1) > LIMITS.replyBytes) throw new BrokenOff(TOO_LONG);
        lines.push(line);
      }
    }
    yield* end();
  } catch (error) {
    if (!(error instanceof BrokenOff)) throw error;
    // Half a YAML document would parse, and pass for a whole one.
    if (layout !== YAML && length <= LIMITS.replyBytes) yield* end();
    yield { line: number, problem: error.message, cutShort: false };
  }
}
