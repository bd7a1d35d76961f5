import { styleText } from 'node:util';
import { printable } from '../../shared/wording.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Every name from a cluster or a file reaches the terminal through here, which makes it harmless. */
export function paint(text: string, style?: Style, stream: NodeJS.WriteStream = process.stdout): string {
  const { NO_COLOR, TERM } = process.env;
  if (!style || !stream.isTTY || NO_COLOR || TERM === 'dumb') return printable(text);
  return styleText(style, printable(text), { validateStream: false });
}

/** Results go to standard output, with a blank line between blocks. */
export function print(...blocks: (readonly string[])[]): void {
  const text = blocks
    .filter((lines) => lines.length)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
  process.stdout.write(text);
}

export function printJson(value: unknown, indent = 2): void {
  print(JSON.stringify(value, undefined, indent).split('\n').map(printable));
}

/** Whether someone is watching standard error, on a terminal that can redraw a line. */
export function isInteractive(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}

export const CLEAR_LINE = '\r\x1b[2K';

/** For a person at a terminal, and silent in a pipe. */
export function note(text: string): void {
  if (isInteractive()) process.stderr.write(`${CLEAR_LINE}${paint(text, 'dim', process.stderr)}\n`);
}

export function complain(level: 'error' | 'warning', text: string): void {
  process.stderr.write(
    `${paint(`${level}:`, level === 'error' ? 'red' : 'yellow', process.stderr)} ${printable(text)}\n`,
  );
}
