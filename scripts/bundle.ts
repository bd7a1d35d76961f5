import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './notices.js';

// The CommonJS libraries in the bundle expect these of their module.
const COMMONJS = `
import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;
`;

/** Loading one file instead of thousands is most of a cold start. What only some runs need goes into chunks. */
export async function bundle(root: string, outdir: string): Promise<void> {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: {
      functions: 'functions/index.ts',
      reclaim: 'cli/reclaim.ts',
      complete: 'cli/complete.ts',
      index: 'shared/index.ts',
    },
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    // The framework keeps its registry of functions in the copy that it was started from.
    external: ['@google-cloud/functions-framework'],
    banner: { js: COMMONJS.trim() },
    logLevel: 'warning',
    metafile: true,
  });
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), `${await noticesFor(root, bundled)}\n`);
}
