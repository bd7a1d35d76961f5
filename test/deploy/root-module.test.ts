import { mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/load.js';
import { tempDir, terraformPluginDir, writeTemp } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';
import { mustRun } from './must-run.js';
import { applyMocked, copyCheckout, type Deployment, terraform } from './terraform.js';

const MEMORY = { reconcile: '8Gi', sweep: '4Gi', admin: '4097Mi', watch: '16G', unblock: '17Gi', audit: '32Gi' };

const rootModule = (repository: string) => `
terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "~> 8.0" }
  }
}

# Its output is unknown until the apply, as a new cluster's attributes are.
resource "terraform_data" "cluster" {
  input = { name = "main", location = "europe-west1-b", url = "https://new.example" }
}

module "reclaim" {
  source = "git::file://${repository}//infra"

  project_id     = "acme"
  region         = "europe-west1"
  config_version = 1
  rules          = [{ preset = "hnc-quota" }]
  clusters = [
    { name = "prod", gke = { project = "acme", location = terraform_data.cluster.output.location, cluster = terraform_data.cluster.output.name } },
    { name = "lab", server = terraform_data.cluster.output.url, tokenFile = "/secrets/token/latest", gke = null },
  ]
  audit   = { enabled = true, token_secret = "audit-token" }
  watch   = { enabled = true }
  unblock = { enabled = true }
  sizing  = { for target, memory in ${JSON.stringify(MEMORY)} : target => { memory = memory } }
}`;

/** conda-forge has no Google provider 8, so 7 stands in under that number. That tests only the version constraints. */
function pluginsWithGoogle8(): string {
  const [from, to] = [terraformPluginDir()!, tempDir()];
  for (const path of readdirSync(from, { recursive: true, encoding: 'utf8' })) {
    const link = join(to, path.replace(/google\/7[\d.]+/, 'google/8.0.0'));
    if (statSync(join(from, path)).isDirectory()) mkdirSync(link, { recursive: true });
    else symlinkSync(join(from, path), link);
  }
  return to;
}

describeWith(['terraform'], 'a root module that takes the module from git, with nothing built', () => {
  let deployment: Deployment;
  beforeAll(async () => {
    const repository = copyCheckout();
    const commit = 'git -c user.name=test -c user.email=test@example.com commit --quiet --message test';
    await mustRun('sh', ['-c', `git init --quiet && git add . && ${commit}`], repository);
    const cwd = dirname(writeTemp('main.tf', rootModule(repository)));
    await terraform(cwd, 'init', `-plugin-dir=${pluginsWithGoogle8()}`);
    deployment = await applyMocked(cwd, './.terraform/modules/reclaim/infra/examples/mocks');
  });

  it('hears a cluster that the same apply makes', () => {
    const [sink] = deployment.all('google_logging_project_sink');
    expect(sink.filter).toContain('location="europe-west1-b" AND resource.labels.cluster_name="main"');
    expect(deployment.all('google_secret_manager_secret_iam_member').map(({ secret_id }) => secret_id)).toContain(
      'token',
    );
  });

  it("accepts config_version, writes no version, and names the shards' subscription", () => {
    const config = deployment.function('reconcile').service_config[0].environment_variables.RECLAIM_CONFIG;
    expect(JSON.parse(config)).not.toHaveProperty('version');
    expect(parseConfig(config)).toMatchObject({
      clusters: [{ gke: { cluster: 'main' } }, { server: 'https://new.example' }],
      pubsub: { shardsSubscription: 'kube-reclaim-shards' },
    });
  });

  it('gives each function the CPUs that Cloud Run demands for its memory', () => {
    const cpus = Object.keys(MEMORY).map((target) => deployment.function(target).service_config[0].available_cpu);
    expect(cpus).toEqual(['2', '1', '2', '4', '6', '8']);
  });
});
