import type { Clock } from '../clock.js';
import { messageOf } from '../errors.js';
import { TargetChannel } from '../report/sinks/notifications/channel.js';
import { testNews } from '../report/sinks/notifications/compose.js';
import type { NotifyTarget } from '../report/sinks/notifications/schema.js';
import { urlOf } from '../report/sinks/notifications/url.js';
import type { Diagnosis } from './diagnosis.js';

/** Checks each target's URL, and if asked, that the target takes a message. */
export function examineTargets(targets: readonly NotifyTarget[], send: boolean, clock: Clock): Promise<Diagnosis[]> {
  if (send && targets.length === 0) {
    const fix = 'add one under notify in the config';
    return Promise.resolve([{ status: 'fail', message: 'there is no target to send a test message to', fix }]);
  }
  return Promise.all(targets.map((target) => examineTarget(target, send, clock)));
}

async function examineTarget(target: NotifyTarget, send: boolean, clock: Clock): Promise<Diagnosis> {
  const subject = `the target ${target.name}`;
  try {
    await (send ? new TargetChannel(target, clock).send(testNews(clock.now())) : urlOf(target));
    const message = send ? 'accepted a test message' : 'has a valid URL (--notify sends it a test message)';
    return { status: 'pass', message: `${subject} ${message}` };
  } catch (error) {
    const fix = `put the URL of a working ${target.type} target in ${target.urlFile ?? `$${target.urlEnv ?? ''}`}`;
    return { status: 'fail', message: `cannot notify ${subject}: ${messageOf(error)}`, fix };
  }
}
