import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { CODES } from '../../shared/report/codes.js';
import { projectRoot } from '../sandbox/root.js';

const pages = readdirSync(join(projectRoot, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const prose = (path: string) => readFileSync(path, 'utf8').replace(/```[^]*?```/g, '');
const linksOf = (page: string) =>
  Array.from(prose(join(projectRoot, page)).matchAll(/\]\((?!https?:)([^)]+)\)/g), (match) => match[1]!);

/** As GitHub makes them from the headings. */
const anchorsOf = (path: string) =>
  Array.from(prose(path).matchAll(/^#+ (.+)/gm), ([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it.each(['README.md', ...pages])('%s links only to files and headings that exist', (page) => {
  const broken = linksOf(page).filter((link) => {
    const [file, anchor] = link.split('#');
    const target = join(projectRoot, file ? join(dirname(page), file) : page);
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

it('the README links to every page', () => {
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(pages));
});

it('the page of codes has each code with its outcome, and no other', () => {
  const rows = prose(join(projectRoot, 'docs/codes.md')).matchAll(/^\| `(\w+)` \| `([\w-]+)` \|/gm);
  expect(Object.fromEntries(Array.from(rows, ([, outcome, code]) => [code, outcome]))).toEqual(
    Object.fromEntries(Object.entries(CODES).map(([code, [outcome]]) => [code, outcome])),
  );
});
