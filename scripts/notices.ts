import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly license?: string;
}

/** The licences of the packages that these bundled files came from, which ask to be passed on with the code. */
export async function noticesFor(root: string, files: readonly string[]): Promise<string> {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = await Promise.all([...folders].sort().map((folder) => noticeOf(join(root, folder))));
  return ['This program bundles the following packages.', ...notices].join(`\n\n${'-'.repeat(80)}\n`);
}

async function noticeOf(folder: string): Promise<string> {
  const read = (file: string): Promise<string> => readFile(join(folder, file), 'utf8');
  const { name, version, license = 'see below' } = JSON.parse(await read('package.json')) as Manifest;
  const files = (await readdir(folder)).filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file));
  return [`${name} ${version} (${license})`, ...(await Promise.all(files.map(read)))].join('\n\n').trimEnd();
}
