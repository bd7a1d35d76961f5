import type { ScanCounts } from '../report/problem.js';

export interface ScanProgress extends ScanCounts {
  /** The kinds that are to be listed, in the control planes that have been discovered so far. */
  expectedKinds: number;
  /** Objects with bad ownerReferences that are being watched, to see whether the garbage collector deals with them. */
  watched: number;
}

/** The running counts of one scan, across its control planes. */
export class Progress {
  readonly #state: ScanProgress = { objects: 0, kinds: 0, expectedKinds: 0, watched: 0 };

  constructor(private readonly onChange?: (progress: Readonly<ScanProgress>) => void) {}

  get scanned(): ScanCounts {
    const { objects, kinds } = this.#state;
    return { objects, kinds };
  }

  add(what: keyof ScanProgress, amount = 1): void {
    this.#state[what] += amount;
    this.onChange?.(this.#state);
  }
}
