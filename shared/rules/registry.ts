import * as z from 'zod';
import { ConfigError } from '../errors.js';
import type { Action } from '../journal/record.js';
import { claim } from './claim/index.js';
import { dangerOfKind } from './dangers/kinds.js';
import { entries } from './entries/index.js';
import { finalizer } from './finalizer/index.js';
import { recounted } from './recount/index.js';
import { rollup } from './rollup/index.js';
import type { Rule, RuleType } from './rule.js';
import { type CommonConfig, needsDangerous, type Settled, type WrittenConfig } from './schema.js';
import { total } from './total/index.js';
import type { UndoContext, Undone } from './undo.js';
import { LONGEST_WAIT_IN_RUN, ownerKeysOf } from './waiting.js';

const RULE_TYPES = { claim, entries, finalizer, rollup, total, recount: recounted };

type RuleSchema = (typeof RULE_TYPES)[keyof typeof RULE_TYPES]['schema'];
export type RuleConfig = Settled<z.output<RuleSchema>>;

const schemas = Object.values(RULE_TYPES).map(({ schema }) => schema) as [RuleSchema, ...RuleSchema[]];
const typeNames = Object.keys(RULE_TYPES)
  .join(', ')
  .replace(/, (?=\w+$)/, ' or ');

export const ruleSchema = z
  .discriminatedUnion('type', schemas, {
    error: `a rule needs a preset, or a type: ${typeNames}`,
  })
  .superRefine(checkAnyType);

function checkAnyType(rule: WrittenConfig, context: z.RefinementCtx): void {
  const danger = rule.dangerous ? undefined : dangerOfKind(rule.holder);
  if (danger) context.addIssue({ code: 'custom', path: ['holder', 'kind'], message: needsDangerous(danger.harm) });
  if ((rule.confirmAfter ?? 0) > LONGEST_WAIT_IN_RUN && ownerKeysOf(rule).length === 0) {
    const message = 'may be 60s at most in a total, with releaseFirst, and with neither owner nor usedBy';
    context.addIssue({ code: 'custom', path: ['confirmAfter'], message });
  }
}

/** TypeScript can't see that each type is given only its own configs. */
function typeNamed(name: string): RuleType<z.ZodType<z.output<RuleSchema>>> {
  return RULE_TYPES[name as RuleConfig['type']];
}

export function buildRules(configs: readonly RuleConfig[]): Rule[] {
  return configs.map((config) => typeNamed(config.type).build(config, ofType(configs, config.type)));
}

/** How to undo a journal's action. Where nothing can, what to call the loss. */
export function undoFor(
  action: Action,
): ((context: UndoContext, configs: readonly RuleConfig[]) => Promise<Undone[]>) | string {
  const name = Object.keys(RULE_TYPES).find((name) => typeNamed(name).action === action);
  if (name === undefined) return action;
  const { undo } = typeNamed(name);
  return typeof undo === 'string' ? undo : (context, configs) => undo(context, ofType(configs, name));
}

export function canUndo(config: CommonConfig): boolean {
  return typeof typeNamed((config as RuleConfig).type).undo !== 'string';
}

function ofType(configs: readonly RuleConfig[], name: string): RuleConfig[] {
  return configs.filter(({ type }) => type === name);
}

/** All rules when no names are given. */
export function selectRules(rules: readonly Rule[], names: readonly string[] | undefined): readonly Rule[] {
  const known = rules.map(({ config }) => config.name);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new ConfigError(`unknown rule "${unknown}"; the rules are: ${known.join(', ')}`);
  return rules.filter(({ config }) => names?.includes(config.name) ?? true);
}
