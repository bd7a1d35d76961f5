import type { Cell } from './table.js';

const WIDTH = 10;

/** `███░░░░░░░`, for a share from 0 to 1. Only what is empty looks empty, and only what is full looks full. */
export function bar(share: number): Cell {
  const filled = share >= 1 ? WIDTH : share > 0 ? Math.min(WIDTH - 1, Math.max(1, Math.round(WIDTH * share))) : 0;
  return ['█'.repeat(filled) + '░'.repeat(WIDTH - filled), share >= 1 ? 'red' : 'green'];
}
