import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { projectRoot } from '../sandbox/index.js';
import { describeWith } from '../sandbox/suite.js';
import { deploy } from './terraform.js';

const read = (file: string) => readFileSync(join(projectRoot, file), 'utf8');

/** released-addresses.txt has every address that a released module made from these. */
const variables = {
  project_id: 'acme',
  region: 'europe-west1',
  clusters: [
    { name: 'prod', gke: { project: 'acme', location: 'europe-west1', cluster: 'main' } },
    { name: 'm', server: 'https://m.example', tokenFile: '/secrets/token/latest' },
  ],
  rules: [{ preset: 'hnc-quota' }],
  operators: ['group:sre@example.com'],
  audit: { enabled: true, token_secret: 'audit-token' },
  watch: { enabled: true },
  unblock: { enabled: true },
  vpc: { network: 'n', subnetwork: 's' },
};

describeWith(['terraform'], 'an upgrade from version 0.1', () => {
  it('finds a place for every resource, so that none is destroyed', async () => {
    const blocks = read('infra/moved.tf').matchAll(/from = (\S+)\s+to += (\S+)/g);
    const moves = [...blocks].map(([, from, to]) => ({ from: from!, to: to! }));
    const moved = (address: string) => moves.reduce((now, { from, to }) => now.replace(from, to), address);
    const current = new Set((await deploy(variables)).resources.map(({ address }) => address));
    const released = read('test/deploy/released-addresses.txt').trim().split('\n');

    expect(released.filter((address) => !current.has(moved(address)))).toEqual([]);
    expect(moves.filter(({ from }) => !released.some((address) => address.startsWith(from)))).toEqual([]);
  });
});
