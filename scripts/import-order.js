import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ts from 'typescript';

const root = join(import.meta.dirname, '..');
const pathOf = (file) => relative(root, file).replaceAll(sep, '/');
const targetOf = (file, specifier) => join(dirname(file), specifier.replace(/\.js$/, '.ts'));

const known = new Map();

function importsOf(file) {
  if (!known.has(file)) {
    const { importedFiles } = ts.preProcessFile(existsSync(file) ? readFileSync(file, 'utf8') : '');
    const own = importedFiles.map(({ fileName }) => fileName).filter((specifier) => specifier.startsWith('.'));
    known.set(
      file,
      own.map((specifier) => targetOf(file, specifier)),
    );
  }
  return known.get(file);
}

/** The shortest way of imports from one file to another, if there is one. */
function wayBetween(from, to) {
  const ways = new Map([[from, [from]]]);
  for (const [file, way] of ways) {
    if (file === to) return way;
    for (const next of importsOf(file)) if (!ways.has(next)) ways.set(next, [...way, next]);
  }
  return undefined;
}

/**
 * An ESLint rule that refuses import circles, and imports that point up the given list of layers. Each layer is a list of
 * paths, and a file belongs to the longest that it starts with. The usual plugins pass over imports of types.
 */
export const importOrder = {
  meta: { type: 'problem', schema: [{ type: 'array' }] },
  create({ filename, options: [layers], report }) {
    const paths = layers.flatMap((layer, depth) => layer.map((path) => ({ path, depth })));
    paths.sort((a, b) => b.path.length - a.path.length);
    const layerOf = (file) => paths.find(({ path }) => pathOf(file).startsWith(path));

    function check({ source: node }) {
      if (typeof node?.value !== 'string' || !node.value.startsWith('.')) return;
      const target = targetOf(filename, node.value);
      const [own, other, circle] = [layerOf(filename), layerOf(target), wayBetween(target, filename)];
      if (other?.depth < own?.depth)
        report({ node, message: `${own.path} may not import ${other.path}, which lies above it` });
      else if (circle) report({ node, message: `an import circle: ${[filename, ...circle].map(pathOf).join(' → ')}` });
    }
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};
