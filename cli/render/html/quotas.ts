import { qualifiedName } from '../../../shared/cluster/names.js';
import { groupBy } from '../../../shared/group-by.js';
import { fullness } from '../../../shared/quota/figures.js';
import type { Quota, QuotaResource } from '../../../shared/quota/report.js';
import { formatCount } from '../../../shared/scan/wording.js';
import { html, type Markup } from './markup.js';

const MOST_PER_CLUSTER = 6;
const MOST_BARS = 5;

type QuotaFigures = Pick<QuotaResource, 'name' | 'flavor'> &
  Partial<Record<'hard' | 'reported' | 'actual', string | undefined>>;

/** Each cluster's fullest quotas. */
export function renderQuotas(quotas: readonly Quota[], manyClusters: boolean): Markup | false {
  const ranked = quotas
    .map((quota) => ({ ...quota, resources: quota.resources.toSorted((a, b) => shareOf(b) - shareOf(a)) }))
    .filter(({ resources }) => resources.length > 0)
    .sort((a, b) => shareOf(b.resources[0]) - shareOf(a.resources[0]));
  const shown = new Set(
    [...groupBy(ranked, ({ cluster }) => cluster).values()].flatMap((all) => all.slice(0, MOST_PER_CLUSTER)),
  );
  const panels = [...ranked]
    .filter((quota) => shown.has(quota))
    .map(
      ({ cluster, object, label, resources }) =>
        html`<article class="panel quota" data-cluster="${cluster}">
          <div class="heading">
            <h3>${label ?? qualifiedName(object)}</h3>
            <span class="tags"
              >${manyClusters && html`<span class="tag">${cluster}</span>`}<span class="tag">${object.kind}</span></span
            >
          </div>
          ${resources.slice(0, MOST_BARS).map(renderBar)}
        </article>`,
    );
  const lead =
    shown.size < ranked.length ? `The fullest ${shown.size} of ${formatCount(ranked.length)}.` : 'The fullest first.';
  return (
    panels.length > 0 &&
    html`<section aria-labelledby="quotas" data-filtered>
      <h2 id="quotas">Quotas <small>${lead}</small></h2>
      <div class="quotas">${panels}</div>
    </section>`
  );
}

/** What the quota says is used. The part of that which nothing really uses is striped. */
export function renderBar(figures: QuotaFigures): Markup {
  const { name, flavor, hard = '?', reported = '?', actual } = figures;
  const said = shareOf(figures);
  const real = actual === undefined ? said : shareOf({ ...figures, reported: actual });
  const tone = said >= 1 ? 'critical' : said >= 0.8 ? 'warning' : 'info';
  const width = (share: number): string => `${(100 * Math.min(1, share)).toFixed(1)}%`;
  return html`<div class="meter ${tone}">
    <span>${name}${flavor && ` (${flavor})`}</span>
    <span><b>${reported}</b> of ${hard}${real !== said && html`, really <b>${actual}</b>`}</span>
    <svg aria-hidden="true">
      <rect class="reported" height="100%" width="${width(said)}"></rect>
      <rect height="100%" width="${width(Math.min(said, real))}"></rect>
    </svg>
  </div>`;
}

function shareOf(figures: QuotaFigures | undefined): number {
  return (figures && fullness(figures)) ?? 0;
}
