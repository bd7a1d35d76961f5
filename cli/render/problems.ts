import { NAMESPACE, qualifiedName } from '../../shared/cluster/names.js';
import type { Cause } from '../../shared/report/problem.js';
import { aFew, formatCount, nameObjects, wrap } from '../../shared/scan/wording.js';
import { printable } from '../../shared/wording.js';
import type { CauseGroup, Grouped } from './causes.js';
import { paint, type Style } from './terminal.js';

/** Prose that is any wider is hard to read. */
const WIDEST = 110;
const LABEL_WIDTH = 8;

/** One numbered block for each cause. `forCluster` points a kubectl command at the cluster that was scanned. */
export function renderCauses(grouped: Grouped, forCluster: (command: string) => string): string[][] {
  const { causes, numberOf } = grouped;
  const indent = ' '.repeat(`${causes.length}. `.length);
  const row = (label: string, text: string, style?: Style): string[] =>
    (text ? fit(text, indent.length + LABEL_WIDTH) : []).map(
      (line, index) => indent + paint((index ? '' : label).padEnd(LABEL_WIDTH), 'dim') + paint(line, style),
    );

  return causes.map((group, at) => {
    const waits = group.causes.map(({ cause }) => numberOf(group.cluster, cause)).sort((a, b) => a - b);
    return [
      paint(`${at + 1}.`.padEnd(indent.length) + group.cause, 'bold') + tagOf(group, grouped),
      ...row('found', describeFound(group)),
      ...row('why', aboutFirst(group) + group.reason),
      ...row('blocks', describeBlocked(group.blocks), 'red'),
      ...row('risk', group.risk, 'yellow'),
      ...row(
        'fix',
        `${waits.length ? `First deal with ${waits.length > 1 ? 'causes' : 'cause'} ${aFew(waits.map(String))}. ` : ''}${group.fix}`,
        'cyan',
      ),
      // A command is never wrapped, so that it can be copied.
      ...(group.command ? [`${indent}${' '.repeat(LABEL_WIDTH)}${paint(`$ ${forCluster(group.command)}`)}`] : []),
    ];
  });
}

/** Each stuck Namespace with the chain of its causes, and once, the warning against the usual advice. */
export function renderNamespaces(grouped: Grouped): string[][] {
  const { namespaces, numberOf } = grouped;
  const chains = namespaces.map((group) => {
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

/** Each cause with the number of its block, and below it what that waits for. */
function renderChain(causes: readonly Cause[], numberOf: (cause: string) => number, stem: string): string[] {
  const ordered = causes.toSorted((a, b) => numberOf(a.cause) - numberOf(b.cause));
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
  return isTTY ? wrap(printable(text), Math.max(40, Math.min(columns || WIDEST, WIDEST) - margin)) : [text];
}
