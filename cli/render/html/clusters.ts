import { groupBy } from '../../../shared/group-by.js';
import type { ScanError } from '../../../shared/report/problem.js';
import { SEVERITIES } from '../../../shared/report/severity.js';
import { aFew, formatCount } from '../../../shared/scan/wording.js';
import type { ClusterStanding } from '../fleet.js';
import { html, type Markup } from './markup.js';

/** A tile for each cluster, where there are several. With the script, a tile filters the page. */
export function renderFleet(standings: readonly ClusterStanding[]): Markup | false {
  return (
    standings.length > 1 &&
    html`<section aria-labelledby="fleet">
      <h2 id="fleet">Clusters</h2>
      <div class="fleet">${standings.map(renderTile)}</div>
    </section>`
  );
}

function renderTile({ name, scan, counts, objects, problems }: ClusterStanding): Markup {
  const found = SEVERITIES.filter((severity) => counts[severity] > 0);
  const tone = scan === 'failed' ? 'unknown' : (found[0] ?? (scan === 'complete' ? 'healthy' : 'unknown'));
  const figures = found.map(
    (severity) => html`<span class="tag ${severity}">${formatCount(counts[severity])} ${severity}</span>`,
  );
  const verdict = scan === 'failed' ? 'could not be scanned' : 'no problems';
  return html`<button type="button" class="tile ${tone}" value="${name}" aria-pressed="false" disabled>
    <b>${name}</b>
    <span class="tags">${problems ? figures : html`<span class="tag ${tone}">${verdict}</span>`}</span>
    <small
      >${scan === 'failed' ? 'The reason is at the end' : `${formatCount(objects)} objects`}${scan === 'incomplete' && ', not all read'}</small
    >
  </button>`;
}

/** What the scan couldn't read, where it would otherwise pass for healthy. */
export function renderGaps(all: readonly ScanError[]): Markup | false {
  const gaps = [...groupBy(all, ({ cluster }) => cluster)].flatMap(([name, errors]) => {
    const refused = errors.flatMap(({ forbidden, unread }) => (forbidden && unread) || []);
    const messages = [
      ...errors.flatMap(({ forbidden, unread, message }) => (forbidden && unread ? [] : message)),
      ...(refused.length ? [`this identity may not read ${aFew(refused, refused.length, 20)}`] : []),
    ];
    return messages.map((message) => html`<li data-cluster="${name}"><b>${name}</b> ${message}</li>`);
  });
  return (
    gaps.length > 0 &&
    html`<section aria-labelledby="gaps" data-filtered>
      <h2 id="gaps">What could not be read</h2>
      <ul class="panel gaps">
        ${gaps}
      </ul>
    </section>`
  );
}
