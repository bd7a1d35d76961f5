import { execFileSync } from 'node:child_process';
import { chmod, cp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { configJsonSchema } from '../shared/config/json-schema.js';
import { bundle } from './bundle.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

await rm(dist, { recursive: true, force: true });
await bundle(root, dist);
for (const program of ['reclaim.js', 'complete.js']) await chmod(join(dist, program), 0o755);
await cp(join(root, 'shared/config/presets'), join(dist, 'presets'), { recursive: true });
await writeFile(join(dist, 'config.schema.json'), `${JSON.stringify(configJsonSchema(), undefined, 2)}\n`);

// Cloud Run's build has no use for the declarations, which take most of the time.
if (!process.argv.includes('--no-types')) {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--project', join(root, 'tsconfig.types.json')], { stdio: 'inherit' });
}
