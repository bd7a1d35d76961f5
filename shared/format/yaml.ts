// Not `yaml`, which keeps each token's place and so needs about 80 times a text's size in memory.
// Version 4, as 5 refuses a closing bracket that isn't indented, which kubectl takes and people write.
import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { LIMITS } from '../limits.js';
import { exactNumber } from './json.js';
import { lineAt } from './text.js';

export interface YamlOptions {
  readonly depth?: number;
  /** How large the text may be with each alias written out. */
  readonly mostBytes?: number;
  /** The later of two equal keys wins, as in a kubeconfig. */
  readonly repeatedKeys?: boolean;
}

/** Its message quotes nothing of the text, which may hold secrets. */
export class YamlError extends Error {
  constructor(
    message: string,
    readonly line = 1,
  ) {
    super(message);
  }
}

const scalar = (name: string, resolve: (text: string) => boolean, construct: (text: string) => unknown): Type =>
  new Type(name, { kind: 'scalar', resolve, construct });

/** YAML 1.2 with merge keys and 64-bit integers. A date stays text, as does `8e41234`, which no float can hold. */
const schema = CORE_SCHEMA.extend({
  implicit: [
    scalar('tag:yaml.org,2002:int', (text) => /^(?:[-+]?\d+|0x[\da-fA-F]+|0o[0-7]+)$/.test(text), exactNumber),
    scalar('tag:yaml.org,2002:merge', (text) => text === '<<', String),
  ],
});

/** The documents of a YAML text, for configs, kubeconfigs and saved objects alike. Throws a YamlError. */
export function readYaml(text: string, options: YamlOptions = {}): unknown[] {
  const { depth = LIMITS.messageDepth, mostBytes = text.length + LIMITS.aliasBytes, repeatedKeys } = options;
  const tooDeep = `nested deeper than the limit of ${depth} levels`;
  let documents: unknown[];
  try {
    // The parser's limit only guards its stack: it counts some levels twice, and no aliases.
    const settings = { schema, json: repeatedKeys, maxDepth: 2 * depth + 2 };
    documents = loadAll(text, undefined, settings);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // These come along from a chat or a web page, and the parser's own message would not name them.
    const pasted = /^```|\u00a0/m.exec(text);
    if (pasted) {
      const advice = pasted[0] === '```' ? 'remove the Markdown fence' : 'a no-break space stands for a space';
      throw new YamlError(advice, lineAt(text, pasted.index));
    }
    const cause = error.reason.replace(/:? [!"].*|: .*/s, '');
    throw new YamlError(cause.includes('maxDepth') ? tooDeep : `not valid YAML (${cause})`, error.mark.line + 1);
  }

  // An alias shares its anchor's value, so 60 of them cost nothing here, and gigabytes to whoever reads the result.
  let bytes = 0;
  const parents = new Set<object>();
  const walk = (value: unknown): void => {
    bytes += typeof value === 'string' ? value.length : 1;
    if (bytes > mostBytes) throw new YamlError('with its YAML aliases written out, larger than the limit');
    if (typeof value !== 'object' || value === null) return;
    if (parents.has(value)) throw new YamlError('a YAML alias refers to its own parent');
    if (parents.add(value).size > depth) throw new YamlError(tooDeep);
    (Array.isArray(value) ? value : Object.entries(value).flat()).forEach(walk);
    parents.delete(value);
  };
  documents.forEach(walk);
  return documents;
}
