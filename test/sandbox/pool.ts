interface Server {
  stop(): Promise<void>;
}

export interface Reusable<T> {
  server: T;
  /** Makes the server as it was when new, and says whether it could. */
  reset(): Promise<boolean>;
}

/**
 * Lends servers to one suite at a time, since starting one costs more than most suites do. A borrowed server's `stop`
 * hands it back. Those that are idle end with this process.
 */
export function pool<T extends Server>(start: () => Promise<Reusable<T>>): () => Promise<T> {
  const idle: Reusable<T>[] = [];
  return async () => {
    const lent = idle.pop() ?? (await start());
    let returned: Promise<void> | undefined;
    const handBack = async () => ((await lent.reset()) ? void idle.push(lent) : lent.server.stop());
    return { ...lent.server, stop: () => (returned ??= handBack()) };
  };
}
