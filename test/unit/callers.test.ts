import { expect, it } from 'vitest';
import { isAllowed } from '../../functions/callers.js';

const secret = { RECLAIM_TOKEN: 'secret\n' };

it.each<[string, string | undefined, object, object, boolean]>([
  ['a stranger', '10.0.0.7', {}, {}, false],
  ['a stranger with a token of their own', '10.0.0.7', { token: 'secret' }, {}, false],
  ['a stranger who claims to be local', '10.0.0.7', { headers: { 'x-forwarded-for': '127.0.0.1' } }, {}, false],
  ['an address that only looks local', '::127', {}, {}, false],
  ['another that does', '::1:2', {}, {}, false],
  ['a socket that has closed', undefined, {}, {}, false],
  ['loopback', '127.0.0.1', {}, {}, true],
  ['loopback in IPv6', '::1', {}, {}, true],
  ['loopback on a dual-stack socket', '::ffff:127.0.0.1', {}, secret, true],
  ['a local proxy', '127.0.0.1', { headers: { 'x-forwarded-for': '10.0.0.7' } }, {}, false],
  ['a page in a local browser', '127.0.0.1', { headers: { origin: 'https://example.com' } }, {}, false],
  ['the token', '10.0.0.7', { token: 'secret' }, secret, true],
  ['a wrong token', '10.0.0.7', { token: 'secre' }, secret, false],
  ['no token, where an empty one is configured', '10.0.0.7', {}, { RECLAIM_TOKEN: '' }, false],
  ['anyone whom Cloud Run lets through', '10.0.0.7', {}, { K_SERVICE: 'admin' }, true],
  ['a stranger on Knative, once a token is set', '10.0.0.7', {}, { K_SERVICE: 'admin', ...secret }, false],
])('a function that relies on IAM, called by %s', (_name, address, caller, env, expected) => {
  expect(isAllowed({ address, headers: {}, token: undefined, ...caller }, { ...env })).toBe(expected);
});
