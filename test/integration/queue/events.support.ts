import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import {
  claimFor,
  type Client,
  eventually,
  type FunctionOptions,
  httpProxy,
  type KubeObject,
  type PubSub,
  type Reply,
  type Served,
  startFunction,
} from '../../sandbox/index.js';
import { configFor } from '../harness.js';

export const PROXY_KIND = { group: 'networking.datumapis.com', kind: 'HTTPProxy' };

/** Serves a function until the end of the test. */
export async function serve(target: string, options: FunctionOptions): Promise<Served> {
  const served = await startFunction(target, options);
  onTestFinished(served.stop);
  return served;
}

/** The log lines of one `event`, once there are at least `count`. */
export function logged(served: Pick<Served, 'logs'>, event: string, count = 1): Promise<Record<string, any>[]> {
  return eventually(() => {
    const lines = served.logs.filter((line) => line.event === event);
    return lines.length >= count && lines;
  });
}

export const gone = (cluster: Client, object: KubeObject) =>
  eventually(async () => !(await cluster.exists(object)), { timeout: 60_000, interval: 100 });

/** A live HTTPProxy and its claim. */
export async function tunnel(cluster: Client, namespace: string, name: string, overrides?: object) {
  const owner = await cluster.create(httpProxy(namespace, name, overrides));
  return { owner, claim: await cluster.create(claimFor(owner)) };
}

/** A JSON server on loopback. */
export async function startServer(answer: (request: IncomingMessage, body: string) => Reply | Promise<Reply>) {
  const server = createServer(async (request, response) => {
    try {
      const { status, body } = await answer(request, await text(request));
      response.writeHead(status, { 'content-type': 'application/json', 'metadata-flavor': 'Google' });
      response.end(JSON.stringify(body));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, stop: async () => server.close().closeAllConnections() };
}

const ROLES = ['events', 'shards', 'recheck', 'deadLetter', 'journal'] as const;
type Role = (typeof ROLES)[number];

/** Topics of its own in the emulator, and the options that point a function at them. `missing` ones aren't created. */
export async function deployment(
  pubsub: PubSub,
  server: { config(): object },
  { missing = [], rules = ['milo-quota'], ...overrides }: { missing?: Role[]; [key: string]: any } = {},
) {
  const id = randomUUID().slice(0, 8);
  const topics = Object.fromEntries(ROLES.map((role) => [role, `${role}-${id}`])) as Record<Role, string>;
  await Promise.all(ROLES.filter((role) => !missing.includes(role)).map((role) => pubsub.topic(topics[role])));
  const { journal, ...queues } = topics;
  const config = configFor(server, rules, {
    journal: { topic: journal },
    ...overrides,
    pubsub: { project: pubsub.project, ...queues, ...overrides.pubsub },
  });

  return {
    topics,
    options: { config, env: pubsub.env },
    /** The data of what was published since the last call. */
    pull: async (role: Role): Promise<any[]> => (await pubsub.pull(topics[role])).map(({ data }) => JSON.parse(data)),
    /** Has the emulator push these topics to a function until the test ends, and records each answer. */
    async push(served: Served, ...roles: Role[]) {
      const answers = Object.fromEntries(ROLES.map((role) => [role, [] as number[]])) as Record<Role, number[]>;
      for (const role of roles) {
        const relay = await startServer(async (_request, body) => {
          const reply = await served.post(body, { raw: true });
          answers[role].push(reply.status);
          return reply;
        });
        onTestFinished(relay.stop);
        onTestFinished((await pubsub.push(topics[role], relay.url)).stop);
      }
      return answers;
    },
  };
}
