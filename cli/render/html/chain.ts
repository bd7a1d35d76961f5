import type { Cause } from '../../../shared/report/problem.js';
import { nameObjects } from '../../../shared/scan/wording.js';
import type { CauseGroup } from '../causes.js';
import { html, type Markup } from './markup.js';

type NumberOf = (cause: string) => number;

/** What waits for what, from left to right. It is a nested list, so a screen reader follows it too. */
export function renderChain({ objects, count, causes }: CauseGroup, numberOf: NumberOf): Markup {
  return html`<figure class="chain" aria-label="The chain of causes">
    <div class="node effect"><small>Waiting</small><b>${nameObjects(objects, count)}</b></div>
    ${renderBranches(causes, numberOf)}
  </figure>`;
}

function renderBranches(causes: readonly Cause[], numberOf: NumberOf): Markup {
  const ordered = causes.toSorted((a, b) => numberOf(a.cause) - numberOf(b.cause));
  const branches = ordered.map(({ cause, objects, count, causes: deeper = [] }) => {
    const number = numberOf(cause);
    return html`<li>
      <a class="node ${deeper.length ? '' : 'root'}" href="#cause-${number}">
        <small>Cause ${number}${deeper.length === 0 && ' · start here'}</small>
        <b>${cause}</b>
        <span>${nameObjects(objects, count)}</span>
      </a>
      ${deeper.length > 0 && renderBranches(deeper, numberOf)}
    </li>`;
  });
  return html`<ul>
    ${branches}
  </ul>`;
}
