import { messageOf } from '../../errors.js';
import type { Receipts } from '../../journal/receipt.js';
import type { Sink } from '../sink.js';

/** Stores what became of each write in the journal. */
export function receiptsSink(store: Receipts | undefined): Sink {
  return {
    async wrote({ receipts }) {
      if (receipts.length === 0) return;
      await store?.(receipts).catch((error: unknown) => {
        throw new Error(`receipts were lost, so history will not know what became of some writes: ${messageOf(error)}`);
      });
    },
  };
}
