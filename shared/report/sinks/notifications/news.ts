import { plural, printable } from '../../../wording.js';
import type { ProblemSeverity } from '../../severity.js';

/** One problem, or one finding that needs a person. */
export interface Concern {
  readonly id: string;
  readonly severity: ProblemSeverity;
  /** The same words for all that have one cause. */
  readonly cause: string;
  /** Names the object, as `Kind namespace/name`. */
  readonly subject: string;
  /** A kind that it says can't be read. Only a read of that kind can resolve it. */
  readonly hides?: string | undefined;
}

export interface NextStep {
  readonly fix: string;
  readonly command?: string | undefined;
}

/** The concerns of one cause. In a message, `concerns` has only the first few of `count`. */
export interface NewsItem extends Partial<NextStep> {
  readonly severity: ProblemSeverity;
  readonly cause: string;
  readonly count: number;
  readonly concerns: readonly Pick<Concern, 'id' | 'subject'>[];
}

export interface NewsSection {
  /** Of concerns, those of causes that a message has no room for included. */
  readonly count: number;
  readonly causes: readonly NewsItem[];
}

/** What one message says, in any format. */
export interface News {
  /** Stays the same if the message has to be sent again. */
  readonly id: string;
  readonly cluster: string;
  /** `scan`, `rules/NAME` or `test`. */
  readonly topic: string;
  readonly time: string;
  readonly headline: string;
  readonly new: NewsSection;
  readonly resolved: NewsSection;
  /** The command that shows everything. */
  readonly details?: string | undefined;
}

/** What one kind of target takes. */
export interface Format {
  readonly contentType: string;
  readonly mostBytes: number;
  /** How many causes, and how many objects of each, a message lists at most. */
  readonly most: { readonly causes: number; readonly concerns: number };
  /** The least time between two messages. */
  readonly gapMs: number;
  render(news: News): object;
}

/** The body of the message: as much of the news as the format has room for, and the rest as counts. */
export function serialize(format: Format, news: News): string {
  let { causes, concerns } = format.most;
  for (;;) {
    const cut = ({ count, causes: items }: NewsSection): NewsSection => ({
      count,
      causes: items.slice(0, causes).map((item) => ({ ...item, concerns: item.concerns.slice(0, concerns) })),
    });
    const body = JSON.stringify(format.render({ ...news, new: cut(news.new), resolved: cut(news.resolved) }));
    if (Buffer.byteLength(body) <= format.mostBytes || causes === 0) return body;
    if (concerns > 3) concerns >>= 1;
    else causes >>= 1;
  }
}

// The wording that the chats share.

export const MARKS: Record<ProblemSeverity | 'resolved', string> = {
  critical: '🔴',
  warning: '🟠',
  info: '🔵',
  resolved: '✅',
};

export function titleOf({ cause, count }: NewsItem): string {
  return `${clip(cause, 250)}${count > 1 ? ` (${count})` : ''}`;
}

export function subjectsOf({ count, concerns }: NewsItem): string {
  const named = concerns.flatMap(({ subject }) => (subject ? clip(subject, 100) : []));
  return named.length && named.length < count
    ? `${named.join(', ')} and ${count - named.length} more`
    : named.join(', ');
}

/** Says what the message has no room for, if anything. */
export function restOf({ count, causes }: NewsSection, state: 'new' | 'resolved'): string | undefined {
  const rest = causes.reduce((left, item) => left - item.count, count);
  return rest > 0 ? `… and ${plural(rest, 'more is', 'more are')} ${state}, with other causes.` : undefined;
}

/** One line of at most this many characters. */
export function clip(text: string, most: number): string {
  const characters = Array.from(printable(text));
  return characters.length > most ? `${characters.slice(0, most - 1).join('')}…` : characters.join('');
}

/** A command is shown whole or not at all. A backtick would end its code block, and chats have no escape for one. */
export function isShowable(command: string | undefined): command is string {
  return command !== undefined && command.length <= 2500 && !command.includes('`') && printable(command) === command;
}
