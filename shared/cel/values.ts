import type { JsonObject } from '../format/json.js';

const lazily: ProxyHandler<JsonObject> = {
  get: (target, key) => celValue(Reflect.get(target, key)),
};

/**
 * Presents JSON as Kubernetes' CEL does, where whole numbers are ints. It converts only what an expression reads,
 * because a ledger's expressions see the whole holder once per entry.
 */
export function celValue(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  // The library tells types apart by `constructor`, which a key of that name would hide.
  if (Object.hasOwn(value, 'constructor')) {
    return new Map(Object.entries(value).map(([key, item]) => [key, celValue(item)]));
  }
  return Array.isArray(value) ? value.map(celValue) : new Proxy(value as JsonObject, lazily);
}
