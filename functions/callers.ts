import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

export interface Caller {
  /** Of the socket's other end. */
  readonly address: string | undefined;
  readonly headers: IncomingHttpHeaders;
  readonly token: string | undefined;
}

/** A proxy on this machine adds the first ones for a stranger, and a browser the last for any page that it shows. */
const ON_BEHALF = ['forwarded', 'x-forwarded-for', 'x-real-ip', 'origin'];

/**
 * Whether a function that relies on IAM may answer. Cloud Run has checked the caller already. Elsewhere nothing has, and
 * Knative sets K_SERVICE too, so a configured token ends the trust in the platform.
 */
export function isAllowed({ address = '', headers, token }: Caller, env: NodeJS.ProcessEnv): boolean {
  const secret = env.RECLAIM_TOKEN?.trim();
  if (env.K_SERVICE && secret === undefined) return true;
  const isLocal = /^(?:(?:::ffff:)?127\.|::1$)/.test(address) && !ON_BEHALF.some((name) => name in headers);
  return isLocal || (secret !== undefined && isSameToken(secret, token));
}

/** Compares digests, so that the time taken shows neither the token's length nor its beginning. */
export function isSameToken(secret: string, token: string | undefined): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return token !== undefined && timingSafeEqual(digest(secret), digest(token));
}
