import * as z from 'zod';
import { DURATION_PATTERN } from '../format/duration.js';

const RFC_3339 = z.iso.datetime({ offset: true });
const DURATION = new RegExp(DURATION_PATTERN);

const ifLike =
  (pattern: RegExp) =>
  (text: string): string | undefined =>
    pattern.test(text) ? text : undefined;

/**
 * The library converts text as JavaScript does, which takes "" for 0 and February 31st for March 3rd. Each of these
 * gives text that it reads as Kubernetes would, or undefined for what Kubernetes refuses.
 */
export const STRICT: Readonly<Record<string, (text: string) => string | undefined>> = {
  int: ifLike(/^[+-]?\d+$/),
  uint: ifLike(/^\d+$/),
  double: ifLike(/^(?!0[box])/i),
  timestamp: (text) => (RFC_3339.safeParse(text).success ? new Date(text).toISOString() : undefined),
  duration: (text) => (DURATION.test(text.replace(/^[+-]/, '')) ? text.replace(/^[+-]?0$/, '0s') : undefined),
};
