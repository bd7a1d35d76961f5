import { expect, it, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../shared/clock.js';
import { Access } from '../../shared/cluster/access.js';

it('a 401 for the old token joins the login that is under way, so that nobody is prompted twice', async () => {
  let now = Date.now();
  const login = vi.fn(async () => ({ cluster: { server: 'https://127.0.0.1:1' }, user: { token: 't' } }));
  const access = new Access(login, { ...systemClock, now: () => now }, 1000);
  onTestFinished(() => access.close());
  const old = await access.route();
  now += 60_000;

  const renewing = access.route();
  access.reject(old);
  expect(await access.route()).toBe(await renewing);
  expect(login).toHaveBeenCalledTimes(2);
});
