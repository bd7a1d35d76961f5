import { type Clock, systemClock } from '../clock.js';
import { coversKind, formatKind, type GroupKind, type ObjectRef } from '../cluster/names.js';
import { type KubeObject, refOf } from '../cluster/objects.js';
import type { SavedObject } from '../cluster/saved/parse.js';
import { savedPlane } from '../cluster/saved/plane.js';
import { savedKinds } from '../cluster/saved/store.js';
import type { Config } from '../config/schema.js';
import { findingId } from '../reconcile/finding.js';
import { type Finding, makeReport, type Remark, type Report } from '../report/report.js';
import { run } from '../reconcile/run.js';
import { createRuntime } from '../reconcile/runtime.js';
import { groupBy } from '../group-by.js';
import type { Outcome } from '../report/outcome.js';
import { recordsOf } from '../rules/holders.js';
import { buildRules, selectRules } from '../rules/registry.js';
import type { Rule } from '../rules/rule.js';
import { plural } from '../wording.js';
import { EXPECT, expectedOf } from './expectations.js';
import { whyLeftOut } from './explain.js';

export interface TestOptions {
  /** Default: all. */
  readonly rules?: readonly string[] | undefined;
  readonly now: number;
}

/** One holder that says what it expects. */
export interface TestResult {
  readonly holder: ObjectRef;
  /** Its file and line. */
  readonly place: string;
  readonly passed: boolean;
  readonly expected: readonly Outcome[];
  /** In the order of the rules, and of the holder's records under each. */
  readonly actual: readonly Outcome[];
  /** Why there is no outcome, where there is none. */
  readonly reason?: string;
  /** One for each of `actual`, with its checks. */
  readonly findings: readonly Finding[];
}

export interface TestReport extends Pick<Report, 'version' | 'ok' | 'errors' | 'warnings'> {
  readonly counts: { readonly passed: number; readonly failed: number };
  readonly results: readonly TestResult[];
}

const CLUSTER = 'test';

/** Runs the engine over saved objects as a dry run, and compares each holder's outcomes with those that it expects. */
export async function testRules(
  config: Config,
  saved: readonly SavedObject[],
  { rules: names, now }: TestOptions,
): Promise<TestReport> {
  const kinds = savedKinds(saved);
  const rules = buildRules(config.rules);
  const selected = selectRules(rules, names);
  const expectations = kinds
    // With --rule, the holders of the other rules are not under test.
    .filter(({ resource }) => selected.some(hasHolder(resource)) || !rules.some(hasHolder(resource)))
    .flatMap(({ objects, places }) =>
      [...objects].flatMap(([name, holder]) => {
        const place = places.get(name) ?? '';
        const expected = expectedOf(holder, place);
        return expected ? { holder, place, expected } : [];
      }),
    );

  // A cluster that lacks a rule's holder kind points to a typo, whereas a file may well be about only one of the rules.
  const served = rules.filter((rule) => kinds.some(({ resource }) => hasHolder(resource)(rule)));
  const tested = selected.filter((rule) => served.includes(rule));
  const clock: Clock = { ...systemClock, now: () => now, sleep: () => Promise.resolve() };
  const plane = savedPlane(CLUSTER, kinds, clock);
  const planes = {
    rootOf: () => plane,
    serversFor: () => [CLUSTER],
    select: () => Promise.resolve({ planes: [plane], failures: [] }),
    close: () => undefined,
  };
  const runnable = { ...config, rules: config.rules.filter(({ name }) => namesOf(served).includes(name)) };
  const report = tested.length
    ? await run(createRuntime(runnable, clock, planes), [{ rules: namesOf(tested) }], { all: true, explain: true })
    : makeReport({ dryRun: true });

  const byId = new Map(report.findings.map((finding) => [finding.id, finding]));
  const results = expectations.map(({ holder, place, expected }): TestResult => {
    const own = tested.filter(hasHolder(refOf(holder)));
    const findings = own.flatMap((rule) =>
      recordsOf(rule, holder, now).flatMap(
        (record) => byId.get(findingId({ cluster: CLUSTER, rule: rule.config.name }, record)) ?? [],
      ),
    );
    const actual = findings.map(({ outcome }) => outcome);
    const reason = findings.length ? undefined : whyNoOutcome(own, holder, now, report);
    return {
      holder: refOf(holder),
      place,
      passed: actual.join() === expected.join(),
      expected,
      actual,
      ...(reason && { reason }),
      findings,
    };
  });

  // The one control plane here is nobody's cluster, so remarks don't name it.
  const unplaced = ({ cluster, ...remark }: Remark): Remark => remark;
  const errors = report.errors.map(unplaced);
  if (results.length === 0)
    errors.push({ message: `nothing is expected: annotate each holder, as in ${EXPECT}: planned` });
  const warnings = [...(report.warnings ?? []).map(unplaced), ...untested(selected, results, report)];
  const passed = results.filter(({ passed }) => passed).length;
  return {
    version: 1,
    ok: passed === results.length && errors.length === 0,
    counts: { passed, failed: results.length - passed },
    results,
    errors,
    ...(warnings.length > 0 && { warnings }),
  };
}

function hasHolder(kind: GroupKind): (rule: Rule) => boolean {
  return ({ config: { holder } }) => coversKind(holder, kind);
}

function namesOf(rules: readonly Rule[]): string[] {
  return rules.map(({ config }) => config.name);
}

function whyNoOutcome(rules: readonly Rule[], holder: KubeObject, now: number, { errors }: Report): string {
  const whys = rules.map((rule) => {
    const { name } = rule.config;
    return `under rule ${name}, ${errors.find((error) => error.rule === name)?.message ?? whyLeftOut(rule, holder, now)}`;
  });
  return whys.join('; ') || `no rule is about ${formatKind(refOf(holder))}`;
}

/** A test that passes must not be taken to say more than it does. */
function untested(rules: readonly Rule[], results: readonly TestResult[], { findings }: Report): Remark[] {
  const compared = new Set(results.flatMap(({ findings }) => findings));
  const byRule = groupBy(findings, ({ rule }) => rule);
  return namesOf(rules).flatMap((rule) => {
    const own = byRule.get(rule) ?? [];
    const unasked = own.filter((finding) => finding.outcome === 'planned' && !compared.has(finding));
    if (unasked[0]) {
      const { kind, name } = unasked[0].holder;
      return {
        rule,
        message: `it would also release ${plural(unasked.length, 'record')} of holders that expect nothing, such as ${kind} ${name}`,
      };
    }
    return own.some((finding) => compared.has(finding))
      ? []
      : { message: `no expectation is about a record of the rule ${rule}` };
  });
}
