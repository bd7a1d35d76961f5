import pTimeout from 'p-timeout';

interface Waiting<Item, Result> {
  readonly item: Item;
  resolve(result: Promise<Result>): void;
}

/**
 * Batches work without a delay. An item that finds its lane free begins at once, and what has piled up behind a batch
 * becomes the next. It never joins the batch in progress, whose reads may be older than the item.
 */
export class Batcher<Item, Result> {
  /** The lanes that are busy, each with what waits for it. */
  readonly #lanes = new Map<string, Waiting<Item, Result>[]>();

  constructor(
    private readonly work: (batch: readonly [Item, ...Item[]]) => Promise<Result>,
    private readonly mostInABatch: number,
  ) {}

  /** Gives the result of the item's whole batch. One that takes longer than `patienceMs` no longer keeps the next waiting. */
  add(lane: string, item: Item, patienceMs: number): Promise<Result> {
    return new Promise((resolve) => {
      const busy = this.#lanes.get(lane);
      if (busy) busy.push({ item, resolve });
      else void this.#drain(lane, [{ item, resolve }], patienceMs);
    });
  }

  async #drain(lane: string, waiting: Waiting<Item, Result>[], patienceMs: number): Promise<void> {
    this.#lanes.set(lane, waiting);
    const overdue = new Set<Promise<Result>>();
    for (;;) {
      const [first, ...others] = waiting.splice(0, this.mostInABatch);
      if (!first) break;
      const result = this.work([first.item, ...others.map(({ item }) => item)]);
      for (const one of [first, ...others]) one.resolve(result);
      // Where every batch is slow, more of them side by side would only get in each other's way.
      const milliseconds = patienceMs * 4 ** Math.min(overdue.size, 3);
      const ended = Promise.allSettled([result]).then(() => overdue.delete(result));
      await pTimeout(ended, { milliseconds, fallback: () => overdue.add(result) });
    }
    this.#lanes.delete(lane);
  }
}
