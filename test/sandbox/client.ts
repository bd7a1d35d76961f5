import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import pLimit from 'p-limit';
import { eventually } from './eventually.js';
import { decode, encode, readAll, type Reply } from './wire.js';

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [field: string]: any };
  [field: string]: any;
}

/** An administrator's view of a cluster. It shares no code with the product, so it can be a witness. */
export interface Client {
  /** Never throws for a status. A PATCH is a JSON Patch when the body is an array, and a merge patch otherwise. */
  request(method: string, path: string, body?: unknown): Promise<Reply>;
  /** Also writes `status`, which the server ignores on create where it is a subresource. */
  create(object: object): Promise<KubeObject>;
  /** Concurrently, but namespaces first, and quotas and webhooks last. The results are in the order given. */
  createAll(objects: object[]): Promise<KubeObject[]>;
  get(object: KubeObject): Promise<KubeObject | undefined>;
  exists(object: KubeObject): Promise<boolean>;
  list(apiVersion: string, kind: string, namespace?: string): Promise<KubeObject[]>;
  patch(object: KubeObject, patch: object, subresource?: string): Promise<KubeObject>;
  /** An object that is already gone is no error. */
  delete(object: KubeObject, options?: object): Promise<void>;
  /** Calls back for every event of a kind, starting with what exists, until the stream ends. */
  watch(apiVersion: string, kind: string, onEvent: (event: any) => void, signal: AbortSignal): Promise<void>;
  pathOf(object: KubeObject): Promise<string>;
  /** Creates a namespace with a name of its own, and returns the name. */
  namespace(prefix?: string): Promise<string>;
  installCrds(crds: object[]): Promise<void>;
}

interface Resource {
  plural: string;
  namespaced: boolean;
  hasStatus: boolean;
}

const groupPath = (apiVersion: string) => (apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`);

/** The server adds to a quota's `status.used` whatever is created after it, and a webhook may refuse that. */
const ADMITTING = new Set(['ResourceQuota', 'ValidatingWebhookConfiguration']);
const turnOf = ({ kind }: KubeObject) => (kind === 'Namespace' ? 0 : ADMITTING.has(kind) ? 2 : 1);

export function createClient(url: string, caFile: string, token: string): Client {
  // The timeout closes idle connections before the server does, which would race with a request.
  const agent = new Agent({ keepAlive: true, timeout: 30_000, ca: readFileSync(caFile) });
  const resources = new Map<string, Promise<Resource>>();

  function open(method: string, path: string, body: unknown, signal: AbortSignal): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : encode(body);
    const patchType = Array.isArray(body) ? 'json-patch+json' : 'merge-patch+json';
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': `application/${method === 'PATCH' ? patchType : 'json'}`,
      'content-length': Buffer.byteLength(payload),
      'user-agent': 'sandbox',
    };
    return new Promise((resolve, reject) => {
      httpsRequest(url, { method, path, headers, agent, signal }, resolve).on('error', reject).end(payload);
    });
  }

  const request: Client['request'] = async (method, path, body) => {
    const response = await open(method, path, body, AbortSignal.timeout(60_000));
    return { status: response.statusCode!, body: decode(await readAll(response)) };
  };

  async function must(method: string, path: string, payload?: unknown, tolerated?: number): Promise<any> {
    const { status, body } = await request(method, path, payload);
    if (status === tolerated) return undefined;
    if (status >= 300) throw new Error(`${method} ${path} answered ${status}: ${body?.message ?? body}`);
    return body;
  }

  async function discover(apiVersion: string, kind: string): Promise<Resource> {
    const served: { name: string; kind: string; namespaced: boolean }[] = (await must('GET', groupPath(apiVersion)))
      .resources;
    const match = served.find((resource) => resource.kind === kind && !resource.name.includes('/'));
    if (!match) throw new Error(`${apiVersion} has no kind ${kind}`);
    const hasStatus = served.some(({ name }) => name === `${match.name}/status`);
    return { plural: match.name, namespaced: match.namespaced, hasStatus };
  }

  function resourceOf(apiVersion: string, kind: string): Promise<Resource> {
    const key = `${apiVersion}/${kind}`;
    let resource = resources.get(key);
    if (!resource) {
      resources.set(key, (resource = discover(apiVersion, kind)));
      resource.catch(() => resources.delete(key));
    }
    return resource;
  }

  async function collectionPath(apiVersion: string, kind: string, namespace?: string): Promise<string> {
    const { plural, namespaced } = await resourceOf(apiVersion, kind);
    return `${groupPath(apiVersion)}${namespaced && namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
  }

  const pathOf: Client['pathOf'] = async ({ apiVersion, kind, metadata }) =>
    `${await collectionPath(apiVersion, kind, metadata.namespace ?? 'default')}/${encodeURIComponent(metadata.name)}`;

  const get: Client['get'] = async (object) => must('GET', await pathOf(object), undefined, 404);

  const patch: Client['patch'] = async (object, change, subresource) =>
    must('PATCH', `${await pathOf(object)}${subresource ? `/${subresource}` : ''}`, change);

  const create: Client['create'] = async (object) => {
    const { apiVersion, kind, metadata, status } = object as KubeObject;
    const stored = await must('POST', await collectionPath(apiVersion, kind, metadata.namespace ?? 'default'), object);
    return status && (await resourceOf(apiVersion, kind)).hasStatus ? patch(stored, { status }, 'status') : stored;
  };

  const createAll: Client['createAll'] = async (objects) => {
    const limit = pLimit(32);
    const stored: KubeObject[] = [];
    for (const turn of [0, 1, 2]) {
      await limit.map(objects, async (object, index) => {
        if (turnOf(object as KubeObject) === turn) stored[index] = await create(object);
      });
    }
    return stored;
  };

  const list: Client['list'] = async (apiVersion, kind, namespace) => {
    const { items } = await must('GET', await collectionPath(apiVersion, kind, namespace));
    // Items of built-in kinds come without their type.
    return items.map((item: object) => ({ apiVersion, kind, ...item }));
  };

  const watch: Client['watch'] = async (apiVersion, kind, onEvent, signal) => {
    const response = await open('GET', `${await collectionPath(apiVersion, kind)}?watch=true`, undefined, signal);
    if (response.statusCode !== 200) throw new Error(`Watching ${kind} failed: ${await readAll(response)}`);
    let rest = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop()!;
      for (const line of lines) onEvent(JSON.parse(line));
    }
  };

  /** kube-apiserver can sit on a new kind's first list for a minute, so this gives up in time for another try. */
  async function expectServed(apiVersion: string, kind: string): Promise<void> {
    const response = await open('GET', await collectionPath(apiVersion, kind), undefined, AbortSignal.timeout(10_000));
    const body = await readAll(response);
    if (response.statusCode !== 200) throw new Error(`Listing ${kind} failed: ${body}`);
  }

  /** kube-apiserver delays every create by two seconds while its CRD has been established for less than five. */
  async function backdate(definition: KubeObject): Promise<void> {
    const { status } = (await get(definition))!;
    const lastTransitionTime = new Date(Date.now() - 10_000).toISOString();
    const conditions = status.conditions.map((condition: object) => ({ ...condition, lastTransitionTime }));
    await patch(definition, { status: { conditions } }, 'status');
  }

  const installCrds: Client['installCrds'] = async (crds) => {
    const stored = await createAll(crds);
    resources.clear();
    for (const { spec } of stored) {
      for (const { name: version, served } of spec.versions) {
        if (served)
          await eventually(() => expectServed(`${spec.group}/${version}`, spec.names.kind), { timeout: 60_000 });
      }
    }
    await Promise.all(stored.map(backdate));
  };

  return {
    ...{ request, create, createAll, get, list, patch, watch, pathOf, installCrds },
    exists: async (object) => (await get(object)) !== undefined,
    async delete(object, options) {
      await must('DELETE', await pathOf(object), options, 404);
    },
    async namespace(prefix = 'test') {
      const name = `${prefix}-${randomBytes(4).toString('hex')}`;
      await create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      return name;
    },
  };
}
