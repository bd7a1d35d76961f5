import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { decodeBytes } from '../../shared/events/decode.js';
import { encode } from '../../shared/events/messages.js';
import { projectRoot } from '../sandbox/root.js';

// Messages wait in queues across upgrades. Add to these; never change one.
const VERSION_1 = [
  [
    'event',
    'milo/orchard',
    '{"version":1,"type":"event","scopes":[{"cluster":"milo/orchard","hints":[{"transition":"deleted","group":"networking.datumapis.com","resource":"httpproxies","namespace":"default","name":"a"}]}]}',
  ],
  [
    'recheck',
    'lab',
    '{"version":1,"type":"recheck","scopes":[{"cluster":"lab","hints":[{"transition":"terminating","group":"","kind":"Pod","namespace":"default","name":"a"}]}],"since":"2026-01-02T03:04:05.000Z"}',
  ],
  [
    'shard',
    'lab',
    '{"version":1,"type":"shard","sweepId":"s-1","cluster":"lab","rule":"milo-quota","namespace":"default","name":"a","apply":true,"force":true}',
  ],
  ['scan', 'lab', '{"version":1,"type":"scan","cluster":"lab"}'],
  [
    'shard with no optional field',
    'lab',
    '{"version":1,"type":"shard","sweepId":"s-1","cluster":"lab","rule":"milo-quota","apply":false}',
  ],
  [
    'event with a date',
    'lab',
    '{"version":1,"type":"event","scopes":[{"cluster":"lab","hints":[{"transition":"deleted","group":"","kind":"Pod","name":"a","at":"2026-01-02T03:04:05.000Z"}]}]}',
  ],
  [
    'event with no optional field',
    'lab',
    '{"version":1,"type":"event","scopes":[{"cluster":"lab","hints":[{"transition":"written","group":"","kind":"Pod"}]}]}',
  ],
];

describe.each(VERSION_1)('a version 1 %s', (_name, cluster, data) => {
  const read = (overrides?: object) => decodeBytes(Buffer.from(JSON.stringify({ ...JSON.parse(data), ...overrides })));

  it('is read whole, and written back the same', () => {
    expect(encode(read().own!)).toEqual({ data, attributes: { cluster } });
  });

  it('is still read with a field from a later release', () => {
    expect(read({ later: true }).own).toEqual(JSON.parse(data));
  });

  it('is not guessed at under a later version', () => {
    expect(read({ version: 2 })).toEqual({ events: [], problems: [expect.stringContaining('newer')] });
  });
});

it('the docs show these very messages', () => {
  const shown = readFileSync(join(projectRoot, 'docs/events.md'), 'utf8').match(/^\{"version".*/gm);
  expect(shown).toEqual(VERSION_1.slice(0, 4).map(([, , data]) => data));
});
