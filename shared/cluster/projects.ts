import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { unlessAborted } from '../clock.js';
import { admits, type NameFilter } from '../format/glob.js';
import { valueAt } from '../format/path.js';
import { Api } from './api.js';
import { type GroupKind, isDnsSubdomain } from './names.js';
import { isTerminating, type KubeObject } from './objects.js';
import type { ControlPlane } from './plane.js';
import { SharedReads } from './shared-reads.js';

export const PROJECT: GroupKind = { group: 'resourcemanager.miloapis.com', kind: 'Project' };

/** How long a project that was seen Ready is taken to be, which spares each event a request. */
const TRUST_MS = 30_000;
/** The same before a write, so that a suspension stops a running sweep as soon as a pause does. */
const TRUST_FOR_WRITES_MS = 7000;
const KEEP_PROJECTS = 2048;

interface ReadyProject {
  readonly plane: ControlPlane;
  readonly suspended: boolean;
}

/**
 * The project control planes of a Milo server. Milo takes any name in a project's path, answers as if the project were
 * empty, and allocates storage for it. So a path is only ever built from a Project that was read at the root.
 */
export class Projects {
  readonly #planes = new LRUCache<string, ControlPlane>({ max: KEEP_PROJECTS });
  readonly #reads: SharedReads<ReadyProject | undefined>;

  constructor(
    private readonly root: ControlPlane,
    private readonly names: NameFilter | undefined,
  ) {
    this.#reads = new SharedReads(root.connection.options.clock, KEEP_PROJECTS);
  }

  async all(signal?: AbortSignal): Promise<ControlPlane[]> {
    const api = new Api(this.root, { writable: false, signal });
    const at = this.#now();
    return api.collect(await api.require(PROJECT), {}, (project) => {
      const ready = this.#admit(project.metadata.name, project);
      this.#reads.put(project.metadata.name, at, ready);
      return ready?.plane;
    });
  }

  /** Undefined if the project doesn't exist, isn't Ready, is being deleted or is left out by `projectNames`. */
  async named(name: string, signal?: AbortSignal): Promise<ControlPlane | undefined> {
    if (!isDnsSubdomain(name) || !admits(this.names, name)) return undefined;
    return (await unlessAborted(this.#ready(name, TRUST_MS), signal))?.plane;
  }

  /** A suspended project takes deletes, but no creates or updates. */
  async #whyFrozen(name: string): Promise<string | undefined> {
    const known = await this.#ready(name, TRUST_FOR_WRITES_MS);
    if (!known) return `project ${name} is no longer Ready`;
    return known.suspended ? `project ${name} is suspended, so nothing could be put back there` : undefined;
  }

  /** That a project is not Ready is never taken on trust, so a new one's first events count. */
  #ready(name: string, trustMs: number): Promise<ReadyProject | undefined> {
    const since = (ready: ReadyProject | undefined): number => (ready ? this.#now() - trustMs : Infinity);
    return this.#reads.get(name, since, async () => {
      const api = new Api(this.root, { writable: false });
      return this.#admit(name, await api.get(await api.require(PROJECT), { name }));
    });
  }

  #admit(name: string, project: KubeObject | undefined): ReadyProject | undefined {
    // Deleting a project doesn't clear its Ready condition.
    if (!project || !admits(this.names, name) || !is(project, 'Ready') || isTerminating(project)) {
      this.#planes.delete(name);
      return undefined;
    }
    const plane: ControlPlane = this.#planes.get(name) ?? {
      ...this.root,
      name: `${this.root.name}/${name}`,
      pathPrefix: `/apis/${PROJECT.group}/v1alpha1/projects/${encodeURIComponent(name)}/control-plane`,
      frozen: () => this.#whyFrozen(name),
      share: pLimit(Math.ceil(this.root.connection.options.concurrency / 4)),
    };
    this.#planes.set(name, plane);
    return { plane, suspended: is(project, 'Suspended') };
  }

  #now(): number {
    return this.root.connection.options.clock.now();
  }
}

function is(project: KubeObject, type: 'Ready' | 'Suspended'): boolean {
  const conditions = valueAt(project, ['status', 'conditions']);
  return (
    Array.isArray(conditions) &&
    conditions.some((condition) => valueAt(condition, ['type']) === type && valueAt(condition, ['status']) === 'True')
  );
}
