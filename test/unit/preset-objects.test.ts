import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { defineConfig } from '../../shared/config/load.js';
import { presetNames } from '../../shared/config/presets.js';
import { testRules } from '../../shared/tools/test-rules.js';
import { projectRoot } from '../sandbox/root.js';
import { NOW, saved } from './dry-run.js';

describe('the objects that a preset ships', () => {
  it.each(presetNames())('pass for %s, with a record to release and one to spare', async (preset) => {
    const text = readFileSync(join(projectRoot, 'shared/config/presets/tests', `${preset}.yaml`), 'utf8');
    const objects = saved(parseAllDocuments(text).flatMap((document) => document.toJS() ?? []));
    const config = defineConfig({ rules: [{ preset }] });
    const { results, errors, warnings = [] } = await testRules(config, objects, { now: NOW });
    expect([...results.filter(({ passed }) => !passed), ...errors, ...warnings]).toEqual([]);
    expect(results.flatMap(({ actual }) => actual)).toEqual(expect.arrayContaining(['planned', 'live']));
  });
});
