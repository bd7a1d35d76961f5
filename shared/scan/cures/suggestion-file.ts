import wrapAnsi from 'wrap-ansi';
import { Document, isScalar, visit } from 'yaml';
import type { ClusterConfig } from '../../config/clusters.js';
import { LIMITS } from '../../limits.js';
import { plural, printable } from '../../wording.js';
import type { Curable } from '../problems.js';
import { nameObjects } from '../wording.js';
import { ruleNameFor, type Suggestion, suggestRules } from './suggest.js';

/** By this line a later scan knows the file for one that it may replace. */
export const SUGGESTION_HEADER = '# Rules suggested by reclaim scan.';

const PREFACE = `${SUGGESTION_HEADER}
#
# As it stands, this file can change nothing. Read each rule's risk, and arm the rule by deleting
# its mode line. Then run: reclaim sweep --config THIS_FILE --apply
# Each rule is pinned to the cluster that was scanned, and to the objects that were found there.
# A later scan may replace this file, unless you delete its first line.
`;

/** So many UIDs and findings' ids fit in a config. */
const MOST_PROBLEMS = 3000;

/** Rules run side by side, so one that a webhook would refuse waits this long for the webhook's own rule. */
const AFTER_WEBHOOKS = '5s';

export interface SuggestionFile {
  readonly text: string;
  readonly rules: number;
  /** Problems whose rules would have made the file larger than a config may be. */
  readonly leftOut: number;
}

/**
 * A config in which each rule has its risk above it, and its own line that keeps it a dry run. It has a cluster only if
 * the scan's config did.
 */
export function suggestionFile(
  curable: readonly Curable[],
  clusterId: string | undefined,
  cluster?: ClusterConfig,
): SuggestionFile {
  const suggestions = suggestRules(curable.slice(0, MOST_PROBLEMS), clusterId);
  // On one line, so that a mode of its own isn't deleted with those of the rules.
  const clusters = cluster?.source?.declared
    ? `clusters: ${JSON.stringify([{ ...cluster, source: undefined }])}\n`
    : '';
  const taken = new Set<string>();
  let text = `${PREFACE}${clusters}rules:${suggestions.length ? '' : ' []'}\n`;
  let leftOut = curable.length;
  for (const suggestion of suggestions.slice(0, LIMITS.rules)) {
    const name = ruleNameFor(suggestion, taken);
    const longer = `${text}\n${ruleText(name, suggestion).replace(/^/gm, '  ')}\n`;
    if (Buffer.byteLength(longer) > LIMITS.configBytes) break;
    taken.add(name);
    text = longer;
    leftOut -= suggestion.problems.length;
  }
  return { text, rules: taken.size, leftOut };
}

function ruleText(name: string, { rule, action, problems, objects, isRefused }: Suggestion): string {
  const [{ cause, risk, operator }] = problems;
  const comments = [
    `${cause}. ${operator?.evidence ?? ''}`.trim(),
    `${action} ${plural(objects.length, 'object')}: ${nameObjects(objects)}.`,
    `Risk: ${risk}`,
  ];

  // Read as YAML 1.1 too, a namespace called "no" or "on" must stay a string.
  const written = { name, mode: 'dry-run', ...rule, ...(isRefused && { confirmAfter: AFTER_WEBHOOKS }) };
  const document = new Document([written], { version: '1.1', aliasDuplicateObjects: false });
  visit(document, {
    Seq: (_key, list) => void (list.flow = list.items.every(isScalar)),
    Map: (_key, map, path) =>
      void (map.flow = path.length > 2 && map.items.length < 3 && map.items.every(({ value }) => isScalar(value))),
  });
  const yaml = document.toString({
    flowCollectionPadding: false,
    directives: false,
    lineWidth: 100,
    singleQuote: true,
  });
  const lines = comments.flatMap((comment) => wrapAnsi(printable(comment), 96).split('\n')).map((line) => `# ${line}`);
  return [...lines, yaml.trimEnd()].join('\n');
}
