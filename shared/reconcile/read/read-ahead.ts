import { setImmediate } from 'node:timers/promises';

/** Asks for each page before it hands over the last, so that the server builds one while the caller works on the other. */
export async function* readAhead<T>(pages: AsyncIterator<T>): AsyncGenerator<T> {
  for (let current = await pages.next(); !current.done;) {
    const coming = pages.next();
    // A caller that stops early never learns how this ends.
    coming.catch(() => undefined);
    // The request leaves only in a later turn of the event loop, which the caller's work would put off.
    await setImmediate();
    yield current.value;
    current = await coming;
  }
}
