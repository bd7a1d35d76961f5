import { readFile } from 'node:fs/promises';
import { messageOf } from '../../../errors.js';
import { decodeText } from '../../../format/text.js';
import { keepsSecrets } from '../../../format/url.js';
import type { NotifyTarget } from './schema.js';

/** Read for each message, as secrets rotate. Whoever has the URL can post, so no error repeats any part of it. */
export async function urlOf({ urlFile, urlEnv = '' }: NotifyTarget): Promise<URL> {
  const source = urlFile ?? `$${urlEnv}`;
  const text = (urlFile ? await textOf(urlFile) : process.env[urlEnv])?.trim();
  if (!text) throw new Error(`${source} is ${text === undefined ? 'not set' : 'empty'}`);
  if (/\s/.test(text) || !URL.canParse(text)) throw new Error(`${source} must hold one URL and nothing else`);

  const url = new URL(text);
  if (!keepsSecrets(url)) throw new Error(`the URL in ${source} must be https, or http on loopback`);
  if (url.username || url.password) throw new Error(`the URL in ${source} must not hold a user name or password`);
  return url;
}

async function textOf(file: string): Promise<string> {
  try {
    return decodeText(await readFile(file));
  } catch (error) {
    throw new Error(`cannot read the URL: ${messageOf(error)}`, { cause: error });
  }
}
