import { constants, existsSync } from 'node:fs';
import { access, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Runtime } from '../reconcile/runtime.js';
import type { Scope } from '../reconcile/scope/scope.js';
import { messageOf } from '../errors.js';
import { groupBy } from '../group-by.js';
import { selectRules } from '../rules/registry.js';
import { plural } from '../wording.js';
import type { Diagnosis } from './diagnosis.js';
import { examinePlane, fixFor } from './doctor-cluster.js';
import { examineTargets } from './doctor-notify.js';
import { type Duties, grantAdvice } from './doctor-permissions.js';

/** A server's projects share their kinds and their roles, so a few speak for hundreds. */
const PLANES_PER_SERVER = 4;

/** Checks everything that a run depends on. It changes nothing. */
export async function examine(
  runtime: Runtime,
  scope: Scope,
  duties: Duties & { readonly sendsTest?: boolean | undefined },
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const { config, fleet } = runtime;
  const rules = selectRules(runtime.rules, scope.rules);
  const { planes, failures } = await fleet.select(scope.cluster, signal);
  const sample = [...groupBy(planes, ({ name }) => fleet.rootOf(name)).values()].flatMap((all) =>
    all.slice(0, PLANES_PER_SERVER),
  );

  const [inClusters, inTopics, inTargets, inJournal] = await Promise.all([
    Promise.all(sample.map((plane) => examinePlane(plane, config, rules, duties, signal))),
    examineTopics(runtime),
    examineTargets(config.notify, duties.sendsTest ?? false, runtime.clock),
    duties.readOnly || config.journal?.file === undefined ? [] : examineJournal(config.journal.file),
  ]);
  signal.throwIfAborted();
  const sampled = sample.length < planes.length ? ` (checking ${sample.length}; --cluster picks others)` : '';
  const valid = `the config is valid: ${plural(planes.length, 'control plane')}${sampled}, ${plural(rules.length, 'rule')}`;
  return [
    planes.length + failures.length
      ? { status: 'pass', message: valid }
      : {
          status: 'fail',
          message: `no control plane matches ${scope.cluster ?? '*'}`,
          fix: 'check that the project is Ready and among projectNames',
        },
    ...failures.map(({ cluster, error }): Diagnosis => {
      const root = fleet.rootOf(cluster);
      const advice = root && { fix: fixFor(error, grantAdvice(root, undefined, duties)) };
      return { status: 'fail', cluster, message: `cannot read the projects: ${messageOf(error)}`, ...advice };
    }),
    ...inClusters.flat(),
    ...inTopics,
    ...inTargets,
    ...inJournal,
  ];
}

function examineTopics({ config: { pubsub, journal }, bus }: Runtime): Promise<Diagnosis[]> {
  const topics = [
    ...(pubsub
      ? (['events', 'shards', 'recheck', 'deadLetter'] as const).map((key) => ({
          key: `pubsub.${key}`,
          name: pubsub[key],
        }))
      : []),
    ...(journal?.topic ? [{ key: 'journal.topic', name: journal.topic }] : []),
    ...(journal?.receiptsTopic ? [{ key: 'journal.receiptsTopic', name: journal.receiptsTopic }] : []),
  ];
  const project = pubsub ? ` --project ${pubsub.project}` : '';
  return Promise.all(
    topics.map(async ({ key, name }): Promise<Diagnosis> => {
      const topic = `the topic ${name} (${key})`;
      try {
        const subscriptions = await bus.subscriptionsOf(name);
        if (!subscriptions)
          return {
            status: 'fail',
            message: `${topic} does not exist`,
            fix: `gcloud pubsub topics create ${name}${project}`,
          };
        if (subscriptions.length)
          return { status: 'pass', message: `${topic} has ${plural(subscriptions.length, 'subscription')}` };
        return {
          // Pub/Sub acknowledges and then drops such messages, and a lost journal record can't be made up for.
          status: key === 'journal.topic' ? 'fail' : 'warn',
          message: `${topic} has no subscription, so what is published to it is lost`,
          fix: `apply the Terraform module, or: gcloud pubsub subscriptions create ${name} --topic ${name}${project}`,
        };
      } catch (error) {
        const fix =
          'log in with `gcloud auth application-default login` as someone with roles/pubsub.viewer, and check pubsub.project';
        return { status: 'fail', message: `cannot read ${topic}: ${messageOf(error)}`, fix };
      }
    }),
  );
}

async function examineJournal(path: string): Promise<Diagnosis[]> {
  let nearest = resolve(path);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    if (nearest === resolve(path) && (await stat(path)).isDirectory()) throw new Error('it is a folder');
    // The trailing slash fails for a file that stands where a folder should be.
    await access(nearest === resolve(path) ? nearest : `${nearest}/`, constants.W_OK);
    return [{ status: 'pass', message: `the journal ${path} can be written` }];
  } catch (error) {
    return [
      {
        status: 'fail',
        message: `the journal ${path} can't be written: ${messageOf(error)}`,
        fix: 'choose another with --journal',
      },
    ];
  }
}
