import type { Request } from '@google-cloud/functions-framework';
import { claimOf } from '../shared/format/jwt.js';

export function bearerToken(request: Request): string | undefined {
  return /^Bearer +([\x21-\x7e]+)$/i.exec(request.get('authorization') ?? '')?.[1];
}

/** Whom a Google ID token names. Cloud Run has verified the token before a function that needs IAM sees it. */
export function emailIn(token: string | undefined): string | undefined {
  const email = claimOf(token, 'email');
  return typeof email === 'string' ? email : undefined;
}
