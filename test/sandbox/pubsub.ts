import { randomUUID } from 'node:crypto';
import { basename } from 'node:path/posix';
import { startChild } from './child.js';
import { freePort, isListening, LOOPBACK } from './ports.js';
import { findPubSubEmulator } from './programs.js';
import { encode } from './wire.js';

export interface Message {
  data: string;
  attributes: Record<string, string>;
}

/** Google's Pub/Sub emulator. Topics go by their short names. */
export interface PubSub {
  /** Points Google's client library at the emulator. */
  env: Record<string, string>;
  project: string;
  /** Creates a topic if it is new, with a subscription for `pull`, and returns its full name. */
  topic(name: string): Promise<string>;
  /** `options` are fields of a Subscription, such as `retryPolicy` or `deadLetterPolicy`. */
  push(topic: string, url: string, options?: object): Promise<{ stop(): Promise<void> }>;
  publish(topic: string, data: unknown, attributes?: Record<string, string>): Promise<void>;
  /** Everything published since the last call. */
  pull(topic: string): Promise<Message[]>;
  /** Deletes every subscription and topic. */
  clear(): Promise<void>;
  stop(): Promise<void>;
}

/** Undefined when Java or the Cloud SDK's emulator is missing. */
export async function startPubSub(): Promise<PubSub | undefined> {
  const emulator = findPubSubEmulator();
  if (!emulator) return undefined;

  const port = await freePort();
  const child = startChild(emulator.java, ['-jar', emulator.jar, `--host=${LOOPBACK}`, `--port=${port}`]);
  await child.until(() => isListening(port));

  const host = `${LOOPBACK}:${port}`;
  const project = 'sandbox';
  const topics = new Map<string, Promise<string>>();
  const inspection = (topic: string) => `subscriptions/${topic}-inspection`;

  async function call(method: string, path: string, body?: object): Promise<any> {
    const response = await fetch(`http://${host}/v1/projects/${project}/${path}`, {
      method,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  }

  async function createTopic(name: string): Promise<string> {
    const created = await call('PUT', `topics/${name}`, {});
    await call('PUT', inspection(name), { topic: created.name, ackDeadlineSeconds: 60 });
    return created.name;
  }

  function topic(name: string): Promise<string> {
    if (!topics.has(name)) topics.set(name, createTopic(name));
    return topics.get(name)!;
  }

  return {
    env: { PUBSUB_EMULATOR_HOST: host, PUBSUB_PROJECT_ID: project, GOOGLE_CLOUD_PROJECT: project },
    project,
    topic,
    stop: child.stop,
    async clear() {
      for (const kind of ['subscriptions', 'topics']) {
        const listed: { name: string }[] = (await call('GET', `${kind}?pageSize=10000`))[kind] ?? [];
        for (const { name } of listed) await call('DELETE', `${kind}/${basename(name)}`);
      }
      topics.clear();
    },
    async push(name, url, options) {
      const subscription = `subscriptions/${name}-${randomUUID()}`;
      await call('PUT', subscription, {
        topic: await topic(name),
        pushConfig: { pushEndpoint: url },
        ackDeadlineSeconds: 60,
        retryPolicy: { minimumBackoff: '0.2s', maximumBackoff: '1s' },
        ...options,
      });
      return { stop: () => call('DELETE', subscription) };
    },
    async publish(name, data, attributes) {
      await topic(name);
      const message = { data: Buffer.from(encode(data)).toString('base64'), attributes };
      await call('POST', `topics/${name}:publish`, { messages: [message] });
    },
    async pull(name) {
      const messages: Message[] = [];
      for (;;) {
        const batch = await call('POST', `${inspection(name)}:pull`, { maxMessages: 1000, returnImmediately: true });
        const received: { ackId: string; message: Partial<Message> }[] = batch.receivedMessages ?? [];
        if (received.length === 0) return messages;
        await call('POST', `${inspection(name)}:acknowledge`, { ackIds: received.map(({ ackId }) => ackId) });
        for (const { message } of received) {
          messages.push({
            data: Buffer.from(message.data ?? '', 'base64').toString(),
            attributes: message.attributes ?? {},
          });
        }
      }
    },
  };
}
