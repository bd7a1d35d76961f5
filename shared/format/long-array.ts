import { Tokenizer, TokenParser, TokenType } from '@streamparser/json';
import { LIMITS } from '../limits.js';
import { exactNumber, stringifyJson } from './json.js';
import { BrokenOff, TOO_LONG } from './text-stream.js';

/** More than any one Kubernetes object. A shorter line is parsed whole, which is faster and finds more in a damaged one. */
const LONG_LINE = 4 * 1024 * 1024;
const BROKEN = 'after this item the array is cut short, too deep or not valid JSON, so what followed is lost';
const ARRAY_ON_ONE_LINE = /^(?:\[[^\r\n]*)?$/;

/** A JSON array on a file's first line can be larger than memory, so its items get a line each. Other text passes. */
export async function* unfoldLongArray(texts: AsyncGenerator<string>): AsyncGenerator<string> {
  let start = '';
  try {
    for (let next; start.length < LONG_LINE && ARRAY_ON_ONE_LINE.test(start) && !(next = await texts.next()).done;)
      start += next.value;
  } catch (error) {
    yield start;
    throw error;
  }
  async function* all(): AsyncGenerator<string> {
    yield start;
    yield* texts;
  }
  yield* start.length >= LONG_LINE && ARRAY_ON_ONE_LINE.test(start) ? itemLines(all()) : all();
}

/** The parser sees only the items, one after another. */
const BETWEEN = new Set([TokenType.LEFT_BRACKET, TokenType.COMMA, TokenType.RIGHT_BRACKET]);

/** The library has no limit on nesting. */
const STEPS = new Map([
  [TokenType.LEFT_BRACE, 1],
  [TokenType.LEFT_BRACKET, 1],
  [TokenType.RIGHT_BRACE, -1],
  [TokenType.RIGHT_BRACKET, -1],
]);

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(text: string): number {
    return exactNumber(text) as number;
  }
}

async function* itemLines(texts: AsyncIterable<string>): AsyncGenerator<string> {
  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ paths: ['$'], separator: '' });
  const lines: string[] = [];
  let [arrays, depth, itemLength] = [0, 0, 0];
  tokenizer.onToken = (parsed) => {
    const step = STEPS.get(parsed.token) ?? 0;
    if (depth === 0 && BETWEEN.has(parsed.token)) return void (arrays += step);
    depth += step;
    if (depth > LIMITS.messageDepth) throw new RangeError('too deep');
    parser.write(parsed);
  };
  parser.onValue = ({ value }) => {
    lines.push(`${stringifyJson(value)}\n`);
    itemLength = 0;
  };

  /** The library's own message would quote the text. */
  function* linesIn(text: string): Generator<string> {
    try {
      tokenizer.write(text);
    } catch {
      yield* lines;
      throw new BrokenOff(BROKEN);
    }
    yield* lines.splice(0);
    if ((itemLength += text.length) > LIMITS.replyBytes) throw new BrokenOff(TOO_LONG);
  }
  let isOver = false;
  for await (const text of texts) {
    // What follows the array is read by lines, unless it is another.
    for (const part of isOver ? [text] : text.split(/(?=[\r\n])/)) {
      isOver ||= arrays + depth === 0 && /^\s*[^\s[]/.test(part);
      yield* isOver ? [part] : linesIn(part);
    }
  }
  if (arrays + depth > 0) throw new BrokenOff(BROKEN);
}
