import http from 'node:http';
import https from 'node:https';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';

/** Idle connections are dropped before the gateways on the way forget them silently. */
const KEEP_ALIVE = { keepAlive: true, timeout: 60_000 };

/** Keeps the connections to one server open between requests, through a proxy if there is one. */
export async function agentFor({ protocol }: URL, proxy: string | undefined): Promise<http.Agent> {
  const secure = protocol === 'https:';
  if (!proxy) return new (secure ? https : http).Agent(KEEP_ALIVE);
  // Few need this library, and loading it would slow every start.
  if (proxy.startsWith('socks')) return new (await import('./socks.js')).SocksProxyAgent(proxy, KEEP_ALIVE);
  return new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...KEEP_ALIVE, proxy });
}
