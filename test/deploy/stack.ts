import { startFunction, type Cluster, type FunctionOptions, type PubSub, type Served } from '../sandbox/index.js';
import { deploy, type Deployment } from './terraform.js';

/** What Terraform would create, as far as the sandbox can stand in for it. */
export interface Stack {
  deployment: Deployment;
  /** Serves a function with the entry point and environment that Terraform gives it. */
  serve(target: string, options?: FunctionOptions): Promise<Served>;
  stop(): Promise<void>;
}

/** Deploys in enforce mode for one cluster, `prod`, and creates the topics in the emulator. */
export async function startStack(
  cluster: Cluster,
  pubsub: PubSub,
  rules: object[],
  variables?: object,
): Promise<Stack> {
  const deployment = await deploy({
    project_id: pubsub.project,
    region: 'europe-west1',
    mode: 'enforce',
    clusters: [{ name: 'prod', server: cluster.url, caFile: '/secrets/ca/latest', tokenFile: '/secrets/token/latest' }],
    rules,
    ...variables,
  });
  for (const { name } of deployment.all('google_pubsub_topic')) await pubsub.topic(name);

  const served: Served[] = [];
  return {
    deployment,
    async serve(target, options) {
      const { build_config, service_config } = deployment.function(target);
      const env = { ...service_config[0].environment_variables, ...pubsub.env };
      // In place of the secret mounts.
      env.RECLAIM_CONFIG = env.RECLAIM_CONFIG.replace('/secrets/ca/latest', cluster.caFile);
      env.RECLAIM_CONFIG = env.RECLAIM_CONFIG.replace('/secrets/token/latest', cluster.tokenFile);
      const instance = await startFunction(build_config[0].entry_point, {
        ...options,
        // Cloud Run sets the last two.
        env: { ...env, K_SERVICE: deployment.function(target).name, NODE_ENV: 'production' },
      });
      served.push(instance);
      return instance;
    },
    stop: async () => void (await Promise.all(served.map((instance) => instance.stop()))),
  };
}
