import type { ClusterConfig } from '../config/clusters.js';
import { ConfigError } from '../errors.js';
import { isGlob, matchesGlob } from '../format/glob.js';
import { loginSource } from './access.js';
import { Connection, type ConnectionOptions } from './connection.js';
import { Discovery } from './discovery.js';
import type { ControlPlane, PlaneOrigin } from './plane.js';
import { Projects } from './projects.js';

export interface Selection {
  readonly planes: ControlPlane[];
  /** Servers whose projects could not be read. Their roots, and all other clusters, are still among `planes`. */
  readonly failures: { readonly cluster: string; readonly error: unknown }[];
}

interface Member {
  readonly root: ControlPlane;
  readonly projects: Projects | undefined;
}

/** Every control plane that the config names. All that outlives an invocation hangs here, and all of it is bounded. */
export class Fleet {
  readonly #members: Member[];

  constructor(clusters: readonly ClusterConfig[], options: ConnectionOptions) {
    this.#members = clusters.map((cluster) => {
      const origin: PlaneOrigin = { cluster };
      const source = loginSource(cluster, options.timeoutMs);
      const connection = new Connection(async (afterRejection) => {
        const login = await source(afterRejection);
        origin.server = login.cluster.server;
        origin.context = login.inPod ? undefined : login.context;
        return login;
      }, options);
      const discovery = new Discovery(connection);
      const root = {
        name: cluster.name,
        dryRun: cluster.mode === 'dry-run',
        connection,
        discovery,
        pathPrefix: '',
        origin,
      };
      return { root, projects: cluster.projects && new Projects(root, cluster.projectNames) };
    });
  }

  /** The root of the configured cluster that this control plane is, or would be a project of. */
  rootOf(name: string): ControlPlane | undefined {
    return this.#memberFor(name)?.root;
  }

  /** The configured clusters that may have a control plane which the pattern matches. It asks none of them. */
  serversFor(pattern = '*'): string[] {
    return this.#membersFor(pattern).map(({ root }) => root.name);
  }

  /** `pattern` is a control plane's name (`milo`, `milo/orchard`) or a glob (`milo/*`). `server` is one of `serversFor`. */
  async select(pattern = '*', signal?: AbortSignal, server?: string): Promise<Selection> {
    const members = this.#membersFor(pattern).filter(({ root }) => root.name === (server ?? root.name));
    const failures: Selection['failures'] = [];
    const found = members.map(async (member) => {
      const { root, projects } = member;
      try {
        if (!projects || !mayHold(member, pattern)) return [root];
        if (isGlob(pattern)) return [root, ...(await projects.all(signal))];
        return (await projects.named(pattern.slice(root.name.length + 1), signal)) ?? [];
      } catch (error) {
        failures.push({ cluster: isGlob(pattern) ? root.name : pattern, error });
        return [root];
      }
    });
    return { planes: (await Promise.all(found)).flat().filter(({ name }) => matchesGlob(pattern, name)), failures };
  }

  close(): void {
    for (const { root } of this.#members) root.connection.close();
  }

  #membersFor(pattern: string): Member[] {
    const members = isGlob(pattern)
      ? this.#members.filter((member) => matchesGlob(pattern, member.root.name) || mayHold(member, pattern))
      : [this.#memberFor(pattern) ?? []].flat();
    if (members.length) return members;
    const names = this.#members.flatMap(({ root, projects }) => [root.name, ...(projects ? [`${root.name}/*`] : [])]);
    throw new ConfigError(`unknown cluster "${pattern}"; the clusters are: ${names.join(', ')}`);
  }

  #memberFor(name: string): Member | undefined {
    return this.#members.find(
      ({ root, projects }) => name === root.name || (projects && name.startsWith(`${root.name}/`)),
    );
  }
}

/** Whether the pattern could match one of this server's projects. */
function mayHold({ root, projects }: Member, pattern: string): boolean {
  const [fixed = ''] = pattern.split('*');
  const prefix = `${root.name}/`;
  return projects !== undefined && (fixed.startsWith(prefix) || (isGlob(pattern) && prefix.startsWith(fixed)));
}
