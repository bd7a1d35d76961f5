import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeBytes } from '../../shared/events/decode.js';
import { mergeScopes } from '../../shared/events/route.js';
import { LIMITS } from '../../shared/limits.js';
import { auditEvent, type Call, gkeLogEntry } from '../sandbox/fixtures/messages.js';
import { httpProxy } from '../sandbox/fixtures/milo.js';
import { describeWithData } from '../sandbox/suite.js';

const decode = (value: unknown) => decodeBytes(Buffer.from(typeof value === 'string' ? value : JSON.stringify(value)));

function hintsOf(value: unknown) {
  const { events, problems } = decode(value);
  expect(problems).toEqual([]);
  return events.map(({ hint: { at, ...hint } }) => hint);
}

const deleted = (group: string, resource: string, namespace?: string, name?: string) => [
  { transition: 'deleted', group, resource, namespace, name },
];
const call = { namespace: 'ns', name: 'a' };
const PROXY = deleted('networking.datumapis.com', 'httpproxies', 'ns', 'a');

describe.each([
  ['a log entry', gkeLogEntry],
  ['an audit event', auditEvent],
])('%s', (_form, event) => {
  const pods = { ...call, resource: 'pods' };
  it.each<[string, Call, object[]]>([
    ['a custom resource', call, PROXY],
    ['the core group spelled out', { ...pods, group: 'core' }, deleted('', 'pods', 'ns', 'a')],
    [
      'a name with colons',
      { group: 'rbac.authorization.k8s.io', resource: 'clusterroles', name: 'a:b' },
      deleted('rbac.authorization.k8s.io', 'clusterroles', undefined, 'a:b'),
    ],
    ['a pod called status', { ...pods, name: 'status' }, deleted('', 'pods', 'ns', 'status')],
    ['a collection', { verb: 'deletecollection', resource: 'pods', namespace: 'ns' }, deleted('', 'pods', 'ns')],
    ['an eviction', { ...pods, verb: 'create', subresource: 'eviction' }, deleted('', 'pods', 'ns', 'a')],
    [
      'a namespace',
      { resource: 'namespaces', namespace: 'ns', name: 'ns' },
      deleted('', 'namespaces', undefined, 'ns'),
    ],
    [
      'finalize',
      { verb: 'update', resource: 'namespaces', name: 'ns', subresource: 'finalize' },
      deleted('', 'namespaces', undefined, 'ns'),
    ],
    ['a patch', { ...call, verb: 'patch' }, [{ ...PROXY[0], transition: 'written' }]],
    ["a namespace's status", { verb: 'update', resource: 'namespaces', name: 'ns', subresource: 'status' }, []],
    ['an exec', { ...pods, verb: 'create', subresource: 'exec' }, []],
    ['a read', { ...call, verb: 'get' }, []],
  ])('of %s', (_name, call, hints) => {
    expect(hintsOf(event(call))).toEqual(hints);
  });
});

describe.each([
  ['a log entry', gkeLogEntry, 'timestamp'],
  ['an audit event', auditEvent, 'stageTimestamp'],
])('%s is dated', (_form, event, field) => {
  it.each<[string, Call, unknown, string | undefined]>([
    ['by its own time', call, '2026-07-10T18:40:11.231870+02:00', '2026-07-10T16:40:11.231Z'],
    ['not by text that is no time', call, 'yesterday', undefined],
    ['not by a number', call, 1783701611, undefined],
    ['only if it is a deletion', { ...call, verb: 'patch' }, '2026-07-10T16:40:11Z', undefined],
  ])('%s', (_name, call, time, at) => {
    expect(decode(event(call, { [field]: time })).events.map(({ hint }) => hint.at)).toEqual([at]);
  });
});

it.each([
  [['2026-01-01T00:00:00.000Z', '2026-03-01T00:00:00.000Z', '2026-02-01T00:00:00.000Z'], '2026-03-01T00:00:00.000Z'],
  [['2026-01-01T00:00:00.000Z', undefined, '2026-02-01T00:00:00.000Z'], undefined],
])('of one deletion that is told at %j, the latest is kept', (times, at) => {
  const [hint] = PROXY as any[];
  expect(mergeScopes(times.map((at) => ({ cluster: 'lab', hints: [{ ...hint, at }] })))).toEqual([
    { cluster: 'lab', hints: [{ ...hint, at }] },
  ]);
});

describe('is dropped', () => {
  const entry = (overrides: object) => gkeLogEntry(call, overrides);
  it.each<[string, unknown]>([
    ['a failed log entry', gkeLogEntry({ ...call, code: 5 })],
    ['a log entry whose response is a failure', entry({ protoPayload: { response: { status: 'Failure' } } })],
    ['a log entry labelled as a dry run', entry({ labels: { 'command.gke.io/dryRun': 'All' } })],
    ['a log entry with dryRun in its body', entry({ protoPayload: { request: { dryRun: ['All'] } } })],
    ['the start of a long operation', entry({ operation: { last: null } })],
    ['cluster management', entry({ resource: { type: 'gke_cluster' } })],
    ['a path that is no resource', entry({ protoPayload: { methodName: 'io.k8s.get', resourceName: 'readyz' } })],
    [
      'our own write in a log entry',
      entry({ protoPayload: { requestMetadata: { callerSuppliedUserAgent: 'kube-reclaim/0.1.0' } } }),
    ],
    ['a failed audit event', auditEvent({ ...call, code: 409 })],
    ['an early stage', auditEvent(call, { stage: 'RequestReceived', responseStatus: null })],
    ['a dry run in the URI', auditEvent(call, { requestURI: '/apis/a?x=1&dryRun=All' })],
    ['a dry run in an eviction', auditEvent(call, { requestObject: { deleteOptions: { dryRun: ['All'] } } })],
    [
      "Vector's rewrite of a call that has no resource",
      auditEvent(call, { objectRef: { apiGroup: 'unknown', resource: null } }),
    ],
    ['our own write in an audit event', auditEvent(call, { userAgent: 'kube-reclaim/0.1.0' })],
    ['an empty EventList', { kind: 'EventList', items: null }],
    ['a bookmark', { type: 'BOOKMARK', object: {} }],
  ])('%s', (_name, message) => {
    expect(hintsOf(message)).toEqual([]);
  });
});

describe('is understood', () => {
  const split = (index: number | undefined, request: unknown) =>
    gkeLogEntry(call, { split: { uid: 'u', index, totalSplits: 2 }, protoPayload: { request } });
  it.each<[string, unknown]>([
    ['the first part of a split entry', split(undefined, { kind: 'DeleteOp' })],
    ['a later part', split(1, { kind: 'tions', dryRun: [] })],
    ['a truncated entry', gkeLogEntry(call, { labels: { 'audit.k8s.io/truncated': 'true' } })],
    ['an entry with no operation or status', gkeLogEntry(call, { operation: null, protoPayload: { status: null } })],
    ['a byte order mark', `\ufeff${JSON.stringify(auditEvent(call))}`],
    ['a CloudEvent', { specversion: '1.0', data: gkeLogEntry(call) }],
    ['a CloudEvent in base64', { specversion: '1.0', data_base64: btoa(JSON.stringify(gkeLogEntry(call))) }],
    ['a client with a name like ours', auditEvent(call, { userAgent: 'kube-reclaimer/1' })],
  ])('%s', (_name, message) => {
    expect(hintsOf(message)).toEqual(PROXY);
  });

  it.each([
    ['DELETED', undefined, 'deleted'],
    ['MODIFIED', '2026-01-01T00:00:00Z', 'terminating'],
    ['ADDED', undefined, 'written'],
  ])('a watch event %s with deletionTimestamp %s', (type, deletionTimestamp, transition) => {
    expect(hintsOf({ type, object: httpProxy('ns', 'a', { metadata: { deletionTimestamp } }) })).toEqual([
      { transition, group: 'networking.datumapis.com', kind: 'HTTPProxy', ...call },
    ]);
  });
});

describe('is unreadable, for a reason that quotes nothing', () => {
  const metadataOnly = { apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata: call };
  it.each<[unknown, string]>([
    [' ', 'empty'],
    ['{"hunter2', 'not JSON'],
    [['hunter2'], 'not a JSON object'],
    [{ textPayload: 'hunter2' }, 'neither'],
    [{ protoPayload: 'hunter2', resource: { labels: {} } }, 'protoPayload'],
    [{ stage: 'ResponseComplete', verb: ['hunter2'] }, 'verb'],
    [{ kind: 'EventList', items: 'hunter2' }, 'not a list'],
    [{ type: 'hunter2', object: {} }, 'watch event'],
    [{ type: 'DELETED', object: metadataOnly }, "the object's own kind"],
    [{ version: 1, type: 'hunter2' }, 'kube-reclaim message'],
    [{ version: 1, type: 'event', scopes: [{ cluster: '*', hints: [] }] }, 'one control plane'],
  ])('%j', (message, reason) => {
    const { events, problems } = decode(message);
    expect({ events, problems }).toEqual({ events: [], problems: [expect.stringContaining(reason)] });
    expect(problems[0]).not.toContain('hunter2');
  });

  it('a batch over the limit', () => {
    const items = Array(LIMITS.eventsPerBatch + 1).fill({});
    expect(decode({ kind: 'EventList', items }).problems).toEqual([expect.stringContaining('limit')]);
  });
});

it('never throws, whatever stands in for a field', () => {
  const messages = [gkeLogEntry(call), auditEvent(call), { type: 'DELETED', object: httpProxy('ns', 'a') }];
  fc.assert(
    fc.property(fc.constantFrom(...messages), fc.nat(40), fc.jsonValue(), (message, place, junk) => {
      let seen = 0;
      const text = JSON.stringify(message, (_key, value) => (seen++ === place ? junk : value));
      expect(() => decode(text)).not.toThrow();
    }),
    { numRuns: 1000 },
  );
});

describeWithData('gke-audit', 'captured entries', (captured) => {
  it.each([
    ['delete-clusterrole', deleted('rbac.authorization.k8s.io', 'clusterroles', undefined, 'some-reader')],
    ['delete-configmap', deleted('', 'configmaps', 'default', 'my-config')],
    ['delete-deployment', deleted('apps', 'deployments', 'default', 'vanilla-nginx-deployment')],
    ['delete-namespace', deleted('', 'namespaces', undefined, 'test-ns')],
    ['delete-serviceaccount', deleted('', 'serviceaccounts', 'default', 'test-serviceaccount')],
    ['delete-service-failed-not-found', []],
    [
      'update-lease',
      [
        {
          ...deleted('coordination.k8s.io', 'leases', 'kube-system', 'gcp-controller-manager')[0],
          transition: 'written',
        },
      ],
    ],
  ])('understands the entry %s, captured from GKE', (name, hints) => {
    const gke = { project: 'example-project', location: 'us-central1-a', cluster: 'example-cluster' };
    const at = name.startsWith('delete') ? expect.stringMatching(/^2020-01-1/) : undefined;
    expect(decodeBytes(readFileSync(join(captured, `${name}.json`)))).toEqual({
      events: hints.map((hint) => ({ hint: { ...hint, at }, gke })),
      problems: [],
    });
  });
});
