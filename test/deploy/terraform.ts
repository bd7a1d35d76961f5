import { cpSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findTool, projectRoot, tempDir, terraformPluginDir, writeTemp } from '../sandbox/index.js';
import { mustRun } from './must-run.js';

/** What a fresh clone holds but for the tests, so that Terraform finds nothing built and leaves nothing in the checkout. */
export function copyCheckout(): string {
  const copy = tempDir();
  const isLocal = (path: string) => /^\.terraform|\.tfstate|\.tfvars|_override\.tf$/.test(basename(path));
  for (const part of readdirSync(projectRoot)) {
    if (['.git', 'node_modules', 'dist', 'test'].includes(part)) continue;
    cpSync(join(projectRoot, part), join(copy, part), { recursive: true, filter: (path) => !isLocal(path) });
  }
  return copy;
}

export const terraform = (cwd: string, ...args: string[]) =>
  mustRun(findTool('terraform')!, [...args, '-no-color'], cwd);

export const init = (cwd: string) => terraform(cwd, 'init', `-plugin-dir=${terraformPluginDir()}`);

export interface Deployment {
  outputs: Record<string, any>;
  resources: { address: string; type: string; values: any }[];
  /** The attributes of each resource of a type. */
  all(type: string): any[];
  /** The function that serves a target. */
  function(target: string): any;
}

/** What may lie in a user's checkout, with names close to those that are uploaded. None of it may be. */
const STRAYS = [
  '.env',
  'journal/a.jsonl',
  'node_modules/a/b.js',
  'cli.pem',
  'client/key',
  'package',
  's',
  'shared-key',
];

/** Applies the module, or one of its examples. */
export async function deploy(variables: object, root = 'infra'): Promise<Deployment> {
  const checkout = copyCheckout();
  for (const name of STRAYS) writeTemp(name, 'private', checkout);
  const cwd = join(checkout, root);
  await init(cwd);
  return applyMocked(cwd, root === 'infra' ? './tests/mocks' : '../mocks', variables);
}

/** Applies a root module against a mock of Google, with the real schema and a real archive, and returns its state. */
export async function applyMocked(cwd: string, mocks: string, variables: object = {}): Promise<Deployment> {
  writeTemp('deploy/apply.tftest.hcl', `mock_provider "google" { source = "${mocks}" }\nrun "apply" {}\n`, cwd);
  const varFile = writeTemp('variables.tfvars.json', variables);
  const log = await terraform(cwd, 'test', '-test-directory=deploy', `-var-file=${varFile}`, '-json', '-verbose');
  const messages = log.trim().split('\n');
  const state = messages.map((line) => JSON.parse(line)).find(({ type }) => type === 'test_state').test_state;

  const resourcesOf = (module: any): any[] => [
    ...(module.resources ?? []),
    ...(module.child_modules ?? []).flatMap(resourcesOf),
  ];
  const resources = resourcesOf(state.root_module);
  const all = (type: string) =>
    resources
      .filter((resource) => resource.type === type)
      // A file to upload is named relative to the root module.
      .map(({ values }) => (values.source ? { ...values, source: join(cwd, values.source) } : values));

  return {
    outputs: Object.fromEntries(Object.entries<any>(state.outputs ?? {}).map(([name, { value }]) => [name, value])),
    resources,
    all,
    function: (target) =>
      all('google_cloudfunctions2_function').find(({ build_config }) => build_config[0].entry_point === target),
  };
}
