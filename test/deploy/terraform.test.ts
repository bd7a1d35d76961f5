import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { findTool, projectRoot } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';
import { mustRun } from './must-run.js';
import { copyCheckout, init, terraform } from './terraform.js';

const examples = readdirSync(join(projectRoot, 'infra/examples')).filter((name) => name !== 'mocks');

describeWith(['terraform'], 'Terraform', () => {
  it('finds the files formatted', () => terraform(join(copyCheckout(), 'infra'), 'fmt', '-check', '-recursive'));

  it.each(['infra', ...examples.map((name) => `infra/examples/${name}`)])(
    'validates and tests %s',
    async (root) => {
      const cwd = join(copyCheckout(), root);
      await init(cwd);
      expect((await terraform(cwd, 'validate')).trim()).toBe('Success! The configuration is valid.');
      expect(await terraform(cwd, 'test')).toMatch(/Success! [1-9]\d* passed, 0 failed/);
    },
    600_000,
  );
});

describeWith(['tflint'], 'tflint', () => {
  it('has nothing to say about the module or its examples', async () => {
    const cwd = join(copyCheckout(), 'infra');
    expect(await mustRun(findTool('tflint')!, ['--recursive', `--config=${cwd}/.tflint.hcl`], cwd)).toBe('');
  });
});
