import { bundleStory } from './bundles.js';
import { hncStory } from './hnc.js';
import { miloStory } from './milo.js';
import { pieStory } from './pie.js';
import { quotaStory } from './quota.js';
import { setStage } from './stage.js';
import { stuckStory } from './stuck.js';

try {
  const stage = await setStage();
  try {
    for (const story of [quotaStory, miloStory, hncStory, bundleStory, pieStory, stuckStory]) await story(stage);
    console.log(
      `\nAll six are cured. The functions' journal has ${await stage.journaled()} records, each with its holder as it was.`,
    );
  } finally {
    await stage.stop();
  }
} catch (error) {
  console.error(`\nThe demo failed: ${(error as Error).message}`);
  process.exitCode = 1;
}
