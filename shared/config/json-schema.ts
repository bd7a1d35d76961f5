import * as z from 'zod';
import { isObject, type JsonObject } from '../format/json.js';
import { valueAt } from '../format/path.js';
import { LIMITS } from '../limits.js';
import { DANGEROUS_KINDS } from '../rules/dangers/kinds.js';
import { ruleSchema } from '../rules/registry.js';
import { given, saysDangerous } from '../rules/schema.js';
import { presetNames, withPreset } from './presets.js';
import { schema } from './schema.js';

/** The config's JSON Schema, for editors. A rule is whole, or names a preset and gives any part of that type of rule. */
export function configJsonSchema(): JsonObject {
  const options = { io: 'input', target: 'draft-7' } as const;
  const { $schema, oneOf: types = [] } = z.toJSONSchema(ruleSchema, options);
  const root = z.toJSONSchema(schema, options);

  const whole = types.map(({ properties: { preset, ...properties } = {}, ...rest }) => ({ ...rest, properties }));
  const overriding = presetNames().map((name) => {
    const preset = withPreset(name, {});
    const type = types.find((it) => valueAt(it, ['properties', 'type', 'const']) === valueAt(preset, ['type']));
    // `anyOf` lists what makes a rule safe, and a preset is that already.
    const { anyOf, properties, required, ...rest } = over(preset, type) as Required<z.core.JSONSchema.ObjectSchema>;
    return { ...rest, properties: { ...properties, preset: { const: name } }, required: ['preset', ...required] };
  });
  const rule = { type: 'object', anyOf: [...whole, ...overriding], if: holdsDangerousKind(), then: saysDangerous };
  const rules = { type: 'array', maxItems: LIMITS.rules, items: rule };
  return { ...root, $schema, title: 'kube-reclaim configuration', properties: { ...root.properties, rules } };
}

function holdsDangerousKind(): object {
  const holders = DANGEROUS_KINDS.flatMap(({ kinds }) => kinds).map(({ group, kind }) => ({
    properties: { group: { enum: group ? [group] : ['', 'core'] }, kind: { enum: [kind, '*'] } },
    required: group ? ['group', 'kind'] : ['kind'],
  }));
  return given({ holder: { type: 'object', anyOf: holders } });
}

/** Maps merge over a preset's, so no key that the preset has is required. Lists replace, so their items stay whole. */
function over(preset: unknown, node: unknown): unknown {
  if (!isObject(preset) || !isObject(node) || !isObject(node.properties)) return node;
  const properties = Object.entries(node.properties).map(([key, value]) => [key, over(preset[key], value)] as const);
  const required = ((node.required ?? []) as string[]).filter((key) => !(key in preset));
  return { ...node, properties: Object.fromEntries(properties), required };
}
