import { InvalidArgumentError } from 'commander';
import { parseFlagDuration } from '../shared/format/duration.js';
import { type CommandWithExamples, type Flags, once, repeatable } from './flags.js';

/** What `scan` and `fix` both take. */
export interface ScanFlags extends Flags {
  readonly stuckFor?: string;
  readonly skip?: string[];
}

export function withScanFlags(command: CommandWithExamples): CommandWithExamples {
  return command
    .option('--stuck-for <duration>', 'how long something must have lasted to be a problem (default: 10m)', duration)
    .option('--skip <kind>', 'leave this kind unread, such as secrets (repeatable)', repeatable);
}

/** The same flags, for a printed command. */
export function scanWords({ stuckFor, skip = [] }: ScanFlags): string[] {
  return [...(stuckFor === undefined ? [] : ['--stuck-for', stuckFor]), ...skip.flatMap((kind) => ['--skip', kind])];
}

function duration(value: string, earlier: string | undefined): string {
  if (parseFlagDuration(value) === undefined)
    throw new InvalidArgumentError('Expected a duration such as 90s, 10m or 7d.');
  return once(value, earlier);
}
