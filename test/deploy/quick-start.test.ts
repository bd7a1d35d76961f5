import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { findTool, projectRoot, startChild, writeTemp } from '../sandbox/index.js';
import { describeWith, useCluster } from '../sandbox/suite.js';
import { deploy } from './terraform.js';

describeWith(['terraform', 'kubectl', 'cluster'], "the deployment guide's first commands", () => {
  const cluster = useCluster();

  async function may(user: string, verb: string, group: string, resource: string): Promise<boolean> {
    const { body } = await cluster.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
      spec: { user, resourceAttributes: { verb, group, resource, namespace: 'default' } },
    });
    return body.status.allowed;
  }

  it('are five at most, and grant the running account, under both names, RBAC that operations.md can revoke', async () => {
    const guide = readFileSync(join(projectRoot, 'docs/deployment.md'), 'utf8');
    const commands = /```sh\n([^]*?)\n```/.exec(guide)![1]!.split('\n');
    expect(commands.length).toBeLessThanOrEqual(5);

    const variables = { project_id: 'acme', region: 'europe-west1', cluster: 'main' };
    const deployment = await deploy(variables, 'infra/examples/gke');
    // A mocked apply leaves no state for `terraform output` to read.
    const output = /output -raw (\w+)/.exec(commands.at(-1)!)![1]!;
    const terraform = writeTemp('terraform', `#!/bin/sh\necho '${deployment.outputs[output]}'\n`);
    chmodSync(terraform, 0o755);
    symlinkSync(join(projectRoot, 'dist/reclaim.js'), join(dirname(terraform), 'reclaim'));
    const PATH = [dirname(terraform), dirname(findTool('kubectl')!), process.env.PATH].join(delimiter);
    const env = { PATH, KUBECONFIG: cluster.kubeconfig };
    const { code, stderr } = await startChild('sh', ['-c', commands.at(-1)!], { cwd: projectRoot, env }).done;
    expect(code, stderr).toBe(0);

    const account = deployment.all('google_service_account').find(({ account_id }) => account_id.endsWith('-run'));
    for (const user of [account.email, account.unique_id]) {
      await expect.poll(() => may(user, 'patch', 'hnc.x-k8s.io', 'hierarchicalresourcequotas')).toBe(true);
      expect(await may(user, 'delete', '', 'pods')).toBe(false);
    }

    const revoke = /^kubectl delete .*$/m.exec(readFileSync(join(projectRoot, 'docs/operations.md'), 'utf8'))![0];
    expect(await startChild('sh', ['-c', revoke], { env }).done).toHaveProperty('code', 0);
    await expect.poll(() => may(account.email, 'patch', 'hnc.x-k8s.io', 'hierarchicalresourcequotas')).toBe(false);
  });
});
