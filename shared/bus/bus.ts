import type { PubSub, Topic } from '@google-cloud/pubsub';
import { within } from '../clock.js';
import { messageOf } from '../errors.js';
import { type Memo, memo } from '../memo.js';

export interface Message {
  readonly data: Buffer | string;
  readonly attributes?: Readonly<Record<string, string>> | undefined;
}

const CALL_TIMEOUT_MS = 10_000;
/** The library's own time-out doesn't cover finding credentials or a project. */
const LONGEST_CALL_MS = CALL_TIMEOUT_MS + 1000;
const GRPC_DEADLINE_EXCEEDED = 4;

/** A client of the library, which has one connection, and the topics that publish through it. */
interface Channel {
  readonly client: PubSub;
  readonly topics: Memo;
}

/** Pub/Sub. Its library is as slow to load as all the rest, so runs that publish nothing never load it. */
export class Bus {
  #channel: Promise<Channel> | undefined;

  /** Without a project, the library takes that of the environment's credentials. */
  constructor(private readonly project: string | undefined) {}

  /** Starts loading the library, for a run that is likely to publish. A failure shows when it does. */
  preload(): void {
    this.#open().catch(() => undefined);
  }

  /** Resolves once Pub/Sub has stored every message. */
  async publish(topic: string, ...messages: Message[]): Promise<void> {
    const send = (to: Topic, { data, attributes = {} }: Message): Promise<string> =>
      to.publishMessage({ data: Buffer.from(data), attributes });
    try {
      await this.#call(topic, (found) => Promise.all(messages.map((message) => send(found, message))));
    } catch (error) {
      throw new Error(`cannot publish to the topic ${topic}: ${messageOf(error)}`, { cause: error });
    }
  }

  /** The names of a topic's subscriptions, or undefined if there is no such topic. */
  async subscriptionsOf(topic: string): Promise<string[] | undefined> {
    const [exists] = await this.#call(topic, (found) => found.exists());
    if (!exists) return undefined;
    const [subscriptions] = await this.#call(topic, (found) => found.getSubscriptions());
    return subscriptions.map(({ name }) => name);
  }

  async close(): Promise<void> {
    await (await this.#channel)?.client.close();
  }

  #open(): Promise<Channel> {
    // By default gRPC shares connections between clients, and would hand a new client the old one's.
    const options = { 'grpc.use_local_subchannel_pool': 1, ...(this.project && { projectId: this.project }) };
    return (this.#channel ??= import('./client.js').then(({ PubSub }) => ({
      client: new PubSub(options),
      topics: memo(),
    })));
  }

  async #call<T>(name: string, call: (topic: Topic) => Promise<T>): Promise<T> {
    const opening = this.#open();
    const channel = await opening;
    try {
      return await within(LONGEST_CALL_MS, call(topicOf(channel, name)));
    } catch (error) {
      // Cloud Run drops outbound connections without notice, and the library would keep a dead one for five minutes.
      if (isSilence(error) && this.#channel === opening) {
        this.#channel = undefined;
        // Other calls may still be using it.
        setTimeout(() => void channel.client.close().catch(() => undefined), LONGEST_CALL_MS).unref();
      }
      throw error;
    }
  }
}

function topicOf({ client, topics }: Channel, name: string): Topic {
  // A release waits for its record, so only messages that are ready together are sent together.
  const batching = { maxMilliseconds: 1, maxMessages: 500 };
  return topics(name, () => client.topic(name, { batching, gaxOpts: { timeout: CALL_TIMEOUT_MS } }));
}

/** Any answer from Pub/Sub has a gRPC code of its own. Our own time-out has none. */
function isSilence(error: unknown): boolean {
  const { code = GRPC_DEADLINE_EXCEEDED } = error as { code?: unknown };
  return code === GRPC_DEADLINE_EXCEEDED;
}
