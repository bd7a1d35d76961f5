import { commandFor } from '../../shared/cluster/commands.js';
import { DEFAULT_PRESETS } from '../../shared/config/presets.js';
import type { Runtime } from '../../shared/reconcile/runtime.js';
import type { Report } from '../../shared/report/report.js';
import { canUndo } from '../../shared/rules/registry.js';
import type { Flags } from '../flags.js';

/** How to undo a run, in a line for each cluster. Without --apply, so that pasting it shows before it writes. */
export function undoHint(
  { runId, findings }: Pick<Report, 'runId' | 'findings'>,
  flags: Flags,
  { config: { journal, rules }, fleet }: Pick<Runtime, 'config' | 'fleet'>,
): string[] {
  const released = findings.filter(({ code }) => code === 'released' || code === 'deleting');
  if (!journal || (released.length === 0 && !findings.some(({ code }) => code === 'corrected'))) return [];
  const { file, topic = '' } = journal;
  const final = new Set(rules.filter((rule) => !canUndo(rule)).map(({ name }) => name));
  const clusters = new Set(released.filter(({ rule }) => !final.has(rule)).map(({ cluster }) => cluster));
  if (!file || clusters.size === 0) return [`Run ${runId} is in the journal ${file ?? `topic ${topic}`}.`];

  const { config, preset = [], namespace } = flags;
  const words = [
    ...[file, '--run', runId],
    ...(config && flags.journal ? ['--journal', file] : []),
    // Without its rule, restore would not know an entry that a controller has written anew.
    ...(preset.every((name) => DEFAULT_PRESETS.includes(name)) ? [] : preset.flatMap((name) => ['--preset', name])),
  ];
  const lines = [...clusters].flatMap((cluster) => {
    const root = fleet.rootOf(cluster);
    if (!root) return [];
    const name = cluster === root.name || clusters.size === 1 ? cluster : `${root.name}/*`;
    return `To undo: ${commandFor({ ...root, name }, ['reclaim', 'restore', ...words], { namespace })}`;
  });
  return [...new Set(lines)];
}
