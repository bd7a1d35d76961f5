import { systemClock } from '../../shared/clock.js';
import { objectsIn } from '../../shared/cluster/saved/parse.js';
import { savedPlane } from '../../shared/cluster/saved/plane.js';
import { savedKinds } from '../../shared/cluster/saved/store.js';
import { defineConfig } from '../../shared/config/load.js';
import { run } from '../../shared/reconcile/run.js';
import { createRuntime } from '../../shared/reconcile/runtime.js';
import type { Report } from '../../shared/report/report.js';
import { crd } from '../sandbox/fixtures/crds.js';

export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();

/** So that the owners' kind is served when none of them is left. */
const PROXIES = crd({ group: 'networking.datumapis.com', kind: 'HTTPProxy' });

export const saved = (objects: object[]) =>
  objects.flatMap((object, index) => objectsIn(object, `object ${index + 1}`));

/** The real engine's report on these objects, live records included. */
export function dryRun(rule: object, objects: object[], { scope = {}, ...options }: any = {}): Promise<Report> {
  const clock = { ...systemClock, now: () => NOW, sleep: async () => undefined };
  const plane = savedPlane('lab', savedKinds(saved([PROXIES, ...objects])), clock);
  const planes = { rootOf: () => plane, select: async () => ({ planes: [plane], failures: [] }), close() {} };
  return run(createRuntime(defineConfig({ rules: [rule] }), clock, planes), [scope], { all: true, ...options });
}

/** The code of each finding about the holder called `it`, in the report's order. */
export const codesOfIt = ({ findings }: Report) =>
  findings.filter(({ holder }) => holder.name === 'it').map(({ code }) => code);
