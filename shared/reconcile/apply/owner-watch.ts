import type { Clock } from '../../clock.js';
import type { Api } from '../../cluster/api.js';
import { formatKind, qualifiedName, type GroupKind } from '../../cluster/names.js';
import { follow, SHORTEST_STREAM_MS, type WatchEvent } from '../../cluster/watch.js';
import { groupBy } from '../../group-by.js';
import type { Judged, Standing } from '../../rules/decision.js';

/** The server ends each watch after a second, so a stream that hasn't been opened anew for this long may be dead. */
const IDLE_MS = 1500;
const MOST_KINDS = 8;

interface OwnerStream {
  readonly kind: GroupKind;
  /** The names that matter. Undefined if any object of the kind does. */
  readonly names: ReadonlySet<string> | undefined;
  readonly deletionsMatter: boolean;
  openedAt: number;
  /** Nothing that matters has appeared or changed since. */
  quietSince: number;
}

/** The read that the watches take over from, and until when it is good without them. */
interface Handover extends Judged {
  readonly goodUntil: number;
}

/** Watches the owners of due records, so that a long run needn't list them again and again. It only ever saves reads. */
export class OwnerWatch {
  readonly #streams: OwnerStream[];
  readonly #stop = new AbortController();

  constructor(
    private readonly api: Api,
    private readonly clock: Clock,
    standings: readonly Standing[],
    private readonly handover: Handover | undefined,
  ) {
    const kindOf = ({ owner, source }: Standing): GroupKind | undefined => owner ?? source;
    const byKind = groupBy(standings, (standing) => formatKind(kindOf(standing) ?? { group: '', kind: '' }));
    this.#streams = Array.from(byKind.values(), (same) => ({
      kind: kindOf(same[0]) ?? { group: '', kind: '' },
      names: same.every(({ owner }) => owner)
        ? new Set(same.flatMap(({ owner }) => (owner ? qualifiedName(owner) : [])))
        : undefined,
      deletionsMatter: same.some(({ isSummed }) => isSummed),
      openedAt: -Infinity,
      quietSince: Infinity,
    }));
    // The watches count against `concurrency`, or a sweep of many projects would open them without bound.
    const canWatch = byKind.size <= MOST_KINDS && standings.every(kindOf);
    const free = canWatch ? api.plane.connection.reserve(byKind.size) : undefined;
    if (!free) this.close();
    else {
      const ends = this.#streams.map((stream) => this.#follow(stream).finally(() => this.close()));
      void Promise.allSettled(ends).then(free);
    }
  }

  /** Whether a read that began at this time still holds. */
  vouchesFor(time: number): boolean {
    const now = this.clock.now();
    return (
      !this.#stop.signal.aborted &&
      this.#streams.every(({ openedAt, quietSince }) => quietSince <= time && now - openedAt < IDLE_MS)
    );
  }

  close(): void {
    this.#stop.abort();
  }

  /** Ends at the first sign of trouble. */
  async #follow(stream: OwnerStream): Promise<void> {
    const resource = await this.api.require(stream.kind);
    const matters = ({ type, object: { metadata } }: WatchEvent): boolean =>
      (type !== 'DELETED' || stream.deletionsMatter) && (stream.names?.has(qualifiedName(metadata)) ?? true);
    const { handover } = this;
    const version = stream.names && handover?.versions.get(formatKind(stream.kind));
    for await (const news of follow(this.api, resource, {
      idleMs: IDLE_MS,
      signal: this.#stop.signal,
      from: version,
    })) {
      const now = this.clock.now();
      if (news.is === 'changes') {
        if (news.changes.some(matters)) stream.quietSince = now + 1;
      } else if (news.is === 'open' && now - stream.openedAt >= SHORTEST_STREAM_MS) {
        // A watch tells what has happened since the list only once it is open, and the list must bridge the time until then.
        const takesOver = version && handover && stream.openedAt === -Infinity && now < handover.goodUntil;
        stream.openedAt = now;
        stream.quietSince = takesOver ? handover.from : Math.min(stream.quietSince, now);
      } else return;
    }
  }
}
