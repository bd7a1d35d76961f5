import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { ConfigError, messageOf } from '../errors.js';

export interface ListenAddress {
  /** Undefined for every address of the machine. */
  readonly host: string | undefined;
  readonly port: number;
}

export interface Probed {
  /** Why the process should be restarted, if it should. */
  whyUnhealthy(): string | undefined;
  whyUnready(): string | undefined;
  metrics(): Promise<string>;
}

interface ProbeReply {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

const PROMETHEUS_TEXT = 'text/plain; version=0.0.4; charset=utf-8';

/** Reads `HOST:PORT`, `[::1]:PORT` or `:PORT`. */
export function parseListenAddress(text: string): ListenAddress | undefined {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^\s:/]*)):(\d{1,5})$/.exec(text) ?? [];
  return Number(port) <= 65_535 ? { host: bracketed ?? (plain || undefined), port: Number(port) } : undefined;
}

/** Serves `/healthz`, `/readyz` and `/metrics`, and nothing else. */
export async function serveProbes(address: ListenAddress, probed: Probed): Promise<Server> {
  const server = createServer(({ method, url = '' }, response) => {
    void replyTo(method, url.replace(/\?.*/, ''), probed)
      .catch((error: unknown): ProbeReply => ({ status: 500, body: `${messageOf(error)}\n` }))
      .then(({ status, body, type = 'text/plain; charset=utf-8' }) =>
        response.writeHead(status, { 'content-type': type, allow: 'GET, HEAD' }).end(body),
      );
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    throw new ConfigError(`--listen: ${messageOf(error)}`);
  }
  return server;
}

async function replyTo(method: string | undefined, path: string, probed: Probed): Promise<ProbeReply> {
  const verdict = (fault: string | undefined): ProbeReply => ({
    status: fault ? 503 : 200,
    body: `${fault ?? 'ok'}\n`,
  });
  if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'only GET is allowed\n' };
  if (path === '/healthz') return verdict(probed.whyUnhealthy());
  if (path === '/readyz') return verdict(probed.whyUnready());
  if (path === '/metrics') return { status: 200, body: await probed.metrics(), type: PROMETHEUS_TEXT };
  return { status: 404, body: 'not found\n' };
}
