import { type Command, Option } from 'commander';
import { devNull } from 'node:os';
import { resolve } from 'node:path';
import { objectsIn, type SavedObject } from '../../shared/cluster/saved/parse.js';
import { ConfigError } from '../../shared/errors.js';
import { EXPECT } from '../../shared/tools/expectations.js';
import { testRules } from '../../shared/tools/test-rules.js';
import { CommandWithExamples, type Flags, once, withRuleFlags } from '../flags.js';
import { filesAt, readInputs } from '../inputs.js';
import { parseTime } from '../journals.js';
import { printRemarks } from '../render/report.js';
import { print, printJson } from '../render/terminal.js';
import { renderTest } from '../render/test.js';
import { offlineConfigFrom, selectedRules } from '../settings.js';

const OBJECT_FILE = /\.(?:ya?ml|jsonl?)(?:\.gz)?$/i;

export function testCommand(): Command {
  const built = new CommandWithExamples('test')
    .summary('Check rules against saved objects, with no cluster')
    .description(`Run the rules over saved objects, and compare each holder's outcome with its annotation ${EXPECT}`)
    .argument('<objects...>', 'YAML or JSON files, folders of them, or - for standard input')
    .option('--config <file>', 'the rules; its clusters and its journal are not used', once);
  return withRuleFlags(built)
    .option('--now <time>', 'the time to judge ages by, such as 2026-07-10T16:40:00Z (default: the present)', parseTime)
    .addOption(
      new Option('-o, --output <format>', 'how to print the result').choices(['table', 'json']).default('table'),
    )
    .examples([
      [
        'Save holders and owners, to be annotated',
        'kubectl get seatleases,deployments -n shop -o yaml > tests/shop.yaml',
      ],
      ['Check the rules against them', 'reclaim test --config reclaim.yaml tests/'],
    ])
    .action(async (paths: string[], flags: Flags & { now?: number }) => {
      // A config in enforce mode must have a journal, and may leave that to --journal.
      const config = offlineConfigFrom({ ...flags, journal: devNull });
      const options = { rules: selectedRules(flags, config.rules), now: flags.now ?? Date.now() };
      const report = await testRules(config, await readObjects(paths, flags.config), options);
      if (flags.output === 'json') printJson(report);
      else {
        print(...renderTest(report));
        printRemarks(report);
      }
      process.exitCode = report.ok ? 0 : 1;
    });
}

/** Stops at the first fault, as an object that is passed over could make an owner seem gone. */
async function readObjects(paths: readonly string[], config: string | undefined): Promise<SavedObject[]> {
  // The config may lie in the folder of its objects.
  const isWanted = (file: string): boolean => OBJECT_FILE.test(file) && resolve(file) !== (config && resolve(config));
  const objects: SavedObject[][] = [];
  for await (const input of readInputs(await filesAt(paths, isWanted), { savedWhole: true })) {
    const place = `${input.name}, line ${input.line}`;
    if ('problem' in input) throw new ConfigError(`${place}: ${input.problem}`);
    objects.push(objectsIn(input.value, place));
  }
  return objects.flat();
}
