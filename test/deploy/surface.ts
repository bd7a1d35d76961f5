import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { mustRun } from './must-run.js';

const captures = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), (match) => match[1]!);

/** Every name that a built checkout offers its users, one a line. */
export async function surfaceOf(root: string): Promise<string[]> {
  const read = (file: string) => readFileSync(join(root, file), 'utf8');
  const help = (...command: string[]) => mustRun(process.execPath, ['dist/reclaim.js', ...command, '--help'], root);
  const { bin, exports } = JSON.parse(read('package.json'));
  const commands = captures((await help()).split('Examples:')[0]!, /^ {2}(\w+)/gm);
  const types = captures(read('dist/types/shared/index.d.ts'), /^export type (\{.*?\}|\w+)/gm);
  const flags: string[] = [];
  for (const command of commands) {
    const options = captures(await help(command), /^ {2}((?:-\w, )?--[\w-]+(?: <)?)/gm);
    flags.push(...options.map((option) => `${command} ${option.replace('<', 'VALUE')}`));
  }

  const names = {
    bin: Object.keys(bin),
    flag: flags,
    'package-export': Object.keys(exports),
    export: Object.keys(await import(pathToFileURL(join(root, 'dist/index.js')).href)),
    type: types.flatMap((list) => list.match(/\w+/g)!),
    function: captures(read('functions/index.ts'), /^http\('(\w+)'/gm),
    config: keysOf(JSON.parse(read('dist/config.schema.json')), ''),
    variable: captures(read('infra/variables.tf'), /^variable "(\w+)"/gm),
    output: captures(read('infra/outputs.tf'), /^output "(\w+)"/gm),
  };
  return [...new Set(Object.entries(names).flatMap(([sort, list]) => list.map((name) => `${sort} ${name}`)))].sort();
}

/** A JSON Schema's keys and fixed values. A rule's keys stand under its type, and a preset only by its name. */
function keysOf(node: any, path: string): string[] {
  const { preset, type } = node.properties ?? {};
  if (preset?.const) return [`${path}.preset=${preset.const}`];
  const here = type?.const ? `${path}(${type.const})` : path;
  return [
    ...Object.entries(node.properties ?? {}).flatMap(([key, value]) => [
      `${here}.${key}`,
      ...keysOf(value, `${here}.${key}`),
    ]),
    ...[node.const ?? [], node.enum ?? []].flat().map((value) => `${path}=${value}`),
    ...[node.items ?? [], node.anyOf ?? [], node.oneOf ?? []].flat().flatMap((part) => keysOf(part, path)),
  ];
}
