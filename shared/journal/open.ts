import type { Bus, Message } from '../bus/bus.js';
import { stringifyJson } from '../format/json.js';
import { FileJournal, fileReceipts } from './file.js';
import { type Receipt, type Receipts, receiptsFileOf } from './receipt.js';
import type { Journal, JournalRecord } from './record.js';

export interface JournalPlace {
  readonly file?: string | undefined;
  readonly topic?: string | undefined;
  readonly receiptsTopic?: string | undefined;
}

/** Touches neither a file nor Pub/Sub until something is stored. A topic with no `receiptsTopic` has no receipts. */
export function openJournal(
  { file, topic, receiptsTopic }: JournalPlace = {},
  bus: Bus,
): { journal: Journal | undefined; receipts: Receipts | undefined } {
  const toTopic: Journal | undefined = topic ? { append: (line) => bus.publish(topic, messageOf(line)) } : undefined;
  const journal = file ? new FileJournal(file) : toTopic;
  if (!receiptsTopic) return { journal, receipts: file ? fileReceipts(receiptsFileOf(file)) : undefined };
  return { journal, receipts: (lines) => bus.publish(receiptsTopic, ...lines.map(messageOf)) };
}

/** One message a line. A Cloud Storage subscription joins them with newlines, which makes JSON Lines again. */
function messageOf(line: JournalRecord | Receipt): Message {
  return { data: stringifyJson(line), attributes: { cluster: line.cluster, rule: line.rule } };
}
