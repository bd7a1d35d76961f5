import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Api } from '../shared/cluster/api.js';
import { ConfigError, messageOf } from '../shared/errors.js';
import { clusterIdOrNone } from '../shared/scan/cures/suggest.js';
import { SUGGESTION_HEADER, type SuggestionFile, suggestionFile } from '../shared/scan/cures/suggestion-file.js';
import type { Examination } from '../shared/scan/examine.js';

/** `--suggest reclaim.yaml` is an easy slip, and must not cost anyone their config. */
export function checkReplaceable(file: string): void {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found) statSync(dirname(file));
    else if (found.isDirectory()) throw new Error('it is a folder');
    else if (found.isFile() && found.size > 0 && !readFileSync(file, 'utf8').startsWith(SUGGESTION_HEADER))
      throw new Error('it holds something other than earlier suggestions');
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

export async function writeSuggestions(
  path: string,
  parts: readonly Examination[],
): Promise<SuggestionFile & { path: string }> {
  const curable = parts.filter((part) => part.curable.length > 0);
  if (curable.length > 1)
    throw new ConfigError(
      `--suggest is for one cluster: choose ${curable.map(({ plane }) => plane.name).join(' or ')} with --cluster`,
    );
  const [only] = curable;
  const clusterId = only && (await clusterIdOrNone(new Api(only.plane, { writable: false })));
  const suggested = suggestionFile(only?.curable ?? [], clusterId, only?.plane.origin?.cluster);
  try {
    writeFileSync(path, suggested.text);
  } catch (error) {
    throw cannotWrite(path, error);
  }
  return { ...suggested, path };
}

function cannotWrite(file: string, error: unknown): ConfigError {
  return new ConfigError(`--suggest cannot write ${file}: ${messageOf(error)}`);
}
