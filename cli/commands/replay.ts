import type { Command } from 'commander';
import { localActor } from '../../shared/actor.js';
import type { Remark } from '../../shared/report/report.js';
import { run } from '../../shared/reconcile/run.js';
import { planWork } from '../../shared/reconcile/scope/work.js';
import { decodeValue } from '../../shared/events/decode.js';
import { type HintedScope, scopesOf } from '../../shared/events/messages.js';
import { DistinctHints, route } from '../../shared/events/route.js';
import { isGlob, matchesGlob } from '../../shared/format/glob.js';
import { plural } from '../../shared/wording.js';
import { command, type Flags } from '../flags.js';
import { filesAt, InputFaults, readInputs } from '../inputs.js';
import { withProgress } from '../render/progress.js';
import { printReport } from '../render/report.js';
import { inSession, type Session } from '../session.js';

/** An event whose age nothing tells may be older than any record. */
const LONG_AGO = new Date(0).toISOString();

export function replayCommand(): Command {
  return command('replay', 'Reconcile saved audit events', ['namespace', 'apply', 'force', 'all', 'journal'])
    .argument('<file...>', 'JSON, JSON Lines or the output of `gcloud logging read`; - for standard input')
    .examples([
      ["Go through an API server's audit log", 'reclaim replay audit.log'],
      [
        'Make up for an hour in which the sink was broken',
        `gcloud logging read 'resource.type="k8s_cluster"' --freshness 1h | reclaim replay - --config reclaim.yaml --apply`,
      ],
    ])
    .action((paths: string[], flags: Flags) =>
      inSession(flags, async (session) => {
        const { runtime, scope, signal } = session;
        const { apply, force, all } = flags;
        const { scopes, errors: unreadable, read, relevant } = await readEvents(session, paths);
        const narrowed = scopes.map((hinted) => ({ ...scope, ...hinted }));
        const report = await withProgress((onProgress) =>
          run(runtime, narrowed, { apply, force, all, trigger: 'replay', actor: localActor(), signal, onProgress }),
        );
        const errors = [...unreadable, ...report.errors];
        const isEmpty = read + errors.length === 0;
        return printReport(
          {
            ...report,
            errors,
            ok: report.ok && errors.length === 0,
            ...(isEmpty && { warnings: [{ message: 'the input holds no events' }] }),
          },
          flags,
          {
            runtime,
            preface: `Read ${plural(read, 'message')}, of which ${relevant} may concern a rule.`,
          },
        );
      }),
    );
}

/** `--cluster` says where events that don't say so come from, and selects among those that do. */
async function readEvents(
  { runtime, scope, signal }: Session,
  paths: readonly string[],
): Promise<{ scopes: HintedScope[]; errors: Remark[]; read: number; relevant: number }> {
  // A mistyped cluster, rule or namespace is a wrong call, even if no event would lead to it.
  await planWork(runtime, scope, signal);
  const { cluster = '*' } = scope;
  const isChosen = (hinted: HintedScope): boolean =>
    matchesGlob(cluster, hinted.cluster) || hinted.cluster.startsWith(`${cluster}/`);

  const found = new DistinctHints();
  const problems = new InputFaults();
  let [read, relevant] = [0, 0];
  for await (const { name, savedAt, ...document } of readInputs(await filesAt(paths), { signal })) {
    if ('problem' in document) {
      problems.add(name, document.line, document.problem);
      continue;
    }
    read++;
    const { events, own, problems: malformed } = decodeValue(document.value);
    const routed = route(runtime, events, isGlob(cluster) ? undefined : cluster);
    for (const problem of [...malformed, ...routed.problems]) problems.add(name, document.line, problem);
    const message = own && 'scopes' in own ? own : ({ version: 1, type: 'event', scopes: routed.scopes } as const);
    const scopes = scopesOf(message, savedAt ?? LONG_AGO);
    for (const hinted of scopes.filter((hinted) => !runtime.fleet.rootOf(hinted.cluster)))
      problems.add(name, document.line, `it comes from the cluster "${hinted.cluster}", which the config doesn't name`);
    const chosen = scopes.filter((hinted) => isChosen(hinted) && runtime.fleet.rootOf(hinted.cluster));
    if (chosen.length) relevant++;
    found.add(chosen);
  }
  return { scopes: found.scopes(), errors: problems.remarks(), read, relevant };
}
