import { clip, type Format, isShowable, MARKS, type NewsItem, restOf, subjectsOf, titleOf } from './news.js';

/** Slack refuses a message if one text object is longer. */
const MOST_CHARACTERS = 3000;

/** An incoming webhook. With up to four blocks for a new cause and one for a resolved one, it stays under Slack's 50. */
export const slack: Format = {
  contentType: 'application/json',
  mostBytes: 40_000,
  most: { causes: 8, concerns: 5 },
  gapMs: 1000,
  render(news) {
    const resolved = news.resolved.causes.map((item) =>
      section([`${MARKS.resolved} Resolved: ${titleOf(item)}`, subjectsOf(item)].join('\n').trim()),
    );
    const blocks = [
      { type: 'header', text: plain(clip(news.headline, 150), 150) },
      ...news.new.causes.flatMap(blocksOf),
      ...aside(restOf(news.new, 'new')),
      ...resolved,
      ...aside(restOf(news.resolved, 'resolved')),
      ...(news.new.count > 0 && isShowable(news.details) ? [...aside('To see it all:'), ...code(news.details)] : []),
    ];
    // `text` is what a phone's notification shows.
    return { text: escape(clip(news.headline, 500)), mrkdwn: false, unfurl_links: false, blocks };
  },
};

function blocksOf(item: NewsItem): object[] {
  return [
    section(`${MARKS[item.severity]} ${titleOf(item)}`),
    ...aside(subjectsOf(item)),
    ...(item.fix ? [section(clip(item.fix, 500))] : []),
    ...(isShowable(item.command) ? code(item.command) : []),
  ];
}

function section(text: string): object {
  return { type: 'section', text: plain(text) };
}

function aside(text: string | undefined): object[] {
  return text ? [{ type: 'context', elements: [plain(text)] }] : [];
}

/** `verbatim` keeps Slack from making links and mentions of its own. */
function code(command: string): object[] {
  const text = `\`\`\`${escape(command)}\`\`\``;
  return text.length > MOST_CHARACTERS ? [] : [{ type: 'section', text: { type: 'mrkdwn', verbatim: true, text } }];
}

/** Plain text has no formatting, links or mentions. */
function plain(text: string, most = MOST_CHARACTERS): object {
  const escaped = escape(text);
  // The cut must split neither an entity nor a surrogate pair.
  const fitted = escaped.length > most ? `${escaped.slice(0, most - 1).replace(/&\w*$|\p{Cs}$/u, '')}…` : escaped;
  return { type: 'plain_text', emoji: false, text: fitted };
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
