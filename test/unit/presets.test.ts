import { expect, it } from 'vitest';
import { defineConfig } from '../../shared/config/load.js';
import { withPreset } from '../../shared/config/presets.js';
import { claimFor, httpProxy, roleBinding, serviceAccount } from '../sandbox/index.js';
import { ago, dryRun } from './dry-run.js';

const binding = roleBinding('shop', 'editors', [{ kind: 'ServiceAccount', name: 'tomorrow' }]);
const claim = claimFor(httpProxy('shop', 'a'), { metadata: { creationTimestamp: ago(3600) } });

it.each([
  [{ preset: 'rbac-subjects' }, binding, 'ServiceAccount shop/tomorrow does not exist'],
  [{ preset: 'rbac-subjects', trusted: true }, binding, 'ServiceAccount shop/tomorrow does not exist'],
  [{ preset: 'milo-quota' }, claim, 'HTTPProxy shop/a no longer exists'],
])('under %j, a reason says only what is known', async (rule, holder, reason) => {
  const { findings } = await dryRun(rule, [holder, serviceAccount('shop', 'default')]);
  expect(findings).toMatchObject([{ outcome: 'planned', reason: expect.stringContaining(reason) }]);
});

it("a rollup of one's own waits for a controller that lags, although it doesn't say so", () => {
  const { confirmAfter, preset, fromPreset, ...copy } = withPreset('hnc-quota', {}) as any;
  expect(defineConfig({ rules: [copy] }).rules).toMatchObject([{ type: 'rollup', confirmAfter: 5000 }]);
});

it('a preset stays itself where its core group is spelled out', () => {
  const [plain, spelled] = [{}, { holder: { group: 'core' } }].map(
    (overrides) => defineConfig({ rules: [{ preset: 'job-pods', ...overrides }] }).rules[0],
  );
  expect(spelled).toMatchObject({ remembers: plain.remembers, mustBeSeenLive: false, brake: plain.brake });
});
