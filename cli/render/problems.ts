import wrapAnsi from 'wrap-ansi';
import { formatRef, NAMESPACE, type ObjectRef, qualifiedName } from '../../shared/cluster/names.js';
import type { Cause } from '../../shared/report/problem.js';
import { type ProblemSeverity, SEVERITIES } from '../../shared/report/severity.js';
import { describeHeld } from '../../shared/rules/holds.js';
import { aFew, formatCount, nameObjects } from '../../shared/scan/wording.js';
import { plural, printable } from '../../shared/wording.js';
import type { CauseGroup, Grouped } from './causes.js';
import { type Cell, table } from './table.js';
import { paint, type Style } from './terminal.js';

/** Prose that is any wider is hard to read. */
const WIDEST = 110;
const LABEL_WIDTH = 10;

/** With the lines around it, the summary fits a screen of 24. */
const MOST_SUMMARIZED = 14;
const MOST_DETAILED = 50;

const STYLES: Record<ProblemSeverity, Style> = { critical: 'red', warning: 'yellow', info: 'dim' };

/** One line for each cause, most severe first. */
export function renderOverview({ causes, namespaces, manyClusters }: Grouped): string[] {
  const shown = causes
    .map((group, at) => ({ ...group, number: at + 1 }))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
    .slice(0, MOST_SUMMARIZED);
  const { isTTY, columns } = process.stdout;
  const room = isTTY ? Math.max(30, (columns || WIDEST) - (manyClusters ? 50 : 33)) : Infinity;
  const rows = shown.map(({ number, severity, cluster, count, cause, problems }): Cell[] => [
    String(number),
    [severity, STYLES[severity]],
    manyClusters ? cluster : '',
    formatCount(count),
    problems.some(({ curable }) => curable) ? ['yes', 'green'] : '-',
    cause.length > room ? `${cause.slice(0, room - 1)}…` : cause,
  ]);
  const headings = ['#', 'SEVERITY', manyClusters ? 'CLUSTER' : '', 'OBJECTS', 'CURE', 'CAUSE'];
  const stuck = namespaces.flatMap(({ objects }) => objects.map(({ name }) => name));
  return [
    ...table([headings.map((heading) => [heading, 'dim']), ...rows]),
    ...(causes.length > shown.length
      ? [paint(`and ${plural(causes.length - shown.length, 'more cause')}`, 'dim')]
      : []),
    ...(stuck.length > 0
      ? [paint(`Stuck Terminating: ${stuck.length > 1 ? 'Namespaces' : 'Namespace'} ${aFew(stuck)}.`)]
      : []),
  ];
}

/** One numbered block for each cause. */
export function renderCauses(grouped: Grouped): string[][] {
  const { causes, numberOf } = grouped;
  const indent = ' '.repeat(`${Math.min(causes.length, MOST_DETAILED)}. `.length);
  const row = (label: string, text: string, style?: Style): string[] => renderRow(indent, label, text, style);

  const blocks = causes.slice(0, MOST_DETAILED).map((group, at) => {
    const waits = group.causes.map(({ cause }) => numberOf(group.cluster, cause)).sort((a, b) => a - b);
    const first = waits.length
      ? `First deal with ${waits.length > 1 ? 'causes' : 'cause'} ${aFew(waits.map(String))}. `
      : '';
    const { evidence = '', left = [] } = group.problems[0]?.operator ?? {};
    return [
      paint(`${at + 1}.`.padEnd(indent.length) + group.cause, 'bold') + tagOf(group, grouped),
      ...row('found', describeFound(group)),
      ...row('why', aboutFirst(group) + group.reason),
      ...row('operator', evidence),
      ...row('it left', nameObjects(left)),
      ...row(
        'frees',
        describeHeld(group.problems.flatMap((each) => ('holds' in each && group.count > 1 && each.holds) || [])),
      ),
      ...row('blocks', describeBlocked(group.blocks), 'red'),
      ...row('risk', group.risk, 'yellow'),
      ...row('fix', first + group.fix, 'cyan'),
      // A command is never wrapped, so that it can be copied.
      ...(group.command ? [`${indent}${' '.repeat(LABEL_WIDTH)}${paint(`$ ${group.command}`)}`] : []),
    ];
  });
  const more = causes.length - blocks.length;
  return more > 0 ? [...blocks, [paint(`and ${plural(more, 'more cause')}; -o json has them all`, 'dim')]] : blocks;
}

/** A label, and its text wrapped beside it. Nothing for no text. */
export function renderRow(indent: string, label: string, text: string, style?: Style): string[] {
  return (text ? fit(text, indent.length + LABEL_WIDTH) : []).map(
    (line, index) => indent + paint((index ? '' : label).padEnd(LABEL_WIDTH), 'dim') + paint(line, style),
  );
}

/** Each stuck Namespace with the chain of its causes, and once, the warning against the usual advice. */
export function renderNamespaces(grouped: Grouped): string[][] {
  const { namespaces, numberOf } = grouped;
  const chains = namespaces.slice(0, MOST_DETAILED).map((group) => {
    const { objects, count, cluster, problems } = group;
    const [state = ''] = problems.flatMap((problem) => ('state' in problem ? problem.state : []));
    const names = aFew(objects.map(({ name }) => name));
    const title = count > 1 ? `${formatCount(count)} Namespaces are stuck: ${names}` : `Namespace ${names} is stuck`;
    return [
      paint(title, 'bold') + tagOf(group, grouped),
      ...fit(aboutFirst(group) + state, 3).map((line) => `   ${paint(line)}`),
      ...renderChain(group.causes, (cause) => numberOf(cluster, cause), '   '),
    ];
  });
  const advice = namespaces.slice(0, 1).map(({ fix, risk }) => fit(`${fix} ${risk}`, 0));
  return [...chains, ...advice.map((lines) => lines.map((line) => paint(line, 'yellow')))];
}

/** Any other terminating object, with the chain of its causes. */
export function renderHeld(object: ObjectRef, { causes, numberOf }: Grouped): string[] {
  const own = causes.filter(({ objects }) => objects.some(({ uid }) => uid === object.uid));
  const chains = own.filter((group) => !own.some((other) => other.causes.some(({ cause }) => cause === group.cause)));
  const numbered = (cause: string): number => numberOf(own[0]?.cluster ?? '', cause);
  return [paint(`${formatRef(object)} is held`, 'bold'), ...renderChain(chains, numbered, '   ')];
}

/** Each cause with the number of its block, and below it what that waits for. */
function renderChain(causes: readonly Cause[], numberOf: (cause: string) => number, stem: string): string[] {
  const ordered = causes.toSorted((a, b) => numberOf(a.cause) - numberOf(b.cause)).slice(0, MOST_DETAILED);
  return ordered.flatMap(({ cause, objects, count, causes: deeper = [] }, at) => {
    const isLast = at === ordered.length - 1;
    const inner = stem + (isLast ? '   ' : '│  ');
    const number = `${numberOf(cause)}. `;
    return [
      paint(stem + (isLast ? '└─ ' : '├─ '), 'dim') + paint(number + cause),
      paint(inner + (deeper.length ? '│' : '').padEnd(number.length) + nameObjects(objects, count), 'dim'),
      ...renderChain(deeper, numberOf, inner),
    ];
  });
}

function tagOf({ problems, cluster }: CauseGroup, { manyClusters }: Grouped): string {
  const tag = [problems[0]?.type, manyClusters && `in ${cluster}`].filter(Boolean).join(' ');
  return tag && paint(`  [${tag}]`, 'dim');
}

/** A group's words are about one of its objects, so they say which. */
function aboutFirst({ count, objects: [first] }: CauseGroup): string {
  return count > 1 && first ? `${qualifiedName(first)}: ` : '';
}

function describeFound({ objects, count, problems }: CauseGroup): string {
  const names = nameObjects(objects, count);
  if (problems.length > count) return `${formatCount(problems.length)} times, in ${names}`;
  return count > 1 ? `${formatCount(count)} objects: ${names}` : names;
}

/** Namespaces by name, as those are what people come for, and of the rest a few. */
function describeBlocked(blocks: readonly string[]): string {
  const prefix = `${NAMESPACE.kind}/`;
  const namespaces = blocks.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
  const others = blocks.filter((name) => !name.startsWith(prefix)).map((name) => name.replace('/', ' '));
  return [
    namespaces.length > 0 && `${NAMESPACE.kind}${namespaces.length > 1 ? 's' : ''} ${aFew(namespaces)}`,
    others.length > 2 ? `${formatCount(others.length)} objects` : aFew(others),
  ]
    .filter(Boolean)
    .join(', and ');
}

/** Lines stay whole in a pipe, for grep. */
function fit(text: string, margin: number): string[] {
  const { isTTY, columns } = process.stdout;
  return isTTY
    ? wrapAnsi(printable(text), Math.max(40, Math.min(columns || WIDEST, WIDEST) - margin)).split('\n')
    : [text];
}
