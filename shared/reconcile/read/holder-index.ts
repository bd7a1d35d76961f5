import { EventEmitter, once } from 'node:events';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../clock.js';
import { type Api, relisting } from '../../cluster/api.js';
import { isListCheaper, searchesFor } from '../../cluster/get-or-list.js';
import { formatKind, type ObjectRef, qualifiedName } from '../../cluster/names.js';
import { apiVersionOf, type KubeObject, type Named, type Resource } from '../../cluster/objects.js';
import { currentVersion, follow, type WatchEvent } from '../../cluster/watch.js';
import { stringifyJson, tryParseJson } from '../../format/json.js';
import { namedNamespaces } from '../../rules/holders.js';
import type { Rule } from '../../rules/rule.js';

/** The server ends each watch after a second, so an index whose stream wasn't opened anew for this long may be behind. */
const CURRENT_MS = 1500;
/** An index that nobody asks stops watching. It catches up from its resourceVersion when it is asked again. */
const WATCH_FOR_MS = 5000;
/** After a failure, searches do the work for this long. */
const RETRY_MS = 5 * 60_000;
const MOST_LINKS = 200_000;
const MOST_BODY_BYTES = 32 * 1024 * 1024;

/** What the indexes of a process share, so that its memory is bounded however many there are. */
interface IndexBudget {
  links: number;
  /** Holders as JSON, each as its own index saw it under its rule's selector. One that has dropped out is read by name. */
  readonly bodies: LRUCache<IndexedHolder, string>;
}

interface IndexedHolder extends Named {
  readonly owners: readonly (readonly [key: string, namespace: string | undefined])[];
}

/** The indexes of a process: one for each rule and control plane that has had events lately. */
export class HolderIndexes {
  readonly #indexes = new LRUCache<string, HolderIndex>({ max: 64, dispose: (index) => index.close() });
  readonly #budget: IndexBudget = {
    links: 0,
    bodies: new LRUCache({ maxSize: MOST_BODY_BYTES, sizeCalculation: (body) => body.length }),
  };

  constructor(private readonly clock: Clock) {}

  /** None for a rule about a few named namespaces, whose identity may have a Role in each and no more. */
  of(api: Api, rule: Rule, resource: Resource): HolderIndex | undefined {
    if (namedNamespaces(rule.config)) return undefined;
    const key = `${api.plane.name} ${rule.config.name} ${apiVersionOf(resource)}`;
    // Other runs wait for the same reads, so no one run's signal may end them.
    const shared = api.with({ writable: false, signal: undefined });
    const index = this.#indexes.get(key) ?? new HolderIndex(shared, rule, resource, this.clock, this.#budget);
    this.#indexes.set(key, index);
    return index;
  }

  close(): void {
    this.#indexes.clear();
  }
}

/**
 * Leads from an owner to its holders, so that an event's cost doesn't grow with their number. It only says where to look:
 * the owners are read afterwards, and a holder that has changed fails its write's precondition. It is built only once
 * the searches have cost as much as its one list will, so a cold instance doesn't list everything for one event.
 */
export class HolderIndex {
  readonly #holders = new Map<string, IndexedHolder>();
  readonly #byOwner = new Map<string, Set<IndexedHolder>>();
  readonly #news = new EventEmitter().setMaxListeners(0);
  /** What has been spent without it, in searches. */
  #spent = 0;
  #version: string | undefined;
  #watch: AbortController | undefined;
  #updating: Promise<boolean> | undefined;
  #currentAt = -Infinity;
  #askedAt = -Infinity;
  #failedAt = -Infinity;
  #isClosed = false;

  constructor(
    private readonly api: Api,
    private readonly rule: Rule,
    private readonly resource: Resource,
    private readonly clock: Clock,
    private readonly budget: IndexBudget,
  ) {}

  /** The holders of these owners: whole, or else by name. Undefined if the caller must search for them. */
  async find(owners: readonly ObjectRef[]): Promise<{ holders: KubeObject[]; names: Named[] } | undefined> {
    this.#askedAt = this.clock.now();
    if (this.rule.config.lookup.fields) this.#spent += owners.length;
    if (!isListCheaper(this.#spent) || this.#askedAt - this.#failedAt < RETRY_MS) return undefined;
    const isCurrent = this.#watch && Math.abs(this.#askedAt - this.#currentAt) < CURRENT_MS;
    if (!isCurrent && !(await (this.#updating ??= this.#update().finally(() => (this.#updating = undefined)))))
      return undefined;

    const [holders, names]: [KubeObject[], Named[]] = [[], []];
    for (const entry of new Set(owners.flatMap((owner) => this.#holdersOf(owner)))) {
      const body = this.budget.bodies.get(entry);
      // A body serves once: this run may change the holder before the watch can tell.
      this.budget.bodies.delete(entry);
      if (body) holders.push(tryParseJson(body) as KubeObject);
      else names.push({ namespace: entry.namespace, name: entry.name });
    }
    return { holders, names };
  }

  noteListed(holders: number): void {
    this.#spent += searchesFor(holders);
  }

  close(): void {
    this.#isClosed = true;
    this.#clear();
  }

  #clear(): void {
    this.#watch?.abort();
    [this.#watch, this.#version, this.#spent] = [undefined, undefined, 0];
    for (const name of this.#holders.keys()) this.#remove(name);
  }

  /** An owner with no namespace is cluster-scoped, whatever namespace a record gives it. */
  #holdersOf(owner: ObjectRef): IndexedHolder[] {
    return [...(this.#byOwner.get(keyOf(owner)) ?? [])].filter(({ owners }) =>
      owners.some(([key, namespace]) => key === keyOf(owner) && namespace === (owner.namespace ?? namespace)),
    );
  }

  /** Whether the index is current afterwards. */
  async #update(): Promise<boolean> {
    this.#watch?.abort();
    const wasBuilt = this.#version !== undefined;
    try {
      if (!wasBuilt) await relisting(() => this.#list());
      if (this.#isClosed) throw new Error('the index was closed during its list, and has lost the first pages');
    } catch {
      this.#giveUp();
      return false;
    }
    const watch = (this.#watch = new AbortController());
    void this.#follow(watch, wasBuilt);
    await once(this.#news, 'settled');
    return this.#watch === watch;
  }

  async #list(): Promise<void> {
    for (const name of this.#holders.keys()) this.#remove(name);
    const query = { labelSelector: this.rule.config.holder.labelSelector };
    for await (const { items, resourceVersion } of this.api.pages(this.resource, query)) {
      for (const holder of items) this.#add(holder);
      this.#version = resourceVersion;
    }
  }

  /** A watch that `isBehind` has caught up when it reaches the server's version, or when a stream has ended with no changes. */
  async #follow(watch: AbortController, isBehind: boolean): Promise<void> {
    const { labelSelector } = this.rule.config.holder;
    const options = { idleMs: CURRENT_MS, signal: watch.signal, from: this.#version, whole: { labelSelector } };
    try {
      const target = isBehind ? Number(await currentVersion(this.api, this.resource)) : 0;
      // A lower version means that etcd was restored.
      if (isBehind && target < Number(this.#version)) {
        this.#clear();
        return;
      }
      let wasQuiet = false;
      for await (const news of follow(this.api, this.resource, options)) {
        if (news.is === 'gap') break;
        if (news.is === 'down') throw news.error;
        if (news.is === 'changes') this.#take(news.changes);
        else this.#version = news.version;

        const isCurrent = isBehind
          ? Number(this.#version) >= target || (news.is === 'open' && wasQuiet)
          : news.is === 'open';
        wasQuiet = news.is === 'open';
        if (!isCurrent) continue;
        [isBehind, this.#currentAt] = [false, this.clock.now()];
        this.#news.emit('settled');
        if (this.#currentAt - this.#askedAt > WATCH_FOR_MS && !this.#updating) return;
      }
      if (!watch.signal.aborted) this.#clear();
    } catch {
      if (!watch.signal.aborted) this.#giveUp();
    } finally {
      watch.abort();
      if (this.#watch === watch) this.#watch = undefined;
      if (!this.#watch) this.#news.emit('settled');
    }
  }

  #take(changes: readonly WatchEvent[]): void {
    for (const { type, object } of changes) {
      if (type === 'DELETED') this.#remove(qualifiedName(object.metadata));
      else this.#add(object);
      this.#version = object.metadata.resourceVersion;
    }
  }

  #giveUp(): void {
    this.#clear();
    this.#failedAt = this.clock.now();
  }

  #add(holder: KubeObject): void {
    const { namespace, name } = holder.metadata;
    this.#remove(qualifiedName(holder.metadata));
    const named = this.rule.records(holder, this.api.now()).flatMap(({ owners }) => owners);
    const entry = { namespace, name, owners: named.map((owner) => [keyOf(owner), owner.namespace] as const) };
    if (this.budget.links + entry.owners.length > MOST_LINKS) throw new RangeError('too many holders to index');
    this.budget.links += entry.owners.length;
    this.budget.bodies.set(entry, stringifyJson(holder));
    this.#holders.set(qualifiedName(entry), entry);
    for (const [owner] of entry.owners) this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set()).add(entry));
  }

  #remove(name: string): void {
    const entry = this.#holders.get(name);
    if (!entry) return;
    this.#holders.delete(name);
    this.budget.links -= entry.owners.length;
    this.budget.bodies.delete(entry);
    for (const [owner] of entry.owners) {
      const holders = this.#byOwner.get(owner);
      if (holders?.delete(entry) && holders.size === 0) this.#byOwner.delete(owner);
    }
  }
}

function keyOf(owner: ObjectRef): string {
  return `${formatKind(owner)} ${owner.name}`;
}
