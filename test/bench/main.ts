import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { drawChart } from './chart.js';
import { coldStart } from './cold-start.js';
import { burst, distinctEvents, warmEvent } from './events.js';
import { fleet } from './fleet.js';
import { largeYaml } from './inputs.js';
import { joins } from './joins.js';
import { largeJournal } from './journal.js';
import { largeHolders } from './large.js';
import { type Case, progress, type Row } from './measure.js';
import { memoryScale } from './memory.js';
import { miloBurst } from './milo-burst.js';
import { quotaScale } from './quota.js';
import { race } from './race.js';
import { reach } from './reach.js';
import { reads } from './reads.js';
import { requests } from './requests.js';
import { claimScale, wideRecords } from './scale.js';
import { scanChurn } from './scan-churn.js';
import { scanCost, scanFinalizers, scanHanging } from './scan-cost.js';
import { scanScale } from './scan.js';
import { deletionStorm, ledgerStorm, totalStorm } from './storms.js';
import { longHistory, wideRestore } from './undo.js';
import { failover, manyScans, scannedFleet } from './unattended.js';

const CASES: Record<string, Case> = {
  race,
  requests,
  event: warmEvent,
  burst,
  storm: deletionStorm,
  milo: miloBurst,
  ledger: ledgerStorm,
  total: totalStorm,
  large: largeHolders,
  reach,
  reads,
  cold: coldStart,
  scale: claimScale,
  memory: memoryScale,
  scan: scanScale,
  'scan-cost': scanCost,
  'scan-finalizers': scanFinalizers,
  'scan-hanging': scanHanging,
  'scan-churn': scanChurn,
  quota: quotaScale,
  fleet,
  planes: scannedFleet,
  soak: manyScans,
  failover,
  wide: wideRecords,
  joins,
  heap: distinctEvents,
  yaml: largeYaml,
  journal: largeJournal,
  history: longHistory,
  restore: wideRestore,
};

/** The others spend minutes on seeding, and run only with `--full` or by name. */
const QUICK = ['race', 'requests', 'event', 'storm', 'milo', 'ledger', 'total', 'large', 'reach', 'reads', 'cold'];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { full: { type: 'boolean', default: false }, chart: { type: 'string' } },
});
const unknown = positionals.find((name) => !(name in CASES));
if (unknown) {
  console.error(
    `Unknown case "${unknown}". Usage: npm run bench -- [--full] [--chart FILE.svg] [${Object.keys(CASES).join('|')}]...`,
  );
  process.exit(2);
}

console.log(
  `${cpus()[0].model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
console.log('| Work | Measured | Target | Met |\n|---|---|---|---|');
const rows: Row[] = [];
for (const name of positionals.length ? positionals : flags.full ? Object.keys(CASES) : QUICK) {
  const start = performance.now();
  for (const row of await CASES[name]({ full: flags.full })) {
    rows.push(row);
    console.log(
      `| ${row.work} | ${row.measured} | ${row.target ?? ''} | ${row.met === undefined ? '' : row.met ? 'yes' : '**no**'} |`,
    );
  }
  progress(`${name} took ${Math.round((performance.now() - start) / 1000)} s`);
}

const charted = rows.find(({ bars }) => bars);
if (flags.chart && charted?.bars) writeFileSync(flags.chart, drawChart(charted.work, charted.bars));
