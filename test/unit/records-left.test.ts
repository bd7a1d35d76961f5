import { expect, it } from 'vitest';
import { RecordsLeft } from '../../shared/reconcile/release-first/records-left.js';

it('a turn that reads its records twice, as a sliced one does, passes over only those that earlier turns left', () => {
  const [earlier, own] = ['earlier', 'own'].map((id): any => ({ id, holder: { metadata: { uid: 'h' } }, owners: [] }));
  const left = new RecordsLeft();
  left.add({ outcome: 'kept', record: earlier } as any);
  const selector = left.takenFrom({ searches: [{}], covers: () => true, isPart: false });
  left.add({ outcome: 'kept', record: own } as any);
  expect([earlier, own].filter((record) => selector.covers(record))).toEqual([own]);
});
