import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeBytes } from '../../shared/events/decode.js';
import { openEnvelope } from '../../shared/events/envelope.js';
import { encode } from '../../shared/events/messages.js';
import { parseResourceName } from '../../shared/events/resource-name.js';
import { auditEvent, gkeLogEntry, pushEnvelope } from '../sandbox/fixtures/messages.js';
import { hostile } from './hostile.js';

const bytes = (value: unknown) => Buffer.from(JSON.stringify(value));
const decode = (body: Buffer) => decodeBytes(openEnvelope(body).data);

/** Names may be the very words that the path is built from. */
const word = fc.constantFrom('namespaces', 'status', 'finalize', 'pods', 'core', 'v1');
const segment = fc.oneof(
  word,
  hostile.filter((text) => text !== '' && !text.includes('/')),
);
const target = fc.record({
  group: fc.constantFrom('core', 'apps', 'example.com'),
  resource: fc.constantFrom('pods', 'widgets'),
  namespace: fc.option(segment, { nil: undefined }),
  name: segment,
});

describe('a resource name', () => {
  it('gives back the parts that it was made of', () => {
    fc.assert(
      fc.property(target, fc.constantFrom([], ['status'], ['eviction']), (parts, tail) => {
        const { group, resource, namespace, name } = parts;
        const text = [group, 'v1', ...(namespace ? ['namespaces', namespace] : []), resource, name, ...tail].join('/');
        expect(parseResourceName(text)).toEqual({ ...parts, subresource: tail[0] });
      }),
      { numRuns: 500 },
    );
  });

  it('of a Namespace has no namespace, whatever it is called', () => {
    fc.assert(
      fc.property(segment, fc.constantFrom([], ['status'], ['finalize']), (name, tail) => {
        const parsed = parseResourceName(['core/v1/namespaces', name, ...tail].join('/'));
        expect(parsed).toEqual({ group: 'core', resource: 'namespaces', name, subresource: tail[0] });
      }),
    );
  });
});

describe('a message', () => {
  it('gives the same hint in every form, with its names as they were', () => {
    fc.assert(
      fc.property(target, (parts) => {
        const call = { ...parts, group: parts.group === 'core' ? '' : parts.group };
        const event = auditEvent(call);
        for (const message of [gkeLogEntry(call), event, { kind: 'EventList', items: [event] }]) {
          const { events } = decode(bytes(pushEnvelope(message)));
          expect(events.map(({ hint: { at, ...hint } }) => hint)).toEqual([{ transition: 'deleted', ...call }]);
        }
      }),
    );
  });

  it('of our own reads back as it was written', () => {
    fc.assert(
      fc.property(hostile, hostile, (name, rule) => {
        const shard = { version: 1, type: 'shard', sweepId: 's', cluster: 'lab', rule, name, apply: true } as const;
        expect(decodeBytes(Buffer.from(encode(shard).data)).own).toEqual(shard);
      }),
    );
  });

  it('of random bytes is a problem and no event', () => {
    fc.assert(
      fc.property(fc.uint8Array(), (data) => {
        expect(decode(Buffer.from(data))).toEqual({ events: [], problems: [expect.any(String)] });
      }),
      { numRuns: 1000 },
    );
  });

  it('with any one field replaced is read or refused, and a refusal never quotes it', () => {
    const call = { namespace: 'a', name: 'b' };
    const samples = [
      gkeLogEntry(call),
      { kind: 'EventList', items: [auditEvent({ ...call, project: 'p' })] },
      { type: 'DELETED', object: { apiVersion: 'v1', kind: 'Pod', metadata: call } },
      { version: 1, type: 'event', scopes: [{ cluster: 'lab', hints: [{ transition: 'deleted', group: '' }] }] },
      { specversion: '1.0', data: pushEnvelope(gkeLogEntry(call)) },
    ];
    const intruder = fc.oneof(fc.jsonValue(), fc.constantFrom('hunter2', ['hunter2'], { hunter2: 'hunter2' }));
    let refusals = 0;
    fc.assert(
      fc.property(fc.constantFrom(...samples), fc.nat(40), intruder, (sample, position, value) => {
        let at = 0;
        const text = JSON.stringify(sample, (_key, original) => (at++ === position ? value : original));
        const { events, problems } = decode(Buffer.from(text));
        refusals += problems.length;
        expect(problems.join()).not.toContain('hunter2');
        for (const { hint } of events) {
          expect(Object.values(hint).filter((part) => part !== undefined && typeof part !== 'string')).toEqual([]);
        }
      }),
      { numRuns: 2000 },
    );
    expect(refusals).toBeGreaterThan(0);
  });
});
