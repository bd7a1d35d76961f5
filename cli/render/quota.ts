import { formatKind, type ObjectRef, qualifiedName } from '../../shared/cluster/names.js';
import { groupBy } from '../../shared/group-by.js';
import { excessOf, fullness, largestFirst, sumOfFigures } from '../../shared/quota/figures.js';
import type { Quota, QuotaHolder, QuotaReport, QuotaResource } from '../../shared/quota/report.js';
import { systemOf } from '../../shared/quota/systems/index.js';
import { countOfKind } from '../../shared/quota/wording.js';
import { bar } from './bar.js';
import { type Cell, table } from './table.js';
import { paint } from './terminal.js';

/** A resource lists this many owners in each state, and counts the rest. */
const MOST_OWNERS = 5;
const MOST_ADVICE = 3;

export interface QuotaView {
  /** The namespace that was asked about, which goes without saying. */
  readonly namespace?: string | undefined;
  /** List every owner. */
  readonly all?: boolean | undefined;
}

type Holders = readonly [QuotaHolder, ...QuotaHolder[]];

interface HolderRow {
  readonly holders: Holders;
  readonly amount: string;
  readonly text: string;
}

/** One block for each quota. */
export function renderQuotas({ quotas }: QuotaReport, view: QuotaView): string[][] {
  const showCluster = new Set(quotas.map(({ cluster }) => cluster)).size > 1;
  return quotas.map((quota) => {
    const about = [quota.label, showCluster && `in ${quota.cluster}`].filter(Boolean).join(', ');
    const title = paint(nameOf(quota.object, view.namespace), 'bold') + (about && paint(`  ${about}`, 'dim'));
    const gauges = table(
      quota.resources.map((resource) => gaugeOf(quota, resource)),
      '  ',
    );
    const rows = quota.resources.map((resource) =>
      rowsOf(resource, quota.object.namespace ?? view.namespace, view.all),
    );
    // The holders of all resources line up, and so are laid out together.
    const lines = table(rows.flat(), '    ');
    return [title, ...gauges.flatMap((gauge, at) => [gauge, ...lines.splice(0, rows[at]?.length)])];
  });
}

export function renderAdvice({ advice }: QuotaReport, { namespace }: QuotaView): string[] {
  const lines = advice
    .slice(0, MOST_ADVICE)
    .flatMap(({ quota, resource, amount, action, command }) => [
      paint(`  ${action} (${amount} of ${resource} in ${nameOf(quota, namespace)}):`),
      paint(`    ${command}`, 'cyan'),
    ]);
  return lines.length ? [paint('What would free the most', 'bold'), ...lines] : [];
}

function gaugeOf({ object }: Quota, resource: QuotaResource): Cell[] {
  const { name, flavor, hard = '?', reported = '?', actual, unknown } = resource;
  const [share, excess] = [fullness(resource), excessOf(resource)];
  const controller = systemOf(object)?.controller ?? 'its controller';
  const inUse = `${actual === '0' ? 'none' : `${excess?.startsWith('-') ? 'but' : 'only'} ${actual ?? ''}`} is in use`;
  let remark: Cell = '';
  if (unknown) remark = [`unknown: ${unknown}`, 'dim'];
  else if (excess) remark = [`${inUse}: ${controller} has fallen behind`, 'yellow'];
  else if (resource.reported === undefined)
    remark = [`${controller} has not counted it; it is ${actual ?? ''}`, 'yellow'];
  return [
    flavor ? `${name} (${flavor})` : name,
    share === undefined ? '' : bar(share),
    `${reported} of ${hard}`,
    remark,
  ];
}

function rowsOf(resource: QuotaResource, namespace: string | undefined, all = false): Cell[][] {
  const [named, rest]: [HolderRow[], HolderRow[]] = [[], []];
  const alike = groupBy(resource.holders, ({ state, reason, object }) => [state, reason, formatKind(object)].join());
  for (const same of alike.values()) {
    const [{ state }] = same;
    const byOwner = groupBy(same, ({ owner, object }) => nameOf(owner ?? object, undefined));
    const rows = largestFirst(
      Array.from(byOwner.values(), (holders) => rowOf(holders, describeGroup(holders, namespace))),
    );
    // Many stale holders are one matter, so none of them is singled out.
    const shown = all || rows.length <= MOST_OWNERS + 1 ? rows.length : state === 'stale' ? 0 : MOST_OWNERS;
    const [first, ...others] = rows.slice(shown).flatMap(({ holders }) => holders);
    for (const row of rows.slice(0, shown)) named.push(row);
    if (first) (shown ? rest : named).push(rowOf([first, ...others], describeRest([first, ...others], shown > 0)));
  }

  const rows = [...largestFirst(named), ...rest].map(({ amount, text, holders: [{ state, reason }] }): Cell[] => [
    amount,
    text,
    [state === 'in-use' ? '' : [state, reason].filter(Boolean).join(': '), 'yellow'],
  ]);
  const excess = excessOf(resource);
  return excess && !excess.startsWith('-') ? [...rows, [excess, ['nothing that exists', 'yellow']]] : rows;
}

function rowOf(holders: Holders, text: string): HolderRow {
  return { holders, text, amount: sumOfFigures(holders) };
}

function describeGroup(holders: Holders, namespace: string | undefined): string {
  const [{ object, owner }] = holders;
  if (!owner) return nameOf(object, namespace);
  const count = countOfKind(holders.length, object);
  return owner.gone
    ? `${count} of ${nameOf(owner, namespace)}, which is gone`
    : `${nameOf(owner, namespace)} (${count})`;
}

function describeRest(holders: Holders, isMore: boolean): string {
  const [{ object, owner }] = holders;
  const count = countOfKind(holders.length, object, isMore ? 'more' : undefined);
  const areOrphans = holders.every((other) => other.owner?.gone && other.owner.kind === owner?.kind);
  return owner && areOrphans ? `${count} whose ${owner.kind} is gone` : count;
}

function nameOf(object: ObjectRef, namespace: string | undefined): string {
  return `${object.kind} ${object.namespace === namespace ? object.name : qualifiedName(object)}`;
}
