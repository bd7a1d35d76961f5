import type { Clock } from '../clock.js';
import type { Api } from './api.js';
import { NAMESPACES } from './built-in.js';
import { listIfCheaper } from './get-or-list.js';
import type { KubeObject } from './objects.js';
import { SharedReads } from './shared-reads.js';

export const PAUSED = 'kube-reclaim/paused';

/** A pause on this namespace covers its whole control plane. */
export const WHOLE_PLANE = 'kube-system';

/** A pause must take effect within 10 s, and a write may still be on its way after it was checked. */
const TRUST_MS = 7000;
/** So that the first run after a `resume` goes on. */
const TRUST_PAUSED_MS = 1000;

/** The reason, by namespace, of those that are paused. Undefined for a list that wasn't worth it. */
type PauseReasons = ReadonlyMap<string, string> | undefined;

/** Reads which namespaces are paused. Runs share what it has read for a few seconds. */
export class Pauses {
  readonly #reads: SharedReads<PauseReasons>;

  constructor(private readonly clock: Clock) {
    this.#reads = new SharedReads(clock, 10_000);
  }

  /**
   * The reason, by namespace, of those that are paused, and perhaps of others. It throws if one can't be read. `among` is
   * how many namespaces the caller will ask about in all.
   */
  async read(api: Api, namespaces: readonly string[], among = namespaces.length): Promise<ReadonlyMap<string, string>> {
    const shared = api.with({ signal: undefined });
    const since = (reasons: PauseReasons): number =>
      this.clock.now() - (namespaces.some((name) => reasons?.has(name)) ? TRUST_PAUSED_MS : TRUST_MS);
    const cached = (key: string, read: () => Promise<PauseReasons>): Promise<PauseReasons> =>
      this.#reads.get(`${api.plane.name} ${key}`, since, read);

    const query = { metadataOnly: true, gets: among, isShared: true };
    const listed = await cached('*', async () => {
      const list = await listIfCheaper(shared, NAMESPACES, query, pauseOf);
      return list && new Map(list.picked);
    });
    if (listed) return listed;
    const each = namespaces.map((name) =>
      cached(name, async () => {
        const pause = pauseOf(await shared.get(NAMESPACES, { name }, true));
        return new Map(pause && [pause]);
      }),
    );
    return new Map((await Promise.all(each)).flatMap((reasons = new Map()) => [...reasons]));
  }
}

function pauseOf(namespace: KubeObject | undefined): [string, string] | undefined {
  const reason = namespace?.metadata.annotations?.[PAUSED];
  return namespace && reason !== undefined ? [namespace.metadata.name, reason] : undefined;
}
