import { pluginHasTerminal } from '../../shared/cluster/exec-plugin.js';
import type { Counts } from '../../shared/report/report.js';
import { formatDuration } from '../../shared/format/duration.js';
import { OUTCOMES } from '../../shared/report/outcome.js';
import { CLEAR_LINE, isInteractive, paint } from './terminal.js';

const QUIET_MS = 1000;

/** The status line of a run, with its outcomes so far. */
export function withProgress<T>(work: (onProgress?: (counts: Readonly<Counts>) => void) => Promise<T>): Promise<T> {
  const describe = (counts: Readonly<Counts>): string[] =>
    (['checked', ...OUTCOMES] as const).flatMap((key) =>
      counts[key] && key !== 'live' ? `${counts[key]} ${key}` : [],
    );
  return withStatusLine(describe, work);
}

/** Shows one line that updates itself while long work runs, and only on a terminal. */
export async function withStatusLine<Status, T>(
  describe: (status: Status) => string[],
  work: (onProgress?: (status: Status) => void) => Promise<T>,
): Promise<T> {
  if (!isInteractive()) return work();
  const started = Date.now();
  let status: Status | undefined;
  const timer = setInterval(() => {
    const elapsed = Date.now() - started;
    if (elapsed < QUIET_MS || pluginHasTerminal()) return;
    const parts = status === undefined ? [] : describe(status);
    const line = `Working for ${formatDuration(elapsed)}${parts.length ? `: ${parts.join(', ')}` : ''}`;
    // A line that wraps can't be redrawn.
    const fitted = line.slice(0, (process.stderr.columns || 80) - 1);
    process.stderr.write(CLEAR_LINE + paint(fitted, 'dim', process.stderr));
  }, 200);
  try {
    return await work((latest) => (status = latest));
  } finally {
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  }
}
