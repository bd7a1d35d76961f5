import type * as z from 'zod';
import { firstProblem } from '../config/issues.js';
import { isObject, measureJson, tryParseJson } from '../format/json.js';
import { decodeText } from '../format/text.js';
import { LIMITS } from '../limits.js';
import { auditEvent, fromAuditEvent } from './audit.js';
import { withoutCloudEvent } from './envelope.js';
import { fromLogEntry, logEntry } from './gke.js';
import { type OwnMessage, ownMessage } from './messages.js';
import type { ClusterEvent } from './event.js';
import { fromWatchEvent, watchEvent } from './watch.js';

/** What a message says. With no event, no message of our own and no problem, it was understood and is of no interest. */
export interface Decoded {
  readonly events: readonly ClusterEvent[];
  readonly own?: OwnMessage;
  /** Why some or all of it can't be read. These name fields and never quote them. */
  readonly problems: readonly string[];
  /** A batch of which at least one event can be read, whether or not that one is of interest. */
  readonly partly?: true;
}

/** Never throws, whatever the bytes are. */
export function decodeBytes(data: Buffer): Decoded {
  if (data.length > LIMITS.messageBytes) return unreadable(`larger than the limit of ${LIMITS.messageBytes} bytes`);
  const text = decodeText(data);
  const { depth, values } = measureJson(text);
  if (depth > LIMITS.messageDepth) return unreadable(`nested deeper than the limit of ${LIMITS.messageDepth} levels`);
  if (values > LIMITS.messageValues) return unreadable(`more than the limit of ${LIMITS.messageValues} values`);
  const value = tryParseJson(text);
  return value === undefined ? unreadable(text.trim() ? 'not JSON' : 'empty') : decodeValue(value);
}

export function decodeValue(wrapped: unknown): Decoded {
  const value = withoutCloudEvent(wrapped);
  if (!isObject(value)) return unreadable('not a JSON object');
  if ('protoPayload' in value) return read('log entry', logEntry, value, fromLogEntry);
  if (value.kind === 'EventList') return readBatch(value.items ?? []);
  if ('stage' in value || 'auditID' in value) return read('audit event', auditEvent, value, fromAuditEvent);
  if ('type' in value && 'object' in value) return read('watch event', watchEvent, value, fromWatchEvent);
  if ('type' in value && 'version' in value) {
    const parsed = ownMessage.safeParse(value, { reportInput: true });
    return parsed.success
      ? { events: [], problems: [], own: parsed.data }
      : malformed('kube-reclaim message', parsed.error);
  }
  return unreadable('neither a log entry, an audit event, a watch event nor a kube-reclaim message');
}

/** One bad event doesn't cost the others. */
function readBatch(items: unknown): Decoded {
  if (!Array.isArray(items)) return unreadable('an EventList whose items are not a list');
  if (items.length > LIMITS.eventsPerBatch)
    return unreadable(`more than the limit of ${LIMITS.eventsPerBatch} events in one batch`);
  const all = items.map((item, index) => read(`audit event at items[${index}]`, auditEvent, item, fromAuditEvent));
  const problems = all.flatMap(({ problems }) => problems);
  const partly = problems.length > 0 && problems.length < all.length;
  return { events: all.flatMap(({ events }) => events), problems, ...(partly && { partly }) };
}

function read<T>(
  form: string,
  schema: z.ZodType<T>,
  value: unknown,
  toEvent: (parsed: T) => ClusterEvent | undefined,
): Decoded {
  const parsed = schema.safeParse(value, { reportInput: true });
  return parsed.success ? { events: [toEvent(parsed.data) ?? []].flat(), problems: [] } : malformed(form, parsed.error);
}

function malformed(form: string, { issues }: z.ZodError): Decoded {
  return unreadable(`a malformed ${form}: ${firstProblem(issues)}`);
}

function unreadable(problem: string): Decoded {
  return { events: [], problems: [problem] };
}
