import { beforeEach, describe, expect, it } from 'vitest';
import { startProxy, type Handler, type KubeObject, type Match } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { isWrite } from '../harness.js';
import {
  claims,
  finished,
  impatient,
  joins,
  reads,
  scenes,
  used,
  status,
  totals,
  touch,
  writes,
  type Scene,
} from '../scenes.js';

const answer =
  (code: number, body?: unknown, headers?: Record<string, string>): Handler =>
  (_request, { reply }) =>
    reply(code, body, headers);

const html = { 'content-type': 'text/html' };
const cutOff: Handler = (_request, actions) => actions.cutOff();
const tooMany = answer(429, status(429, 'TooManyRequests'), { 'retry-after': '1' });
const unavailable = answer(503, 'upstream connect error');

const expiredPage: Handler = async ({ query }, { forward, reply }) => {
  if (query.continue) return reply(410, status(410, 'Expired'));
  reply(200, { ...(await forward()).body, items: [], metadata: { continue: 'next' } });
};

interface Fault {
  fault: string;
  handler: Handler;
  listsOnly?: boolean;
  settings?: object;
}

const faults: Fault[] = [
  { fault: 'an HTML 404', handler: answer(404, '<h1>Not Found</h1>', html) },
  { fault: 'a NotFound that names nothing', handler: answer(404, status(404, 'NotFound', { details: {} })) },
  {
    fault: 'a NotFound that names another object',
    handler: answer(404, status(404, 'NotFound', { details: { name: 'another' } })),
  },
  { fault: '401', handler: answer(401, status(401, 'Unauthorized')) },
  { fault: '403', handler: answer(403, status(403, 'Forbidden')) },
  { fault: '409', handler: answer(409, status(409, 'Conflict')) },
  { fault: '410 between pages', handler: expiredPage, listsOnly: true },
  { fault: '429', handler: tooMany },
  { fault: '500', handler: answer(500, status(500, 'InternalError')) },
  { fault: 'a login page', handler: answer(200, '<form>Sign in</form>', html) },
  { fault: 'a 200 with {}', handler: answer(200, {}) },
  { fault: 'a cut-off body', handler: cutOff },
  { fault: 'a hang', handler: (_request, { hang }) => hang(), settings: { requestTimeout: '1500ms' } },
];

interface Step {
  step: string;
  match: Match;
  isList?: boolean;
  /** The fault begins only once the first write has been sent. */
  afterWrite?: boolean;
  /** The holder is edited just before that write. */
  conflict?: boolean;
  dead?: string[];
}

function stepsOf(scene: Scene): Step[] {
  const { holders, owners } = scene;
  const at = (wanted: string) => (request: { path: string }) => request.path === wanted;
  // These differ from the others only in what they read of their owners.
  if (joins.includes(scene)) {
    const list = { match: reads(owners.plural), isList: true };
    return [
      { step: "discovery of the users' kind", match: at(owners.discovery) },
      { step: 'the list of users', ...list },
      scene === used
        ? { step: 'the second look', ...list, afterWrite: true }
        : { step: 'the list after a conflict', ...list, afterWrite: true, conflict: true },
    ];
  }
  if (scene === finished) return [{ step: 'the read of the whole owner', match: reads(owners.plural) }];
  const ownSteps: Step[] =
    scene === totals
      ? [
          { step: 'the member list', match: reads(owners.plural), isList: true },
          { step: 'the hierarchy list', match: reads('hierarchyconfigurations'), isList: true },
          { step: 'the namespace list', match: at('/api/v1/namespaces'), isList: true },
          { step: 'the second look', match: reads(holders.plural), afterWrite: true },
        ]
      : [
          { step: 'the owner read', match: reads(owners.plural) },
          { step: 'the owner list', match: reads(owners.plural), isList: true, dead: ['dead', 'dead-2', 'dead-3'] },
          ...(scene === claims ? [{ step: 'the second look', match: reads(owners.plural), afterWrite: true }] : []),
        ];
  const discovery = [
    { step: 'discovery of the groups', match: at('/apis') },
    { step: "discovery of the holder's kind", match: at(`/apis/${holders.apiVersion}`) },
  ];
  return [
    ...(scene === claims ? discovery : []),
    { step: "discovery of the owner's kind", match: at(owners.discovery) },
    { step: 'the holder list', match: reads(holders.plural), isList: true },
    { step: 'the write', match: writes(holders.plural) },
    { step: 'the read after a conflict', match: reads(holders.plural), isList: true, afterWrite: true, conflict: true },
    ...ownSteps,
  ];
}

/** Where an answer could be taken for an absence or a success, and so each fault is tried. */
const DECISIVE = ['the owner read', 'the owner list', 'the write'];
const FAULTS_PER_STEP = 2;
let turn = 0;

/** One client makes every request, so the other steps share out the faults between them. */
function faultsAt(scene: Scene, { step, isList }: Step): Fault[] {
  const applicable = faults.filter(({ listsOnly }) => isList || !listsOnly);
  if (scene === claims && DECISIVE.includes(step)) return applicable;
  return Array.from({ length: FAULTS_PER_STEP }, () => applicable[turn++ % applicable.length]);
}

describeWith(['cluster'], 'faults', () => {
  const cluster = useCluster();

  // The rule types run side by side, each behind its own proxy, so that they share the wait for a hang.
  describe.concurrent.each([...scenes, ...joins, finished])('in a rule of type $type', (scene) => {
    const proxy = use(() => startProxy(cluster));
    const inTurn = { concurrent: false };
    const isRelease = writes(scene.holders.plural);
    let namespace: string;
    beforeEach(async () => {
      proxy.reset();
      proxy.dropConnections();
      namespace = await cluster.namespace();
    });

    function inject({ match, afterWrite, conflict }: Step, holder: KubeObject, handler: Handler, times?: number) {
      if (conflict) proxy.intercept(isRelease, () => touch(cluster, holder), { times: 1 });
      const isTime = () => !afterWrite || proxy.requests.some(isRelease);
      return proxy.intercept((request) => match(request) && isTime(), handler, { times });
    }

    describe.each(stepsOf(scene))('at $step', inTurn, (step) => {
      it.each(faultsAt(scene, step))('$fault loses nothing, is not ok, and a clean sweep finishes', async (fault) => {
        const holder = await scene.arrange(cluster, namespace, step.dead);
        const product = impatient(proxy, [scene.rule], fault.settings);
        const injected = inject(step, holder, fault.handler);

        const report = await product.sweep({ namespace });

        expect(injected.hits).toBeGreaterThan(0);
        expect(report.ok).toBe(false);
        expect(report.counts).not.toHaveProperty(scene.done);
        expect(await scene.standing(cluster, namespace)).toContain('live');
        if (step.afterWrite || step.step === 'the write') expect(product.journal()).not.toEqual([]);
        else expect(proxy.requests.filter(isWrite)).toEqual([]);

        proxy.reset();
        // The same instance, unless its time-out is too short for a busy machine: no cache may remember the fault.
        const next = fault.settings ? impatient(proxy, [scene.rule]) : product;
        expect(await next.sweep({ namespace })).toMatchObject({ ok: true });
        expect(await scene.standing(cluster, namespace)).toEqual(['live']);
      });

      it('three transient faults in a row are ridden out', async () => {
        const holder = await scene.arrange(cluster, namespace, step.dead);
        const series = [unavailable, tooMany, cutOff];
        const injected = inject(step, holder, (...args) => series[injected.hits - 1](...args), series.length);

        const report = await impatient(proxy, [scene.rule]).sweep({ namespace });

        expect(injected.hits).toBe(3);
        expect(report).toMatchObject({ ok: true, counts: { [scene.done]: step.dead?.length ?? 1 } });
        expect(await scene.standing(cluster, namespace)).toEqual(['live']);
      });

      if (step.isList && !step.conflict) {
        it('a list that expires once is started again', async () => {
          const injected = inject(step, await scene.arrange(cluster, namespace, step.dead), expiredPage, 2);
          const report = await impatient(proxy, [scene.rule]).sweep({ namespace });
          expect(injected.hits).toBe(2);
          expect(report.ok).toBe(true);
          expect(await scene.standing(cluster, namespace)).toEqual(['live']);
        });
      }
    });

    // The other scenes write as these do.
    if (!scenes.includes(scene)) return;
    describe('a single write', inTurn, () => {
      const lost =
        (then: Handler): Handler =>
        async (request, actions) => {
          await actions.forward();
          await then(request, actions);
        };
      const drop: Handler = (_request, actions) => actions.drop();

      it.each([
        ['that succeeds but loses its connection', lost(drop), 1],
        ['that succeeds behind a 504', lost(answer(504, 'gateway timeout')), 1],
        ['that never arrives', drop, 1],
        ['that meets a 409 though its holder is unchanged', answer(409, status(409, 'Conflict')), 2],
      ])('%s is reported as done', async (_name, handler, attempts) => {
        await scene.arrange(cluster, namespace);
        const product = impatient(proxy, [scene.rule]);
        const injected = proxy.intercept(isRelease, handler, { times: 1 });

        const report = await product.sweep({ namespace });

        expect(injected.hits).toBe(1);
        expect(report).toMatchObject({ ok: true, findings: [{ outcome: scene.done }] });
        expect(product.journal()).toHaveLength(attempts);
        expect(await scene.standing(cluster, namespace)).toEqual(['live']);
      });

      it('that is invalid is not tried again', async () => {
        await scene.arrange(cluster, namespace);
        const injected = proxy.intercept(isRelease, answer(422, status(422, 'Invalid')));
        const report = await impatient(proxy, [scene.rule]).sweep({ namespace });
        expect(injected.hits).toBe(1);
        expect(report.findings).toMatchObject([{ outcome: 'failed', reason: expect.stringContaining('422') }]);
      });

      it.each([
        ['is refused, which is only a warning', answer(403, status(403, 'Forbidden')), 0],
        ['loses its reply, and is left once', lost(drop), 1],
      ])('whose Event %s', async (_name, handler, events) => {
        await scene.arrange(cluster, namespace);
        const injected = proxy.intercept(writes('events'), handler, { times: 1 });

        const { ok, warnings = [] } = await impatient(proxy, [scene.rule]).sweep({ namespace });

        expect(injected.hits).toBe(1);
        expect(ok).toBe(true);
        expect(warnings).toHaveLength(1 - events);
        expect(await cluster.list('v1', 'Event', namespace)).toHaveLength(events);
      });
    });
  });
});
