import { gunzipSync, gzipSync } from 'node:zlib';
import * as z from 'zod';
import { isAtLeast, type ProblemSeverity, SEVERITIES } from '../../severity.js';
import type { Concern } from './news.js';

/** How things stand in one control plane, according to one scan or to one rule's sweep. */
export interface Situation {
  readonly concerns: readonly Concern[];
  /** Whether an id that is no concern just now may still be one, as a record that has become `unknown` may. */
  readonly isUnsettled: (id: string) => boolean;
  /** Ids that nobody wants to hear of again. */
  readonly ignored: ReadonlySet<string>;
  /** Names what was looked at, such as each kind. */
  readonly read: readonly string[];
  /** Whether something of that name may exist, and was not looked at. */
  readonly isUnread: (name: string) => boolean;
}

interface ToldConcern extends Concern {
  /** What had been read when it was last seen. */
  readonly read: readonly string[];
}

/** What one target knows of one topic. */
export interface Told {
  readonly messages: number;
  readonly concerns: readonly ToldConcern[];
}

export interface Difference {
  /** Not told before, or graver now. */
  readonly fresh: readonly Concern[];
  readonly resolved: readonly Concern[];
  /** What the target knows once it has been told of both. */
  readonly next: Told;
}

/**
 * A concern is resolved only if it is missing although all that was read when it was last seen has been read again.
 * That needs no knowledge of which kinds a verdict rests on.
 */
export function compare(told: Told, situation: Situation, least: ProblemSeverity): Difference {
  const { isUnsettled, ignored, read, isUnread } = situation;
  const earlier = new Map(told.concerns.map((concern) => [concern.id, concern]));
  const next = new Map<string, ToldConcern>();
  const [fresh, resolved]: [Concern[], Concern[]] = [[], []];

  for (const concern of situation.concerns) {
    const { id, cause, subject, hides } = concern;
    const before = next.get(id) ?? earlier.get(id);
    const isNews = before ? !isAtLeast(before.severity, concern.severity) : isAtLeast(concern.severity, least);
    if (isNews) fresh.push(concern);
    const severity = isNews ? concern.severity : before?.severity;
    if (severity) next.set(id, { id, severity, cause, subject, read: hides ? [...read, hides] : read });
  }
  for (const concern of earlier.values()) {
    if (next.has(concern.id) || ignored.has(concern.id)) continue;
    if (isUnsettled(concern.id) || concern.read.some(isUnread)) next.set(concern.id, concern);
    else resolved.push(concern);
  }
  const messages = told.messages + Number(fresh.length + resolved.length > 0);
  // In a fixed order, so that the same state is the same bytes and needs no write.
  return { fresh, resolved, next: { messages, concerns: [...next.values()].sort((a, b) => (a.id < b.id ? -1 : 1)) } };
}

// Stored as gzipped JSON, which later releases must read as it is.
const stored = z.object({
  version: z.literal(1),
  messages: z.int(),
  /** The distinct lists of what had been read. */
  read: z.array(z.array(z.string())),
  concerns: z.array(z.tuple([z.string(), z.enum(SEVERITIES), z.string(), z.string(), z.int()])),
});

/** The rest are kept without their objects' names, so that a ConfigMap has room for some 80,000. */
const MOST_NAMED = 5000;
const MOST_BYTES = 64 * 2 ** 20;

export function encodeTold({ messages, concerns }: Told): Buffer {
  const lists = [...new Set(concerns.map(({ read }) => read))];
  const value: z.input<typeof stored> = {
    version: 1,
    messages,
    read: lists.map((list) => [...list]),
    concerns: concerns.map(({ id, severity, cause, subject, read }, index) => [
      id,
      severity,
      cause,
      index < MOST_NAMED ? subject : '',
      lists.indexOf(read),
    ]),
  };
  return gzipSync(JSON.stringify(value));
}

/** Bytes that are missing or damaged mean that nothing was told. At worst, that repeats a message. */
export function decodeTold(bytes: Buffer): Told {
  try {
    const { messages, read, concerns } = stored.parse(
      JSON.parse(gunzipSync(bytes, { maxOutputLength: MOST_BYTES }).toString()),
    );
    return {
      messages,
      concerns: concerns.map(([id, severity, cause, subject, list]) => ({
        id,
        severity,
        cause,
        subject,
        read: read[list] ?? [],
      })),
    };
  } catch {
    return { messages: 0, concerns: [] };
  }
}
