import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cachePath, draft } from './cache.js';
import { ENVTEST_ENTRY, envtestArchive, installEnvtest } from './envtest.js';

const KUBERNETES = ['kubernetes-server=1.34.3', 'etcd=3.4.16'];
const TERRAFORM_PROVIDERS = ['terraform-provider-google=7.33', 'terraform-provider-archive'];

interface Recipe {
  program: string;
  packages: string[];
  /** What `--version` must print, where not every version will do. */
  version?: RegExp;
}

const TOOLS = {
  terraform: { program: 'terraform', packages: ['terraform'] },
  tflint: { program: 'tflint', packages: ['tflint'] },
  kubectl: { program: 'kubectl', packages: ['kubernetes-client=1.34'] },
  helm: { program: 'helm', packages: ['kubernetes-helm=4'] },
  buildah: { program: 'buildah', packages: ['buildah=1.43'] },
  node24: { program: 'node', packages: ['nodejs=24'], version: /^v24\./ },
  'kube-controller-manager': { program: 'kube-controller-manager', packages: KUBERNETES },
  'kube-scheduler': { program: 'kube-scheduler', packages: KUBERNETES },
} satisfies Record<string, Recipe>;

export type Tool = keyof typeof TOOLS;

/** What conda-forge lacks: each program's package in Debian 12, and its folder there. */
const DEBIAN_TOOLS = {
  prometheus: ['prometheus', 'usr/bin'],
  promtool: ['prometheus', 'usr/bin'],
  umoci: ['umoci', 'usr/bin'],
  netavark: ['netavark', 'usr/lib/podman'],
} as const;

export interface ControlPlane {
  etcd: string;
  apiserver: string;
  controllerManager?: string;
}

export const HOW_TO_GET_A_CLUSTER =
  'set KUBEBUILDER_ASSETS to a directory with etcd and kube-apiserver, or install micromamba';

/** The path of a tool, installing it from conda-forge when that is the only way. */
export function findTool(name: Tool): string | undefined {
  const { program, packages, version }: Recipe = TOOLS[name];
  const fits = (path: string) =>
    !version || version.test(spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout ?? '');
  const search = () => programsIn([...assets(), condaBin(packages), ...searchPath()], program).find(fits);
  return search() ?? (condaInstall(packages) ? search() : undefined);
}

/** The path of a tool, from its Debian package if need be. That is only unpacked, as installing it could start a service. */
export function findDebianTool(program: keyof typeof DEBIAN_TOOLS): string | undefined {
  const [name, folder] = DEBIAN_TOOLS[program];
  const entry = `debian-${name}`;
  const search = () => programsIn([join(cachePath(entry), folder), ...searchPath()], program)[0];
  if (search()) return search();

  const { dir, publish, discard } = draft(entry);
  const { status } = spawnSync('sh', ['-c', `apt-get download ${name} && dpkg --extract *.deb .`], { cwd: dir });
  (status === 0 ? publish : discard)();
  return search();
}

export const findChromium = (): string | undefined =>
  ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) => programsIn(searchPath(), name))[0];

/** A directory for `terraform init -plugin-dir`, so that Terraform needs no registry. */
export function terraformPluginDir(): string | undefined {
  return condaInstall(TERRAFORM_PROVIDERS) ? join(condaPrefix(TERRAFORM_PROVIDERS), 'plugins') : undefined;
}

let controlPlane: Promise<ControlPlane | undefined> | undefined;

/** etcd and kube-apiserver, from the first source that has both. */
export function findControlPlane(): Promise<ControlPlane | undefined> {
  return (controlPlane ??= (async () => installedControlPlane() ?? (await installControlPlane()))());
}

/** Java, and the Pub/Sub emulator of the Cloud SDK. */
export function findPubSubEmulator(): { java: string; jar: string } | undefined {
  const [java] = programsIn(searchPath(), 'java');
  const roots = programsIn(searchPath(), 'gcloud').map((gcloud) => dirname(dirname(realpathSync(gcloud))));
  const jar = [process.env.CLOUDSDK_ROOT_DIR, ...roots]
    .flatMap((root) => (root ? [join(root, 'platform/pubsub-emulator/lib')] : []))
    .flatMap((lib) => (existsSync(lib) ? readdirSync(lib).map((file) => join(lib, file)) : []))
    .find((file) => /pubsub-emulator[^/]*\.jar$/.test(file));
  // macOS has a `java` that only says to install Java.
  return java && jar && spawnSync(java, ['-version']).status === 0 ? { java, jar } : undefined;
}

function installedControlPlane(): ControlPlane | undefined {
  for (const dirs of [assets(), [condaBin(KUBERNETES)], [cachePath(ENVTEST_ENTRY)], searchPath()]) {
    const [etcd] = programsIn(dirs, 'etcd');
    const [apiserver] = programsIn(dirs, 'kube-apiserver');
    const [controllerManager] = programsIn(dirs, 'kube-controller-manager');
    if (etcd && apiserver) return { etcd, apiserver, controllerManager };
  }
  return undefined;
}

async function installControlPlane(): Promise<ControlPlane | undefined> {
  const archive = envtestArchive();
  if (!condaInstall(KUBERNETES) && archive) {
    console.error(`Downloading ${archive.url} (once)`);
    await installEnvtest(archive).catch((error: Error) => console.error(`Could not install it: ${error.message}`));
  }
  return installedControlPlane();
}

const assets = () => (process.env.KUBEBUILDER_ASSETS ? [process.env.KUBEBUILDER_ASSETS] : []);
const searchPath = () => (process.env.PATH ?? '').split(delimiter).filter(Boolean);

function programsIn(dirs: string[], program: string): string[] {
  return dirs.map((dir) => join(dir, program)).filter(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

// The entry is named after what it holds, so changing a version installs afresh.
const condaEntry = (packages: string[]) => packages.join('_').replaceAll('=', '-');
const condaPrefix = (packages: string[]) => cachePath(condaEntry(packages));
const condaBin = (packages: string[]) => join(condaPrefix(packages), 'bin');

/** Whether the packages are in the cache, after installing them if need be. */
function condaInstall(packages: string[]): boolean {
  if (existsSync(condaPrefix(packages))) return true;
  const [conda] = ['micromamba', 'mamba', 'conda'].flatMap((name) => programsIn(searchPath(), name));
  if (!conda) return false;

  console.error(`Installing ${packages.join(' ')} from conda-forge (once)`);
  const { dir, publish, discard } = draft(condaEntry(packages));
  // micromamba refuses a directory that it didn't make.
  discard();
  const args = ['create', '--yes', '--quiet', '--prefix', dir, '--override-channels', '--channel', 'conda-forge'];
  const { status, stderr } = spawnSync(conda, [...args, ...packages], { encoding: 'utf8', timeout: 900_000 });
  if (status === 0) {
    publish();
  } else {
    discard();
    console.error(`Could not install them: ${stderr}`);
  }
  return existsSync(condaPrefix(packages));
}
