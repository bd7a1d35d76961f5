import { printable } from '../../../shared/wording.js';

/** HTML that is safe to put in a page as it is. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** A template whose values are escaped unless they are markup already, so text from a cluster stays text. */
export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  // Indentation would be most of a page with thousands of rows.
  return new Markup(parts.map((part, at) => part.replace(/\n\s+/g, '\n') + sourceOf(values[at])).join(''));
}

function sourceOf(content: Content): string {
  if (content === undefined || content === false) return '';
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return printable(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? '');
}
