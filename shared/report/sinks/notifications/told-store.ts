import { Api } from '../../../cluster/api.js';
import { hasCode } from '../../../cluster/fault.js';
import { digest } from '../../../digest.js';
import { messageOf } from '../../../errors.js';
import { StateStore } from '../../../state/store.js';
import { PRODUCT } from '../../../version.js';
import { decodeTold, encodeTold, type Told } from './told.js';
import type { Topic } from './topics.js';

/** Ids depend on the control plane's name, so a cluster that is known by two names needs a ConfigMap for each. */
export function toldName({ plane, name }: Topic, target: string): string {
  return `${PRODUCT}-told-${digest([plane.name, name, target])}`;
}

/** Keeps what each target was told, in the control plane that it was told about. */
export class ToldStore {
  /** What could not be stored, so that this process at least doesn't repeat it. */
  readonly #unsaved = new Map<string, Told>();

  constructor(private readonly namespace: string) {}

  async read(topic: Topic, target: string): Promise<Told> {
    const name = toldName(topic, target);
    try {
      return this.#unsaved.get(name) ?? decodeTold((await this.#storeOf(topic).read(name)).bytes);
    } catch (error) {
      // An identity that may not keep state still tells people.
      if (hasCode(error, 403)) return decodeTold(Buffer.alloc(0));
      throw new Error(`what it was told cannot be read: ${messageOf(error)}`, { cause: error });
    }
  }

  /** Writes only if something has changed since `before` was read. */
  async save(topic: Topic, target: string, before: Told, after: Told): Promise<void> {
    const [name, bytes] = [toldName(topic, target), encodeTold(after)];
    if (!this.#unsaved.has(name) && bytes.equals(encodeTold(before))) return;
    this.#unsaved.set(name, after);
    await this.#storeOf(topic).update(name, () => bytes);
    this.#unsaved.delete(name);
  }

  /** A dry run may write this. It has no signal, as a message that went out is noted even while the process stops. */
  #storeOf({ plane }: Topic): StateStore {
    return new StateStore(new Api(plane, { writable: true }), this.namespace);
  }
}
