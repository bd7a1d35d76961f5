import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { presetNames } from '../../../shared/config/presets.js';
import type { TestReport } from '../../../shared/tools/test-rules.js';
import { projectRoot, reclaim, writeTemp } from '../../sandbox/index.js';

describe('the objects that a preset ships', () => {
  it.each(presetNames())('pass for %s, with a record to release and one to spare', async (preset) => {
    const config = writeTemp('reclaim.json', { rules: [{ preset }] });
    const objects = join(projectRoot, 'dist/presets/tests', `${preset}.yaml`);
    const { code, stdout, stderr } = await reclaim(['test', '--config', config, objects, '-o', 'json']);
    expect(stderr).toBe('');
    const { results, errors, warnings = [] }: TestReport = JSON.parse(stdout);
    expect([...results.filter(({ passed }) => !passed), ...errors, ...warnings]).toEqual([]);
    expect(results.flatMap(({ actual }) => actual)).toEqual(expect.arrayContaining(['planned', 'live']));
    expect(code).toBe(0);
  });
});
