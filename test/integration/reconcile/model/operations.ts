import fc from 'fast-check';

/** The first two also hold the owners, so that one name is in use in several namespaces and kinds at once. */
export const NAMESPACES = ['ash', 'birch', 'cedar', 'elm', 'fir'];
export const HOMES = NAMESPACES.slice(0, 2);

/** Chooses among whatever exists by then, so that a shrunk history still makes sense. */
const pick = fc.nat(999);
const seldom = fc.nat(4).map((draw) => draw === 4);
const namespace = fc.constantFrom(...NAMESPACES);
const place = {
  kind: fc.constantFrom('HTTPProxy', 'ConfigMap', 'PieProbe'),
  namespace: fc.constantFrom(...HOMES),
  name: fc.constantFrom('a', 'b', 'constructor'),
};
const birth = { held: seldom, unrecorded: seldom, keep: seldom, claims: fc.constantFrom(1, 1, 2, 3) };
const delivery = fc.record({ pick, repeat: seldom, form: fc.constantFrom('gke', 'audit', 'watch') });

const op = <const Name extends string, T>(
  weight: number,
  op: Name,
  fields: { [K in keyof T]: fc.Arbitrary<T[K]> },
) => ({
  weight,
  arbitrary: fc.record({ op: fc.constant(op), ...fields } as never, { noNullPrototype: true }) as fc.Arbitrary<
    { op: Name } & T
  >,
});

const operation = fc.oneof(
  op(10, 'create', { ...place, ...birth }),
  op(4, 'recreate', { pick, ...birth }),
  op(7, 'delete', { pick }),
  op(1, 'deleteCollection', { kind: place.kind, namespace: place.namespace }),
  op(2, 'claimAhead', { namespace: place.namespace, name: place.name }),
  op(5, 'deletePod', { pick }),
  op(3, 'startWorker', { namespace: place.namespace, held: seldom, keep: seldom }),
  op(4, 'stopWorker', { pick }),
  op(3, 'move', { namespace, parent: fc.option(namespace, { nil: undefined }) }),
  op(2, 'use', { namespace, used: fc.option(fc.nat(4000), { nil: undefined, freq: 8 }) }),
  op(8, 'deliver', { together: fc.array(delivery, { minLength: 1, maxLength: 3 }) }),
  op(2, 'burst', { together: fc.array(delivery, { minLength: 8, maxLength: 16 }) }),
  op(2, 'drop', { pick }),
  op(1, 'forge', place),
  op(2, 'seat', { namespace: place.namespace, name: place.name }),
  op(2, 'wait', { minutes: fc.constantFrom(6, 11) }),
  op(2, 'sweep', { apply: fc.boolean() }),
  op(2, 'returnDuringSweep', { pick }),
  op(1, 'skew', { minutes: fc.integer({ min: -60, max: 60 }) }),
  op(2, 'pause', { namespace: fc.constantFrom(...NAMESPACES, 'kube-system') }),
  op(3, 'resume', { pick }),
);

export type Operation = typeof operation extends fc.Arbitrary<infer T> ? T : never;

export const history = fc.array(operation, { maxLength: 150, size: 'max' });
