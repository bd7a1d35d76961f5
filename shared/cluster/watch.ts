import { backoff } from '../clock.js';
import { isObject, tryParseJson } from '../format/json.js';
import { valueAt } from '../format/path.js';
import { acceptMetadata, type Api } from './api.js';
import { describeRefusal, Fault, hasCode } from './fault.js';
import type { KubeObject, Resource } from './objects.js';

export interface WatchEvent {
  readonly type: string;
  readonly object: KubeObject;
}

export type WatchNews =
  | { readonly is: 'open'; readonly version: string }
  | { readonly is: 'changes'; readonly changes: readonly WatchEvent[] }
  /** The server no longer has the history since the last change, so some may have been missed. */
  | { readonly is: 'gap' }
  | { readonly is: 'down'; readonly error: unknown };

export interface FollowOptions {
  /** A stream that is silent for this long is dead. */
  readonly idleMs: number;
  readonly signal: AbortSignal;
  /** The resourceVersion to begin at. Default: now. */
  readonly from?: string | undefined;
  /** Whole objects, and only those with these labels. Default: the metadata of all. */
  readonly whole?: { readonly labelSelector?: string | undefined };
}

const LONGEST_RETRY_AFTER_MS = 60_000;
/** A stream that ends much sooner than a second is cut by something in between, which may pass no events either. */
export const SHORTEST_STREAM_MS = 500;
/** How often the server's resourceVersion is compared with the cursor, while nothing goes wrong. */
const COMPARE_EVERY_MS = 10_000;

/**
 * Follows one kind until the signal fires or the kind is no longer served. Its whole state is one
 * resourceVersion, which moves only after the consumer has taken the changes up to it.
 */
export async function* follow(
  api: Api,
  resource: Resource,
  { idleMs, signal, from, whole }: FollowOptions,
): AsyncGenerator<WatchNews> {
  const { connection } = api.plane;
  let cursor = from;
  let missed = false;
  const { clock } = connection.options;
  let comparedAt = clock.now();
  for (let failures = 0; ;) {
    let retryAfterMs = 0;
    try {
      if (cursor === undefined || failures > 0 || clock.now() - comparedAt > COMPARE_EVERY_MS) {
        const current = await currentVersion(api, resource);
        // After etcd was restored from a backup, a watch from the old cursor would be silent until the versions catch up.
        const wentBack = Number(current) < Number(cursor);
        if (cursor === undefined || wentBack) cursor = current;
        missed ||= wentBack;
        comparedAt = clock.now();
      }
      // Only now: a sweep that began before the new cursor could leave a hole between the two.
      if (missed) yield { is: 'gap' };
      missed = false;

      // The server ends each watch before our idle limit does, so that silence really means a dead connection.
      const timeoutSeconds = String(Math.max(1, Math.floor(idleMs / 1500)));
      const search = new URLSearchParams({
        watch: 'true',
        allowWatchBookmarks: 'true',
        resourceVersion: cursor,
        timeoutSeconds,
        ...(whole?.labelSelector && { labelSelector: whole.labelSelector }),
      });
      const path = `${api.path(resource)}?${search.toString()}`;
      const stream = await connection.stream(
        { method: 'GET', path, accept: whole ? undefined : acceptMetadata('PartialObjectMetadata'), signal },
        idleMs,
      );
      // An error that comes while the consumer is busy is met again by the loop below.
      stream.on('error', () => undefined);
      const openedAt = clock.now();
      yield { is: 'open', version: cursor };

      let partial = '';
      for await (const chunk of stream as AsyncIterable<string>) {
        const lines = (partial + chunk).split('\n');
        partial = lines.pop() ?? '';
        const events = lines.filter(Boolean).map(parseEvent);
        const failure = events.findIndex((event) => event instanceof Fault);
        const good = events.slice(0, failure < 0 ? undefined : failure) as WatchEvent[];
        const changes = good.filter(({ type }) => type !== 'BOOKMARK');
        if (changes.length) yield { is: 'changes', changes };
        cursor = good.at(-1)?.object.metadata.resourceVersion ?? cursor;
        if (failure >= 0) throw events[failure] as Fault;
      }
      failures = 0;
      if (clock.now() - openedAt >= SHORTEST_STREAM_MS) continue;
    } catch (error) {
      if (signal.aborted) return;
      if (hasCode(error, 404)) {
        api.plane.discovery.forget();
        return;
      }
      // Without a cursor there is no telling what happened meanwhile.
      if (hasCode(error, 410)) cursor = undefined;
      else yield { is: 'down', error };
      missed ||= cursor === undefined;
      failures++;
      if (error instanceof Fault) retryAfterMs = Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS);
    }
    await clock.sleep(retryAfterMs + backoff(failures, 100, 5000), signal);
  }
}

export async function currentVersion(api: Api, resource: Resource): Promise<string> {
  for await (const { resourceVersion } of api.pages(resource, { metadataOnly: true, pageSize: 1 })) {
    if (resourceVersion) return resourceVersion;
  }
  throw new Fault(`${resource.plural} can't be watched: their list has no resourceVersion`, { transient: false });
}

function parseEvent(line: string): WatchEvent | Fault {
  const event = tryParseJson(line);
  const [type, object] = [valueAt(event, ['type']), valueAt(event, ['object'])];
  if (type === 'ERROR') {
    const code = Number(valueAt(object, ['code'])) || 500;
    return new Fault(`the watch ended with ${describeRefusal(code, object)}`, { transient: true, code });
  }
  const metadata = valueAt(object, ['metadata']);
  return typeof type === 'string' && isObject(metadata) && typeof metadata.resourceVersion === 'string'
    ? { type, object: object as KubeObject }
    : new Fault('the watch sent something other than an event', { transient: true });
}
