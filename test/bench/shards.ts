import { pushEnvelope, type Served } from '../sandbox/index.js';
import type { startTransport } from './measure.js';

/** Posts a shard, and then each that goes on with it, as their subscription would. Gives the report of each. */
export async function followShards(
  transport: Awaited<ReturnType<typeof startTransport>>,
  served: Served,
  fields: object,
): Promise<any[]> {
  const reports = [];
  const shards = [{ version: 1, type: 'shard', sweepId: 'bench', cluster: 'lab', ...fields }];
  for (const shard of shards) {
    const envelope = { ...pushEnvelope(shard), subscription: `projects/${transport.project}/subscriptions/shards` };
    reports.push((await served.post(envelope)).body);
    shards.push(...(await transport.pull('shards')).map(({ data }) => JSON.parse(data)));
  }
  return reports;
}

export const countIn = (reports: any[], outcome: string): number =>
  reports.reduce((sum, { counts }) => sum + (counts[outcome] ?? 0), 0);
