/** Works on a batch, and returns a result for each item. It may give up a lane before it ends. */
export type BatchWork<Lane, Item, Result> = (
  items: readonly [Item, ...Item[]],
  leave: (lane: Lane) => void,
) => Promise<readonly Result[]>;

interface Waiting<Lane, Item, Result> {
  readonly item: Item;
  readonly lanes: readonly Lane[];
  readonly sort: string;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/**
 * Batches work without a timer. An item needs some lanes, and a lane carries one batch at a time. What finds its lanes
 * free begins at once, and what has piled up behind a batch becomes the next.
 */
export class Lanes<Lane, Item, Result> {
  readonly #busy = new Set<Lane>();
  #queue: Waiting<Lane, Item, Result>[] = [];

  constructor(
    private readonly work: BatchWork<Lane, Item, Result>,
    private readonly mostInABatch: number,
  ) {}

  get isIdle(): boolean {
    return this.#busy.size === 0 && this.#queue.length === 0;
  }

  /** Only items of the same `sort` share a batch. */
  enter(item: Item, lanes: readonly Lane[], sort: string): Promise<Result> {
    return new Promise((resolve, reject) => {
      const waiting = { item, lanes, sort, resolve, reject };
      const isFree = (lane: Lane): boolean =>
        !this.#busy.has(lane) && !this.#queue.some((earlier) => earlier.lanes.includes(lane));
      if (lanes.every(isFree)) void this.#run([waiting]);
      else this.#queue.push(waiting);
    });
  }

  /** An item that must go on waiting keeps its lanes from later ones, or one that needs two might never find both free. */
  #advance(): void {
    const taken = new Set(this.#busy);
    const batch: Waiting<Lane, Item, Result>[] = [];
    this.#queue = this.#queue.filter((waiting) => {
      const fits = batch.length < this.mostInABatch && (batch[0] ?? waiting).sort === waiting.sort;
      if (fits && !waiting.lanes.some((lane) => taken.has(lane))) return !batch.push(waiting);
      for (const lane of waiting.lanes) taken.add(lane);
      return true;
    });
    const [first, ...others] = batch;
    if (!first) return;
    void this.#run([first, ...others]);
    this.#advance();
  }

  async #run(batch: readonly [Waiting<Lane, Item, Result>, ...Waiting<Lane, Item, Result>[]]): Promise<void> {
    const held = new Set(batch.flatMap(({ lanes }) => lanes));
    for (const lane of held) this.#busy.add(lane);
    const leave = (...lanes: Lane[]): void => {
      for (const lane of lanes) if (held.delete(lane)) this.#busy.delete(lane);
      this.#advance();
    };
    try {
      const [first, ...others] = batch;
      const results = await this.work([first.item, ...others.map(({ item }) => item)], leave);
      results.forEach((result, index) => batch[index]?.resolve(result));
    } catch (error) {
      for (const waiting of batch) waiting.reject(error);
    } finally {
      leave(...held);
    }
  }
}
