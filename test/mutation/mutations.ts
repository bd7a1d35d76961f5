/** One way to switch a safety rule off, and the tests that must notice. */
export interface Mutation {
  /** The rule's number in docs/safety.md. */
  rule: number;
  effect: string;
  file: string;
  /** Must occur exactly once in the file. */
  from: string;
  to: string;
  /** A file of tests that import the source, as nothing is built, and a pattern for their names. */
  noticedBy: [file: string, names: string];
}

const testsIn =
  (file: string) =>
  (names: string): Mutation['noticedBy'] => [`test/${file}.test.ts`, names];
const guards = testsIn('unit/guards');
const ruleTypes = testsIn('unit/rule-types');
const reads = testsIn('integration/reconcile/safety-reads');
const writes = testsIn('integration/reconcile/safety-writes');
const races = testsIn('integration/reconcile/races');
const returns = testsIn('integration/reconcile/returns');
const pause = testsIn('integration/reconcile/pause');
const memory = testsIn('integration/reconcile/memory');

export const mutations: Mutation[] = [
  {
    rule: 1,
    effect: "an event's owner is taken to be gone",
    file: 'shared/reconcile/task.ts',
    from: '(isFinal(decision) ? decision : { ...decision, judged })',
    to: "(isFinal(decision) && !task.scope.hints ? decision : { ...decision, outcome: 'due', judged })",
    noticedBy: reads('rule 1:'),
  },
  {
    rule: 2,
    effect: 'any 404 proves absence',
    file: 'shared/cluster/fault.ts',
    from: 'this.code === 404 &&',
    to: 'this.code === 404 ||',
    noticedBy: reads('rule 2:.* is unknown'),
  },
  {
    rule: 3,
    effect: 'a read of the owners stays good for ever',
    file: 'shared/reconcile/apply/last-check.ts',
    from: 'age < FRESH_MS ||',
    to: 'true ||',
    noticedBy: returns('remaining records of a rule of type .?entries'),
  },
  {
    rule: 4,
    effect: 'a terminating owner is gone',
    file: 'shared/rules/checks.ts',
    from: "noOwner('terminating',",
    to: "noOwner('never',",
    noticedBy: ruleTypes('owner is terminating'),
  },
  {
    rule: 5,
    effect: 'owners are told apart by kind alone',
    file: 'shared/cluster/evidence.ts',
    from: '`kind ${formatKind(first)}`',
    to: '`kind ${first.kind}`',
    noticedBy: reads('rule 5:'),
  },
  {
    rule: 6,
    effect: 'a namesake spares nothing',
    file: 'shared/rules/checks.ts',
    from: "noOwner('namesake',",
    to: "noOwner('never',",
    noticedBy: ruleTypes('with a namesake'),
  },
  {
    rule: 7,
    effect: 'claims have no grace',
    file: 'shared/rules/claim/checks.ts',
    from: ', pastGrace(grace)]',
    to: ']',
    noticedBy: ruleTypes('a claim by '),
  },
  {
    rule: 8,
    effect: 'a delete has no preconditions',
    file: 'shared/cluster/api.ts',
    from: 'preconditions: { uid, resourceVersion },',
    to: '',
    noticedBy: races('type .?claim.? the holder is marked keep'),
  },
  {
    rule: 9,
    effect: "the write doesn't wait for the journal",
    file: 'shared/reconcile/apply/journal.ts',
    from: 'await journal.append(',
    to: 'void journal.append(',
    noticedBy: writes('could not be synced'),
  },
  {
    rule: 10,
    effect: 'no claim is put back',
    file: 'shared/rules/claim/second-look.ts',
    from: 'if (uncovered)',
    to: 'if (false)',
    noticedBy: races('re-created before the delete'),
  },
  {
    rule: 11,
    effect: 'the brake never holds',
    file: 'shared/reconcile/guards/index.ts',
    from: ' brake,',
    to: '',
    noticedBy: guards('the brake'),
  },
  {
    rule: 12,
    effect: "apply overrides a rule's and a cluster's dry run",
    file: 'shared/reconcile/task.ts',
    from: ' && mayWrite(plane, rule.config)',
    to: '',
    noticedBy: writes('rule 12:.* says dry-run'),
  },
  {
    rule: 13,
    effect: "one rule's failure ends the run",
    file: 'shared/reconcile/task.ts',
    from: 'if (error !== run.signal.reason)',
    to: 'throw error; if (false)',
    noticedBy: writes('rule 13:'),
  },
  {
    rule: 14,
    effect: 'a finding quotes its holder',
    file: 'shared/reconcile/finding.ts',
    from: 'holder: refOf(record.holder),',
    to: 'holder: { ...record.holder, ...refOf(record.holder) },',
    noticedBy: writes('rule 14:'),
  },
  {
    rule: 15,
    effect: 'no mapping needs proof',
    file: 'shared/reconcile/guards/index.ts',
    from: ' proof,',
    to: '',
    noticedBy: guards('the proof'),
  },
  {
    rule: 16,
    effect: 'a running sweep never looks for a pause again',
    file: 'shared/reconcile/apply/last-check.ts',
    from: 'return sparePaused(this.task, decisions, this.#namespaces)',
    to: 'return Promise.resolve(decisions)',
    noticedBy: pause('slow last read of the owner'),
  },
  {
    rule: 17,
    effect: 'a remembered wait is over at once',
    file: 'shared/reconcile/guards/memory.ts',
    from: 'if (now - since >= config.confirmAfter)',
    to: 'if (true)',
    noticedBy: memory('rule 17:.* starts the wait anew'),
  },
  {
    rule: 18,
    effect: 'a record need not have been seen in use',
    file: 'shared/reconcile/guards/memory.ts',
    from: 'rule.config.mustBeSeenLive &&',
    to: 'false &&',
    noticedBy: memory('rule 18:.* a backup'),
  },
  {
    rule: 19,
    effect: 'a suggested rule applies in any cluster',
    file: 'shared/reconcile/guards/plan.ts',
    from: 'pinned.cluster !== here',
    to: 'false',
    noticedBy: guards('another cluster'),
  },
];
