import { createHash } from 'node:crypto';
import type { Quota } from '../../../shared/quota/report.js';
import { hasVerdict } from '../../../shared/report/coverage.js';
import { PROBLEM_TYPES, type ScanReport } from '../../../shared/report/problem.js';
import { countBySeverity, SEVERITIES } from '../../../shared/report/severity.js';
import { formatCount } from '../../../shared/scan/wording.js';
import { PRODUCT, VERSION } from '../../../shared/version.js';
import { plural } from '../../../shared/wording.js';
import { type ClusterStanding, standingsOf } from '../fleet.js';
import { type CommandOf, renderCards } from './cards.js';
import { renderFleet, renderGaps } from './clusters.js';
import { html, Markup } from './markup.js';
import { renderQuotas } from './quotas.js';
import { SCRIPT } from './script.js';
import { STYLE } from './style.js';

export interface PageContent {
  readonly report: ScanReport;
  readonly quotas: readonly Quota[];
  /** The one namespace that was scanned, if it was only one. */
  readonly namespace?: string | undefined;
  readonly commandOf: CommandOf;
}

/** The scan as one file. It reads whole without its script, and its policy lets the browser fetch nothing. */
export function renderPage({ report, quotas, namespace, commandOf }: PageContent): string {
  const standings = standingsOf(report);
  const title = headlineOf(report, standings);
  const policy = `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; base-uri 'none'`;
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="${policy}" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · ${PRODUCT}</title>
        ${new Markup(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <header>
          <p class="eyebrow">${PRODUCT} scan</p>
          <h1>${title}</h1>
          <p class="muted">${describeScan(report, namespace)}</p>
          ${renderTotals(report)}
        </header>
        <main>
          ${renderFleet(standings)} ${renderFilters(report, standings)} ${renderCards(report, commandOf)}
          ${renderQuotas(quotas, standings.length > 1)} ${renderGaps(report.errors)}
        </main>
        <footer class="muted">Made by ${PRODUCT} ${VERSION}. A scan only reads: nothing was changed.</footer>
        ${new Markup(`<script>${SCRIPT}</script>`)}
      </body>
    </html>`;
  return `${page.source}\n`;
}

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

function headlineOf(report: ScanReport, standings: readonly ClusterStanding[]): string {
  const { problems, ok } = report;
  if (!hasVerdict(report)) return 'Nothing could be scanned';
  const where = standings.length > 1 ? plural(standings.length, 'cluster') : (standings[0]?.name ?? '');
  if (problems.length === 0)
    return ok ? `Nothing is stuck in ${where}` : `No problems in what could be read of ${where}`;
  const affected = standings.filter(({ problems: count }) => count > 0).length;
  const share = affected < standings.length ? `${affected} of ` : '';
  return `${formatCount(problems.length)} ${problems.length > 1 ? 'problems' : 'problem'} in ${share}${where}`;
}

function describeScan({ scanned, younger, ignored, ok }: ScanReport, namespace: string | undefined): string {
  const [time] = scanned.planes.flatMap((plane) => plane.time ?? []).sort();
  return [
    time && `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`,
    namespace !== undefined && `namespace ${namespace} only`,
    `${formatCount(scanned.objects)} objects read`,
    younger.length > 0 && `${formatCount(younger.length)} too recent to count`,
    ignored.length > 0 && `${formatCount(ignored.length)} ignored`,
    !ok && 'not everything could be read',
  ]
    .filter(Boolean)
    .join(' · ');
}

const MEANINGS = { critical: 'blocks something else', warning: 'blocks nothing else', info: 'worth knowing' };

function renderTotals({ problems }: ScanReport): Markup | false {
  const counts = countBySeverity(problems);
  const totals = SEVERITIES.map(
    (severity) =>
      html`<li class="${counts[severity] ? severity : 'none'}">
        <b>${formatCount(counts[severity])}</b><span>${severity}<small>${MEANINGS[severity]}</small></span>
      </li>`,
  );
  return (
    problems.length > 0 &&
    html`<ul class="totals">
      ${totals}
    </ul>`
  );
}

/** Hidden until the script runs, as it does nothing without. */
function renderFilters({ problems }: ScanReport, standings: readonly ClusterStanding[]): Markup | false {
  const choice = (name: string, all: string, values: readonly string[]): Markup | false =>
    values.length > 1 &&
    html`<select name="${name}" aria-label="${name}">
      <option value="">${all}</option>
      ${values.map((value) => html`<option value="${value}">${value}</option>`)}
    </select>`;
  const types = PROBLEM_TYPES.filter((type) => problems.some((problem) => problem.type === type));
  const severities = SEVERITIES.filter((severity) => problems.some((problem) => problem.severity === severity));
  const clusters = standings.map(({ name }) => name);
  return (
    problems.length > 0 &&
    html`<form class="filters" role="search" hidden>
      <input type="search" name="text" aria-label="Search" placeholder="Search names and causes ( / )" />
      ${choice('cluster', 'All clusters', clusters)} ${choice('severity', 'All severities', severities)}
      ${choice('type', 'All types', types)}
      <button type="reset">Clear</button>
      <output class="muted" aria-live="polite"></output>
    </form>`
  );
}
