import { clip, type Format, isShowable, MARKS, type NewsItem, restOf, subjectsOf, titleOf } from './news.js';

/** A space's incoming webhook. */
export const googleChat: Format = {
  contentType: 'application/json; charset=UTF-8',
  mostBytes: 32_000,
  most: { causes: 8, concerns: 5 },
  gapMs: 1000,
  render(news) {
    const paragraphs = [
      [`*${inert(clip(news.headline, 500))}*`],
      ...news.new.causes.map(linesOf),
      [restOf(news.new, 'new')],
      ...news.resolved.causes.map((item) => [
        `${MARKS.resolved} Resolved: ${inert(titleOf(item))}`,
        inert(subjectsOf(item)),
      ]),
      [restOf(news.resolved, 'resolved')],
      news.new.count > 0 && isShowable(news.details) ? ['To see it all:', code(news.details)] : [],
    ];
    const texts = paragraphs.map((lines) => lines.filter(Boolean).join('\n'));
    return { text: texts.filter(Boolean).join('\n\n') };
  },
};

function linesOf(item: NewsItem): string[] {
  return [
    `${MARKS[item.severity]} *${inert(titleOf(item))}*`,
    inert(subjectsOf(item)),
    inert(clip(item.fix ?? '', 500)),
    isShowable(item.command) ? code(item.command) : '',
  ];
}

const LOOKALIKES: Record<string, string> = { '<': '‹', '>': '›', '*': '∗', '~': '∼', '`': 'ˋ', _: 'ˍ', ':': '꞉' };

/** Chat has no escapes, so what would begin a mention, a link or a style is replaced by a character that looks like it. */
function inert(text: string): string {
  return text.replace(/[<>*~`]|(?<![a-z0-9])_|:(?=\/\/)/gi, lookalike);
}

/** Only a quoted word can hold a `<`, so replacing it makes a command miss its object and no worse. */
function code(command: string): string {
  return `\`\`\`\n${command.replace(/<([^>]*)(>?)/g, (tag) => tag.replace(/[<>]/g, lookalike))}\n\`\`\``;
}

function lookalike(character: string): string {
  return LOOKALIKES[character] ?? character;
}
