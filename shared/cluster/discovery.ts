import * as z from 'zod';
import type { Transport } from './connection.js';
import type { Resource } from './objects.js';
import { SharedReads } from './shared-reads.js';
import { groupBy } from '../group-by.js';

const version = z.object({ version: z.string() });
const groupList = z.object({
  kind: z.literal('APIGroupList'),
  groups: z.array(z.object({ name: z.string(), versions: z.array(version), preferredVersion: version.optional() })),
});
const resourceList = z.object({
  kind: z.literal('APIResourceList'),
  resources: z
    .array(
      z.object({
        name: z.string(),
        kind: z.string(),
        namespaced: z.boolean(),
        shortNames: z.array(z.string()).optional(),
        verbs: z.array(z.string()).nullish(),
      }),
    )
    .nullable(),
});

export interface ServedResource extends Resource {
  readonly verbs: readonly string[];
}

export interface Served {
  /** Each kind once for each of its versions, a group's preferred version first. */
  readonly resources: readonly ServedResource[];
  readonly failures: readonly { readonly apiVersion: string; readonly error: unknown }[];
}

const KEEP_MS = 5 * 60_000;
const KEEP_DOCUMENTS = 512;

/**
 * Finds how kinds are served. It reads the list of groups and then only the versions that it needs, so a broken
 * aggregated API elsewhere costs nothing. A group may serve different kinds in different versions.
 */
export class Discovery {
  readonly #documents: SharedReads<unknown>;

  constructor(private readonly connection: Transport) {
    this.#documents = new SharedReads(connection.options.clock, KEEP_DOCUMENTS);
  }

  /** Undefined means that documents fetched after `missSince` show no such resource. */
  async find(
    group: string,
    matches: (resource: Resource) => boolean,
    missSince: number,
  ): Promise<Resource | undefined> {
    const hitSince = this.connection.options.clock.now() - KEEP_MS;
    return (await this.#search(group, matches, hitSince)) ?? this.#search(group, matches, missSince);
  }

  /** The names of all groups, the core group first. */
  async groups(since: number): Promise<string[]> {
    return ['', ...(await this.#read('/apis', groupList, since)).groups.map(({ name }) => name)];
  }

  /** Every version of every group. One that fails takes nothing from the others. */
  async all(since: number): Promise<Served> {
    const failures: Served['failures'][number][] = [];
    const groups = (await this.groups(since)).map(async (group) => {
      const versions = (await this.#versions(group, since)).map((version) =>
        this.#resources(group, version, since).catch((error: unknown) => {
          failures.push({ apiVersion: group ? `${group}/${version}` : version, error });
          return [];
        }),
      );
      return Promise.all(versions);
    });
    return { resources: (await Promise.all(groups)).flat(2), failures };
  }

  /** The kinds of a group that have objects to list and change, each in the first version that serves it. */
  async storedIn(group: string, since: number): Promise<Resource[]> {
    const versions = await this.#versions(group, since);
    const all = (await Promise.all(versions.map((version) => this.#resources(group, version, since)))).flat();
    const stored = all.filter(({ verbs }) => verbs.includes('list') && verbs.includes('patch'));
    return Array.from(groupBy(stored, ({ kind }) => kind).values(), ([first]) => first);
  }

  /** After a 404 for a path: the kind may have moved or gone. */
  forget(): void {
    this.#documents.forget();
  }

  async #search(group: string, matches: (resource: Resource) => boolean, since: number): Promise<Resource | undefined> {
    let failure: Error | undefined;
    for (const version of await this.#versions(group, since)) {
      try {
        const found = (await this.#resources(group, version, since)).find(matches);
        if (found) return found;
      } catch (error) {
        failure ??= error as Error;
      }
    }
    if (!failure) return undefined;
    this.#documents.forget('/apis');
    throw failure;
  }

  async #versions(group: string, since: number): Promise<string[]> {
    if (group === '') return ['v1'];
    const found = (await this.#read('/apis', groupList, since)).groups.find(({ name }) => name === group);
    return [...new Set([found?.preferredVersion ?? [], found?.versions ?? []].flat().map(({ version }) => version))];
  }

  async #resources(group: string, version: string, since: number): Promise<ServedResource[]> {
    const all = (await this.#read(groupPath(group, version), resourceList, since)).resources ?? [];
    return all
      .filter(({ name }) => !name.includes('/'))
      .map(({ name: plural, kind, namespaced, shortNames = [], verbs }) => {
        const hasStatus = all.some(({ name }) => name === `${plural}/status`);
        return { group, version, kind, plural, shortNames, namespaced, hasStatus, verbs: verbs ?? [] };
      });
  }

  #read<T>(path: string, schema: z.ZodType<T>, since: number): Promise<T> {
    const read = (): Promise<T> =>
      this.connection.send({ method: 'GET', path }, (body): body is T => schema.safeParse(body).success);
    return this.#documents.get(path, since, read) as Promise<T>;
  }
}

export function groupPath(group: string, version: string): string {
  return group ? `/apis/${encodeURIComponent(group)}/${encodeURIComponent(version)}` : `/api/${version}`;
}
