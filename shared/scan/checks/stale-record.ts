import { commandFor } from '../../cluster/commands.js';
import { formatRef, type GroupKind, type ObjectRef, sameKind } from '../../cluster/names.js';
import { defineConfig } from '../../config/load.js';
import { presetNames, withPreset } from '../../config/presets.js';
import { matchesGlob } from '../../format/glob.js';
import { run } from '../../reconcile/run.js';
import { createRuntime } from '../../reconcile/runtime.js';
import type { Code } from '../../report/codes.js';
import type { Finding } from '../../report/report.js';
import { DEPLOYMENT } from '../../rules/correction/restart.js';
import { LAST_ATTEMPT } from '../../rules/correction/stamp.js';
import { describeHeld } from '../../rules/holds.js';
import type { RuleConfig } from '../../rules/registry.js';
import { refusals } from '../causes/refusals.js';
import { lossAmongDependents } from '../cures/stake.js';
import type { Diagnosed, Obstacle } from '../obstacle.js';
import { grants, grantsOf } from '../operators/grants.js';
import { workloads } from '../operators/workloads.js';
import type { Scene } from '../scene.js';

/** The checks dead-apiservice and wrong-quota report what these presets would find. */
const FOUND_OTHERWISE = ['dead-apiservices', 'resource-quota'];

/** Records that may be stale, and can't be said to be yet. They count among the younger problems. */
const NOT_YET: readonly Code[] = ['too-young', 'paused'];

/** As much of a rule as says whether the inventory has anything for it. */
interface Reach {
  readonly holder: Partial<GroupKind> & Pick<GroupKind, 'kind'>;
  readonly finalizer?: string | readonly string[];
}

/** What the config's rules, and the presets that it doesn't name, would release in a dry run. */
export async function staleRecords(scene: Scene): Promise<Obstacle[]> {
  const { reader, runtime } = scene;
  const rules = rulesFor(scene);
  if (rules.length === 0) return [];

  const scope = { cluster: reader.api.plane.name, namespace: reader.terms.namespace };
  const withRules = createRuntime({ ...runtime.config, rules }, runtime.clock, runtime.fleet);
  // The brake would hide from a dry run the very leaks that are largest.
  const { findings, errors } = await run(withRules, [scope], { unbraked: true, signal: reader.api.options.signal });
  const unread = findings.filter(({ outcome, retryable }) => outcome === 'unknown' && retryable);
  for (const { rule, message } of [...errors, ...unread.map(({ rule, reason }) => ({ rule, message: reason }))])
    reader.fail(`the records of ${rule ?? 'the rules'}`, new Error(message), rule);

  const stale = findings.filter(
    ({ code, resting }) => code === 'planned' || code === 'contested' || NOT_YET.includes(code) || resting,
  );
  const found = rules.flatMap((rule) =>
    stale.filter((finding) => finding.rule === rule.name).map((finding) => examine(scene, rule, finding)),
  );
  return Promise.all(found);
}

/** A rule lists its holders again, and whole. The inventory often shows that it would find nothing in them. */
function rulesFor({ inventory, runtime }: Scene): RuleConfig[] {
  const mayFindAny = ({ holder: { group = '', kind }, finalizer }: Reach): boolean =>
    finalizer === undefined
      ? Boolean(inventory.objectsOf({ group, kind })?.length)
      : inventory.terminating.some(({ finalizers }) =>
          finalizers.some((name) => [finalizer].flat().some((pattern) => matchesGlob(pattern, name))),
        );
  const own = runtime.config.rules;
  const others = presetNames().filter(
    (preset) =>
      !FOUND_OTHERWISE.includes(preset) &&
      !own.some((rule) => rule.preset === preset || rule.name === preset) &&
      mayFindAny(withPreset(preset, {}) as object as Reach),
  );
  return [
    ...own.filter((rule) => !FOUND_OTHERWISE.includes(rule.preset ?? '') && mayFindAny(rule)),
    ...defineConfig({ rules: others.map((preset) => ({ preset })) }).rules,
  ];
}

async function examine(scene: Scene, rule: RuleConfig, finding: Finding): Promise<Obstacle> {
  const { inventory, reader } = scene;
  const { name, preset, type } = rule;
  const { id, code, holder, entry, reason, holds = [], total } = finding;
  const listed = inventory.withUid(holder.uid);
  const deletes = type === 'claim';
  const loss = listed && (deletes || type === 'finalizer') ? await lossAmongDependents(scene, listed) : undefined;
  const freed = describeHeld(holds);
  const found: Obstacle & Diagnosed = {
    object: holder,
    detail: id,
    // Nothing records when an owner went, so the holder's age stands in. Within its rule's grace it is too young anyway.
    since:
      listed && !NOT_YET.includes(code)
        ? ((type === 'finalizer' ? listed.deletion?.at : undefined) ?? listed.createdAt)
        : inventory.now + 1,
    problem: {
      type: 'stale-record',
      rule: name,
      preset,
      finding: id,
      deletes,
      ...(entry !== undefined && { entry }),
      ...(holds.length > 0 && { holds }),
    },
    atStake: loss?.object,
    cause: `The ${preset ? 'preset' : 'rule'} ${name} finds ${total ? 'wrong totals' : 'stale records'}${loss ? ', and more would go with them' : ''}`,
    reason: `${entry === undefined ? '' : `${entry}: `}${reason}.${freed && ` Releasing it frees ${freed}.`}`,
    risk: loss?.risk ?? rule.risk ?? "Whatever a wrong release under this rule costs; the rule doesn't say.",
    fix: total ? 'Write the true total.' : 'Release the records. Each is checked afresh, and journaled first.',
    waitsFor: deletes && listed ? (await scene.of(refusals))('DELETE', listed) : [],
  };
  if (loss) return { ...found, fix: loss.fix };
  if (!isAsShipped(rule) || rule.mode === 'dry-run') {
    const command = commandFor(reader.api.plane, ['reclaim', 'sweep', '--rule', name], {
      namespace: reader.terms.namespace,
    });
    return { ...found, fix: 'Look at a dry run of that rule, and then run it with --apply.', command };
  }
  if (total) return { ...found, ...(await correcting(scene, rule, holder)) };
  const action = deletes ? 'Delete' : `Release the stale ${type === 'finalizer' ? 'finalizer' : 'entries'} of`;
  return { ...found, cure: { name, action, rule: { preset }, finding: id } };
}

/** A cure runs the preset as it ships, so it is only for a rule that overrides none of it. */
function isAsShipped({ preset, fromPreset }: RuleConfig): boolean {
  return (
    preset !== undefined &&
    Object.keys(withPreset(preset, {})).every((key) => key === 'name' || fromPreset.includes(key))
  );
}

/** A controller that keeps its totals in memory writes them back. Once it has done that, only its restart can help. */
async function correcting(
  scene: Scene,
  rule: RuleConfig,
  holder: ObjectRef,
): Promise<Partial<Pick<Obstacle, 'risk' | 'fix'> & Pick<Diagnosed, 'cure'>>> {
  const { name, preset } = rule;
  const write = { name, action: 'Correct the total of', rule: { preset } };
  const [controller, item] = await Promise.all([controllerOf(scene, rule), scene.reader.get(holder)]);
  if (!controller) return { cure: write };
  const restart = `restart ${formatRef(controller)}`;
  if (item === 'absent' || item?.metadata.annotations?.[LAST_ATTEMPT] === undefined)
    return { cure: write, fix: `Write the true total. If its controller writes the old one back, ${restart}.` };
  return {
    risk: 'While the controller restarts, the webhooks that it serves refuse writes, and it enforces nothing.',
    fix: `Its controller has reverted a correction, so ${restart}.`,
    cure: {
      name,
      action: `Restart ${formatRef(controller)}, if it again reverts the total of`,
      rule: { preset, retryAfter: '0s', restart: { namespace: controller.namespace, deployment: controller.name } },
    },
  };
}

/** The Deployment that the rule names, if it exists, or else the only one that is granted the holder's kind. */
async function controllerOf(scene: Scene, rule: RuleConfig): Promise<ObjectRef | undefined> {
  const named = 'restart' in rule || 'controller' in rule ? (rule.restart ?? rule.controller) : undefined;
  const usual = named && { ...DEPLOYMENT, namespace: named.namespace, name: named.deployment };
  if (usual && typeof (await scene.reader.get(usual)) === 'object') return usual;
  const plural = scene.inventory.objectsOf(rule.holder)?.[0]?.resource.plural;
  const [granted, all] = await Promise.all([scene.of(grants), scene.of(workloads)]);
  const accounts = grantsOf(granted?.get(rule.holder.group) ?? [], plural ?? '')
    .flat()
    .flatMap((grant) => grant.accounts);
  const [only, ...others] = all?.filter(({ account }) => accounts.includes(account)) ?? [];
  return only && others.length === 0 && sameKind(only.object, DEPLOYMENT) ? only.object : undefined;
}
