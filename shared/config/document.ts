import { type Document, isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { ConfigError } from '../errors.js';
import { lineAt } from '../format/text.js';
import { readYaml, YamlError } from '../format/yaml.js';
import { LIMITS } from '../limits.js';

export interface ConfigDocument {
  readonly value: unknown;
  /** The line of the key at this path, or of its nearest ancestor that is written out. */
  lineOf(path: readonly PropertyKey[]): number;
}

export const TOO_LARGE = `larger than the limit of ${LIMITS.configBytes} bytes`;

/** Reads YAML or JSON within the limits. */
export function readDocument(text: string, source: string): ConfigDocument {
  if (Buffer.byteLength(text) > LIMITS.configBytes) throw new ConfigError(`${source}: ${TOO_LARGE}`);
  try {
    const documents = readYaml(text, { depth: LIMITS.configDepth, mostBytes: LIMITS.configBytes });
    const [value, second] = documents.filter((document) => document !== null);
    if (second !== undefined)
      throw new YamlError('a config is one YAML document', lineAt(text, text.lastIndexOf('\n---') + 1));
    // The reader keeps no positions, so the first mistake has the text's syntax tree made.
    let tree: Document | undefined;
    return {
      value,
      lineOf: (path) => lineAt(text, offsetOf((tree ??= parseDocument(text, { uniqueKeys: false })), path)),
    };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    throw new ConfigError(`${source}:${error.line}: ${error.message}`);
  }
}

function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const mark = pair?.key ?? node;
    if (isNode(mark)) offset = mark.range?.[0] ?? offset;
  }
  return offset;
}
