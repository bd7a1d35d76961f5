import { printable } from '../../shared/wording.js';
import { paint, type Style } from './terminal.js';

export type Cell = string | readonly [text: string, style: Style | undefined];

/** Columns aligned as kubectl aligns them, so that `awk` and `cut` work. A column with no text is left out. */
export function table(rows: readonly (readonly Cell[])[], indent = ''): string[] {
  return [...tableLines(() => rows, indent)];
}

/** The same, for more rows than fit in memory. It goes through them twice, first for the width of each column. */
export function* tableLines(rows: () => Iterable<readonly Cell[]>, indent = ''): Generator<string> {
  const cellsOf = (row: readonly Cell[]): Exclude<Cell, string>[] =>
    row.map((cell) => (typeof cell === 'string' ? [cell, undefined] : cell));
  const widths: number[] = [];
  for (const row of rows())
    cellsOf(row).forEach(([text], column) => (widths[column] = Math.max(widths[column] ?? 0, printable(text).length)));
  for (const row of rows()) {
    const padded = cellsOf(row).map(([text, style], column) => {
      const width = widths[column] ?? 0;
      return width ? paint(text, text ? style : undefined) + ' '.repeat(width - printable(text).length + 2) : '';
    });
    yield (indent + padded.join('')).trimEnd();
  }
}
