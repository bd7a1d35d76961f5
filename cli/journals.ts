import { existsSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import type { Remark } from '../shared/report/report.js';
import { ConfigError } from '../shared/errors.js';
import { parseFlagDuration } from '../shared/format/duration.js';
import { parseInstant } from '../shared/format/instant.js';
import type { JournalFilter } from '../shared/journal/filter.js';
import { journalLineOf } from '../shared/journal/read.js';
import { isReceiptsFile, type Receipt, receiptsFileOf } from '../shared/journal/receipt.js';
import type { JournalRecord } from '../shared/journal/record.js';
import { type CommandWithExamples, type Flags, once } from './flags.js';
import { filesAt, InputFaults, readInputs } from './inputs.js';

export interface JournalFlags extends Flags {
  readonly run?: string;
  readonly since?: number;
  readonly until?: number;
}

export function withJournalFlags(command: CommandWithExamples): CommandWithExamples {
  return command
    .option('--run <id>', 'only the releases of this run', once)
    .option('--since <time>', 'such as 2026-07-10T16:40:00Z, or 2h or 7d for that long ago', parseTime)
    .option('--until <time>', 'in the same forms', parseTime);
}

export function filterFrom(flags: JournalFlags, rules: readonly string[] | undefined): JournalFilter {
  const { run: runId, since, until, cluster, namespace } = flags;
  if (since !== undefined && until !== undefined && since > until)
    throw new ConfigError('--since is later than --until');
  return { runId, since, until, cluster, namespace, rules };
}

/** A time of day without a zone is refused: the journal is in UTC, and a guess would be hours off. */
export function parseTime(text: string, earlier?: number): number {
  once(text, earlier);
  const ago = parseFlagDuration(text);
  if (ago !== undefined) return Date.now() - ago;
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : parseInstant(text);
  if (Number.isNaN(time))
    throw new InvalidArgumentError(
      'Expected a time with its zone, such as 2026-07-10T16:40:00Z, or a duration such as 2h.',
    );
  return time;
}

export interface JournalsRead {
  readonly records: number;
  readonly receipts: number;
  readonly warnings: Remark[];
  readonly errors: Remark[];
}

/** Hands each record and receipt of these files and folders to `take`, with the receipts that lie beside a file. */
export async function readJournals(
  paths: readonly string[],
  take: (line: JournalRecord | Receipt) => void,
  signal?: AbortSignal,
): Promise<JournalsRead> {
  const named = await filesAt(paths);
  const beside = named
    .filter((file) => file !== '-')
    .map(receiptsFileOf)
    .filter(existsSync);
  const [harmless, broken] = [new InputFaults(), new InputFaults()];
  const lost: Remark[] = [];
  const read = { records: 0, receipts: 0 };
  // Receipts first: `history` then needn't keep what it knows of an attempt until the receipt replaces it.
  for (const file of new Set([...beside, ...named])) {
    try {
      for await (const input of readInputs([file], { signal })) {
        const line = journalLineOf(input);
        if ('problem' in line) {
          // Without its receipt an attempt is only unconfirmed, whereas a lost record can't be restored.
          const problems = line.cutShort || line.ofReceipt || isReceiptsFile(file) ? harmless : broken;
          problems.add(input.name, line.line, line.problem);
        } else {
          read['record' in line ? 'records' : 'receipts']++;
          take('record' in line ? line.record : line.receipt);
        }
      }
    } catch (error) {
      if (!(error instanceof ConfigError) || !isReceiptsFile(file)) throw error;
      lost.push({ message: error.message });
    }
  }
  return { ...read, warnings: [...lost, ...harmless.remarks()], errors: broken.remarks() };
}
