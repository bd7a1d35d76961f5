import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { projectRoot, startChild, tempDir, writeTemp } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';

const read = (file: string) => readFileSync(join(projectRoot, file), 'utf8');

/** The fields of Cloud Build's Build resource that the file uses. Any other is a mistake until it is added here. */
const schema = z.strictObject({
  substitutions: z.record(z.string().regex(/^_[A-Z0-9_]+$/), z.string()),
  steps: z.array(
    z.strictObject({
      id: z.string(),
      name: z.string().regex(/:[\d.]+$|^gcr.io\/cloud-builders\//),
      env: z.array(z.string().regex(/^\w+=/)).default([]),
      script: z.string(),
    }),
  ),
  timeout: z.string().regex(/^\d+s$/),
  options: z.strictObject({ logging: z.literal('CLOUD_LOGGING_ONLY') }),
});

const build = schema.parse(parse(read('cloudbuild.yaml')));

/** Runs the steps as Cloud Build does, with stand-ins for npm, terraform and docker that note their arguments. */
async function submit(substitutions: Record<string, string>, failing = 'nothing') {
  const values: Record<string, string> = { PROJECT_ID: 'acme', ...build.substitutions, ...substitutions };
  const [bin, cwd] = [tempDir(), tempDir()];
  mkdirSync(join(cwd, values._ROOT!), { recursive: true });
  writeTemp('infra/chart/Chart.yaml', read('infra/chart/Chart.yaml'), cwd);
  for (const program of ['npm', 'terraform', 'docker']) {
    const script = `#!/bin/sh\necho "${program} $*"\ncase "$*" in *${failing}*) exit 1; esac\n`;
    chmodSync(writeTemp(program, script, bin), 0o755);
  }
  let log = '';
  for (const step of build.steps) {
    const variables = step.env.map((pair) => pair.replace(/\$(\w+)/g, (_, name) => values[name]!).split('='));
    const env = { ...Object.fromEntries(variables), PATH: `${bin}${delimiter}${process.env.PATH}` };
    const { code, stdout, stderr } = await startChild('sh', ['-c', step.script], { cwd, env }).done;
    log += stdout + stderr;
    if (code !== 0) return { failedAt: step.id, log };
  }
  return { log };
}

describe('cloudbuild.yaml', () => {
  it('declares exactly the substitutions that it uses, as Cloud Build demands', () => {
    const used = build.steps.flatMap(({ env }) => env.join().match(/(?<=\$)_\w+/g) ?? []);
    expect(new Set(used)).toEqual(new Set(Object.keys(build.substitutions)));
    expect(existsSync(join(projectRoot, build.substitutions._ROOT!, 'main.tf'))).toBe(true);
  });

  it("checks, tests and builds with the project's own scripts, then plans and stops", async () => {
    const { failedAt, log } = await submit({ _STATE_BUCKET: 'state' });
    const scripts = [...log.matchAll(/^npm (?:run )?(?!ci$)(\S+)$/gm)].map((match) => match[1]);

    expect(failedAt).toBeUndefined();
    expect(scripts).toEqual(['lint', 'typecheck', 'test', 'build']);
    expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(scripts));
    expect(log).toMatch(/npm run build[^]*bucket=state[^]* plan /);
    expect(log).not.toMatch(/^terraform .* apply|^docker/m);
  });

  it('applies the plan that it made, when asked', async () => {
    const { log } = await submit({ _STATE_BUCKET: 'state', _APPLY: 'true' });
    expect(log).toMatch(/ plan .*-out=(\S+)\nterraform -chdir=infra\/examples\/gke apply .*\1\n$/);
  });

  it("builds and pushes the image under the package's version when asked, with or without a plan", async () => {
    const { failedAt, log } = await submit({ _IMAGE: 'registry.example/reclaim', _ROOT: '' });
    const tag = `registry.example/reclaim:${JSON.parse(read('package.json')).version}`;
    expect(failedAt).toBeUndefined();
    expect(log).toContain(`npm run build\ndocker build --file Containerfile --tag ${tag} .\ndocker push ${tag}\n`);
    expect(log).not.toMatch(/^terraform .* plan/m);
  });

  it('stops at a failed check in the middle of a step', async () => {
    expect(await submit({ _STATE_BUCKET: 'state', _APPLY: 'true' }, 'validate')).toHaveProperty(
      'failedAt',
      'test-module',
    );
  });

  it('refuses to plan with nowhere to keep the state', async () => {
    expect(await submit({ _APPLY: 'true' })).toEqual({
      failedAt: 'plan',
      log: expect.stringContaining('_STATE_BUCKET'),
    });
  });
});

// The emulator comes with the Cloud SDK, and so does gcloud.
describeWith(['pubsub'], '`gcloud builds submit`', () => {
  it('uploads what the steps need, and neither builds, journals nor state', async () => {
    const cwd = tempDir();
    const wanted = ['.gitignore', '.prettierignore', '.dockerignore', '.gcloudignore'];
    for (const name of wanted) cpSync(join(projectRoot, name), join(cwd, name));
    const answers = 'infra/examples/gke/terraform.tfvars';
    const unwanted = ['.git/HEAD', 'dist/a.js', 'node_modules/a', 'journal/a.jsonl', 'infra/terraform.tfstate'];
    for (const name of [answers, ...unwanted]) writeTemp(name, '', cwd);
    const offline = {
      CLOUDSDK_CORE_CHECK_GCE_METADATA: 'false',
      CLOUDSDK_CORE_DISABLE_USAGE_REPORTING: 'true',
      CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: 'true',
    };
    const { stdout } = await startChild('gcloud', ['meta', 'list-files-for-upload'], { cwd, env: offline }).done;
    expect(stdout.trim().split('\n').sort()).toEqual([...wanted, answers].sort());
  });
});
