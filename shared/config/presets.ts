import { readdirSync, readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { BOOL } from '../cel/cel.js';
import { normalGroup } from '../cluster/names.js';
import { isObject, type JsonObject } from '../format/json.js';
import { valueAt } from '../format/path.js';
import { readYaml } from '../format/yaml.js';
import { expression } from './fields.js';

// Once bundled, this code lies in chunks/, one level below the presets.
const FOLDER = new URL(import.meta.url.endsWith('.ts') ? 'presets/' : '../presets/', import.meta.url);

/** What a sweep with no config uses. A later preset never joins these: an upgrade must not widen what --apply deletes. */
export const DEFAULT_PRESETS: readonly string[] = ['hnc-quota', 'milo-quota', 'pie-probes', 'resource-bundle-state'];

/** The default ones first. */
export function presetNames(): string[] {
  const files = readdirSync(FOLDER).filter((file) => file.endsWith('.yaml'));
  return [...new Set([...DEFAULT_PRESETS, ...files.map((file) => file.replace(/\.yaml$/, '')).sort()])];
}

function readPreset(name: string): JsonObject {
  return readYaml(readFileSync(new URL(`${name}.yaml`, FOLDER), 'utf8'))[0] as JsonObject;
}

/** Lays a rule over the preset that it names, which must be one of `presetNames()`. */
export function withPreset(name: string, overrides: JsonObject): JsonObject {
  const preset = readPreset(name);
  const rule = merge(merge(preset, overrides), narrowed(preset, overrides)) as JsonObject;
  // A preset answers for the danger of its own kind only.
  return hasSameHolder(rule, preset) ? rule : { ...rule, dangerous: overrides.dangerous ?? false };
}

/** The keys that a rule has just as its preset does. None if it is about another kind, where they may mean something else. */
export function keysAsInPreset(name: string, rule: JsonObject): string[] {
  const preset = readPreset(name);
  return hasSameHolder(rule, preset)
    ? Object.keys(preset).filter((key) => isDeepStrictEqual(rule[key], preset[key]))
    : [];
}

function hasSameHolder(rule: JsonObject, preset: JsonObject): boolean {
  const [a, b] = [rule, preset].map((each) => {
    const [group, kind] = ['group', 'kind'].map((key) => valueAt(each, ['holder', key]) ?? '');
    return [typeof group === 'string' ? normalGroup(group) : group, kind];
  });
  return isDeepStrictEqual(a, b);
}

/** A preset's `when` and selector keep it from live records, so a user's are added to them. */
function narrowed(preset: JsonObject, overrides: JsonObject): JsonObject {
  const selectors = [preset, overrides].map((rule) => valueAt(rule, ['holder', 'labelSelector']));
  const conditions = [preset.when, overrides.when];
  // One that doesn't compile by itself is left for the schema to refuse: "a) || (b" would compile between parentheses.
  const isCondition = (text: unknown): text is string => expression(BOOL, 'self').safeParse(text).success;
  return {
    ...(selectors.every((text) => typeof text === 'string') && {
      holder: { labelSelector: selectors.filter((text) => text.trim()).join(',') },
    }),
    ...(overrides.when !== undefined &&
      conditions.every(isCondition) && { when: conditions.map((text) => `(${text}\n)`).join(' && ') }),
  };
}

/** Maps merge; lists and everything else replace. */
function merge(base: unknown, overrides: unknown): unknown {
  if (!isObject(base) || !isObject(overrides)) return overrides;
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(overrides)) merged.set(key, merge(merged.get(key), value));
  return Object.fromEntries(merged);
}
