import { formatRef, qualifiedName } from '../../../shared/cluster/names.js';
import type { Cause, Operator, Problem, ScanReport } from '../../../shared/report/problem.js';
import { aFew, formatAge, formatCount, nameObjects } from '../../../shared/scan/wording.js';
import { type CauseGroup, type Grouped, groupProblems } from '../causes.js';
import { renderChain } from './chain.js';
import { type Content, html, type Markup } from './markup.js';
import { renderBar } from './quotas.js';

/** The command to go on with, for all that has one cause. */
export type CommandOf = (group: CauseGroup) => string | undefined;

interface CardContext extends Grouped {
  readonly commandOf: CommandOf;
  readonly timeIn: (cluster: string) => number;
}

/** A card for each group of stuck Namespaces, then one for each cause, in the order in which to deal with them. */
export function renderCards(report: ScanReport, commandOf: CommandOf): Content {
  const grouped = groupProblems(report);
  const { causes, namespaces } = grouped;
  const times = new Map(report.scanned.planes.map(({ name, time = '' }) => [name, Date.parse(time)]));
  const context: CardContext = { ...grouped, commandOf, timeIn: (cluster) => times.get(cluster) ?? NaN };
  // A chain is drawn once, on the card of what waits at its end.
  const drawn = new Set([...namespaces, ...causes].flatMap(({ cluster, causes: below }) => keysIn(cluster, below)));
  const cards = causes.map((group, at) =>
    renderCard(group, context, at + 1, !drawn.has(keyOf(group.cluster, group.cause))),
  );
  return [
    section(
      'namespaces',
      'Stuck namespaces',
      'Each was deleted, and waits for what its arrows point to.',
      namespaces.map((group) => renderCard(group, context)),
    ),
    section('causes', 'Causes', 'In the order in which to deal with them.', cards),
    report.problems.length > 0 &&
      html`<p class="panel empty" id="no-match" hidden>No problem matches these filters.</p>`,
  ];
}

function keyOf(cluster: string, cause: string): string {
  return JSON.stringify([cluster, cause]);
}

function keysIn(cluster: string, causes: readonly Cause[] = []): string[] {
  return causes.flatMap((each) => [keyOf(cluster, each.cause), ...keysIn(cluster, each.causes)]);
}

function section(id: string, title: string, lead: string, cards: readonly Markup[]): Content {
  return (
    cards.length > 0 &&
    html`<section aria-labelledby="${id}" data-filtered>
      <h2 id="${id}">${title} <small>${lead}</small></h2>
      ${cards}
    </section>`
  );
}

/** Namespaces have no number, as they are effects and not causes. */
function renderCard(group: CauseGroup, context: CardContext, number?: number, drawsChain = true): Markup {
  const { cluster, severity, problems, objects, count } = group;
  const [first] = problems;
  const names = aFew(objects.map(({ name }) => name));
  const title = number ? group.cause : count > 1 ? `${formatCount(count)} namespaces: ${names}` : `Namespace ${names}`;
  const about = count > 1 && objects[0] ? `${qualifiedName(objects[0])}: ` : '';
  const why = about + (first && 'state' in first ? first.state : group.reason);
  const command = context.commandOf(group);
  const chain =
    drawsChain && group.causes.length > 0 && renderChain(group, (cause) => context.numberOf(cluster, cause));

  return html`<article
    class="panel card ${severity}"
    id="${number ? `cause-${number}` : `namespace-${first?.id ?? ''}`}"
    tabindex="-1"
    data-cluster="${cluster}"
    data-severity="${severity}"
    data-type="${first?.type}"
  >
    <div class="summary">
      <div class="heading">
        <h3>${number && html`<span class="number">${number}</span>`}<span>${title}</span></h3>
        <span class="tags">
          ${context.manyClusters && html`<span class="tag">${cluster}</span>`}
          ${first && html`<span class="tag">${first.type}</span>`}
          <span class="tag ${severity}">${severity}</span>
        </span>
      </div>
      ${chain}
      <dl>
        ${fact('Found', number && nameObjects(objects, count))} ${fact(number ? 'Why' : 'State', why)}
        ${fact('Figures', barsOf(first))} ${fact('Operator', first?.operator && renderOperator(first.operator))}
        ${fact('Blocks', aFew(group.blocks.map((name) => name.replace('/', ' '))))} ${fact('Risk', group.risk)}
        ${fact('Fix', [group.fix, command !== undefined && renderCommand(command)])}
      </dl>
    </div>
    ${problems.length > 0 && renderProblems(problems, context.timeIn(cluster))}
  </article>`;
}

function fact(label: string, content: Content): Content {
  return (
    !!content &&
    html`<dt>${label}</dt>
      <dd>${content}</dd>`
  );
}

const OPERATOR_TONES = { running: 'healthy', down: 'warning', gone: 'critical', unknown: 'unknown' };

function renderOperator({ state, evidence, left = [] }: Operator): Markup {
  const leftovers = left.length > 0 && ` It also left ${aFew(left.map(formatRef), left.length, 6)}.`;
  return html`<span class="tag ${OPERATOR_TONES[state]}">${state}</span> ${evidence}${leftovers}`;
}

function barsOf(problem: Problem | undefined): Content {
  return problem?.type === 'wrong-quota' && problem.resources.map(renderBar);
}

function renderCommand(command: string): Markup {
  return html`<div class="command"><code>${command}</code><button type="button" hidden>Copy</button></div>`;
}

function renderProblems(problems: readonly Problem[], now: number): Markup {
  const rows = problems.map(({ id, severity, object, since }) => {
    const ageMs = now - Date.parse(since);
    return html`<tr data-severity="${severity}">
      <td>${formatRef(object)}</td>
      <td>${severity}</td>
      <td>${ageMs >= 0 ? formatAge(ageMs) : ''}</td>
      <td><code>${id}</code></td>
    </tr>`;
  });
  return html`<details>
    <summary>${problems.length > 1 ? `All ${formatCount(problems.length)} problems` : 'Age and id'}</summary>
    <div class="rows" tabindex="0" role="group" aria-label="Problems">
      <table>
        <thead>
          <tr>
            <th>Object</th>
            <th>Severity</th>
            <th>For</th>
            <th>Id</th>
          </tr>
        </thead>
        <tbody>
          ${rows}
        </tbody>
      </table>
    </div>
  </details>`;
}
