import type { Command } from 'commander';
import { localActor } from '../../shared/actor.js';
import type { ControlPlane } from '../../shared/cluster/plane.js';
import { ConfigError } from '../../shared/errors.js';
import { checkNoneMissed, selectPlanes } from '../../shared/reconcile/scope/fleet-loop.js';
import { hasVerdict } from '../../shared/report/coverage.js';
import { fix } from '../../shared/scan/fix.js';
import { termsOf } from '../../shared/scan/scan.js';
import { findTarget, parseTarget } from '../../shared/scan/target.js';
import { aFew } from '../../shared/scan/wording.js';
import { clusterCommand, once } from '../flags.js';
import { fixDialogue, printFixEnd } from '../render/fix.js';
import { note, printJson } from '../render/terminal.js';
import { type ScanFlags, scanWords, withScanFlags } from '../scan-flags.js';
import { inSession, type Session } from '../session.js';

export function fixCommand(): Command {
  const description = 'Show the cures for what is stuck, and with --apply carry them out, asking before each';
  return withScanFlags(clusterCommand('fix', description, ['apply', 'journal']))
    .summary('Free what is stuck, step by step')
    .argument('[kind[.group]/name]', 'only this object, and what it waits for (default: all that a scan finds)')
    .option('-n, --namespace <name>', "only this namespace, or the object's (default: all)", once)
    .option('-y, --yes', 'accept every cure without asking')
    .examples([
      ['What would free this namespace?', 'reclaim fix namespace/shop'],
      ['Free it, with a question before each step', 'reclaim fix namespace/shop --apply'],
      ['Carry out every cure in one namespace, from a script', 'reclaim fix -n shop --apply --yes'],
    ])
    .action((typed: string | undefined, flags: ScanFlags & { yes?: boolean }) => {
      const { apply = false, yes = false } = flags;
      const named = typed === undefined ? undefined : parseTarget(typed);
      if (yes && !apply) throw new ConfigError('--yes answers the questions of --apply, so give that too');
      if (apply && !yes && !process.stdin.isTTY)
        throw new ConfigError('--apply asks before each step, and there is no terminal; add --yes to accept them all');

      return inSession(flags, async (session) => {
        const { runtime, signal } = session;
        const terms = termsOf(runtime.config, {
          namespace: flags.namespace,
          stuckFor: flags.stuckFor,
          skip: flags.skip,
        });
        const plane = await onlyPlane(session);
        const target = named && (await findTarget(plane, named, flags.namespace, signal));
        if (named && !target)
          throw new Error(
            `${plane.name} has no ${typed ?? ''}${flags.namespace ? ` in namespace ${flags.namespace}` : ''}`,
          );
        note(`Fixing ${plane.name}${apply ? '' : ' (dry run)'}`);

        const report = await fix(runtime, plane, {
          ...terms,
          ...(target && { namespace: target.namespace, target: target.object, isTerminating: target.isTerminating }),
          ...fixDialogue({ asks: apply && !yes, isJson: flags.output === 'json', signal }),
          isAlone: true,
          apply,
          actor: localActor(),
          signal,
        });
        const words = [...(typed === undefined ? [] : [typed]), ...scanWords(flags)];
        if (flags.output === 'json') printJson(report);
        else printFixEnd(report, { ...terms, planes: [plane], words }, runtime.config.journal?.file);
        return apply ? report.free : !report.remaining || (target ? hasVerdict(report.remaining) : report.remaining.ok);
      });
    });
}

async function onlyPlane({ runtime, scope, signal }: Session): Promise<ControlPlane> {
  const { planes, errors } = await selectPlanes(runtime, scope, signal);
  checkNoneMissed(errors);
  const [plane, ...others] = planes;
  if (!plane || others.length > 0)
    throw new ConfigError(
      `fix is for one cluster: choose among ${aFew(planes.map(({ name }) => name))} with --cluster`,
    );
  return plane;
}
