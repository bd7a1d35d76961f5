import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import {
  claimFor,
  findTool,
  httpProxy,
  projectRoot,
  reclaim,
  startChild,
  startProxy,
  writeTemp,
  type ChildOptions,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';

const EXEC_API = 'client.authentication.k8s.io/v1';

describeWith(['cluster', 'kubectl'], 'a kubeconfig, beside kubectl', () => {
  const cluster = useCluster();
  const gateway = use(() => startProxy(cluster));
  beforeEach(() => gateway.reset());
  beforeAll(async () => void (await cluster.create(claimFor(await cluster.create(httpProxy('default', 'a'))))));

  const LIST = ['get', '--raw', '/apis/quota.miloapis.com/v1alpha1/resourceclaims'];
  const SWEEP = ['sweep', '--preset', 'milo-quota'];
  const programs = {
    kubectl: (options: ChildOptions) => startChild(findTool('kubectl')!, LIST, options).done,
    reclaim: (options: ChildOptions) => reclaim(SWEEP, options),
  };

  /** Has each program read the claims, and returns what `observe` makes of each attempt. */
  async function both<T>(env: ChildOptions['env'], observe: (exit: { ok: boolean; output: string }) => T) {
    const seen: Record<string, T> = {};
    for (const [name, run] of Object.entries(programs)) {
      const { code, stdout, stderr } = await run({ env });
      seen[name] = observe({ ok: code === 0, output: stdout + stderr });
    }
    return seen;
  }
  const same = <T>(value: T) => ({ kubectl: value, reclaim: value });
  const outcome = ({ ok, output }: { ok: boolean; output: string }) => ok || output;

  const document = ({ user = { token: cluster.token }, place = {} }: { user?: object; place?: object } = {}) => ({
    clusters: [{ name: 'lab', cluster: { server: cluster.url, 'certificate-authority': cluster.caFile, ...place } }],
    users: [{ name: 'lab', user }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  });
  const files = (...contents: (object | string)[]) => ({
    KUBECONFIG: contents.map((content) => writeTemp('kubeconfig', content)).join(delimiter),
  });
  const adding = (list: 'clusters' | 'contexts' | 'users', entry: object) => ({
    ...document(),
    [list]: [entry, ...document()[list]],
  });
  const asYaml = (clusterLines: string, rest = '') => `${rest}
clusters:
  - name: lab
    cluster:
      server: ${cluster.url}
      ${clusterLines}
users: [{ name: lab, user: { token: "${cluster.token}" } }]
contexts: [{ name: lab, context: { cluster: lab, user: lab } }]
current-context: lab
`;

  it.each<[string, () => (object | string)[]]>([
    ['an unrelated cluster with no server', () => [adding('clusters', { name: 'old', cluster: { server: '' } })]],
    ['an unrelated cluster with nothing in it', () => [adding('clusters', { name: 'old', cluster: null })]],
    ['an unrelated context with no cluster', () => [adding('contexts', { name: 'old', context: { user: 'lab' } })]],
    [
      'an unrelated user whose token file is gone',
      () => [adding('users', { name: 'old', user: { tokenFile: 'gone' } })],
    ],
    ['an entry with no name', () => [adding('users', { user: {} })]],
    ['a file of comments before it', () => ['# Nothing here yet.\n', document()]],
    [
      'a file whose lists are null before it',
      () => [{ clusters: null, users: null, 'current-context': '' }, document()],
    ],
    ['fields that are empty', () => [document({ user: { token: cluster.token, as: '', tokenFile: '', exec: null } })]],
    [
      'a token beside a plugin that is missing',
      () => [document({ user: { token: cluster.token, exec: exec('gone') } })],
    ],
    ['a key written twice', () => [asYaml('insecure-skip-tls-verify: true', 'current-context: old')]],
    ['yes for true', () => [asYaml('insecure-skip-tls-verify: yes')]],
    ['a merge key', () => [asYaml('<<: *trust', `trust: &trust { certificate-authority: ${cluster.caFile} }`)]],
    ['a second document', () => [`${asYaml('insecure-skip-tls-verify: true')}---\n`]],
  ])('works with %s', async (_name, contents) => {
    expect(await both(files(...contents()), outcome)).toEqual(same(true));
  });

  it.each<[string, () => object | string, RegExp]>([
    ['its own cluster has no server', () => document({ place: { server: '' } }), /cluster "lab".*server/],
    [
      'its own context has no cluster',
      () => ({ ...document(), contexts: [{ name: 'lab' }] }),
      /context "lab".*cluster/,
    ],
    ['it is not YAML', () => `users: [{ token: hunter2 ]`, /cannot read the kubeconfig .*: line 1/],
  ])('is refused, without quoting it, if %s', async (_name, content, cause) => {
    const { code, stderr } = await programs.reclaim({ env: files(content()) });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(cause) });
    expect(stderr).not.toContain('hunter2');
  });

  it('is refused if it names groups but no user to act as', async () => {
    const env = files(document({ user: { token: cluster.token, 'as-groups': ['viewers'] } }));
    expect(await both(env, outcome)).toEqual({
      kubectl: expect.stringContaining('without impersonating a user'),
      reclaim: expect.stringMatching(/user "lab".*need "as"/),
    });
  });

  it('is refused if it names an authority and also skips verification', async () => {
    const env = files(document({ place: { 'insecure-skip-tls-verify': true } }));
    expect(await both(env, outcome)).toEqual({
      kubectl: expect.stringContaining('insecure flag is not allowed'),
      reclaim: expect.stringMatching(/cluster "lab".*insecure-skip-tls-verify/),
    });
  });

  it('puts a client certificate before a plugin', async () => {
    const { certFile, keyFile } = cluster.clientCert();
    const user = { 'client-certificate': certFile, 'client-key': keyFile, exec: exec('gone') };
    expect(await both(files(document({ user })), outcome)).toEqual(same(true));
  });

  it('sends an OIDC token until it expires, and then says how to renew it', async () => {
    const logIn = async (exp: number) => {
      const token = ['{}', JSON.stringify({ exp }), 'x'].map((part) => Buffer.from(part).toString('base64url'));
      const config = {
        'id-token': token.join('.'),
        'client-id': 'a',
        'refresh-token': 'b',
        'idp-issuer-url': gateway.url,
      };
      const place = { server: gateway.url, 'certificate-authority': gateway.caFile };
      const env = files(document({ user: { 'auth-provider': { name: 'oidc', config } }, place }));
      const { stderr } = await programs.reclaim({ env });
      return { stderr, sent: gateway.requests.splice(0)[0]?.headers.authorization === `Bearer ${token.join('.')}` };
    };
    expect(await logIn(Date.now() / 1000 + 3600)).toMatchObject({ sent: true });
    expect(await logIn(1)).toEqual({ sent: false, stderr: expect.stringMatching(/expired.*any kubectl command/) });
  });

  it.each([false, true])('asks for gzip unless it says disable-compression: %s', async (disabled) => {
    const place = { server: gateway.url, 'certificate-authority': gateway.caFile, 'disable-compression': disabled };
    const asked = () => gateway.requests.at(-1)!.headers['accept-encoding'];
    expect(await both(files(document({ place })), asked)).toEqual(same(disabled ? undefined : 'gzip'));
  });

  it.each(['', 'http://'])('keeps its token from a plain server, written as "%sHOST"', async (scheme) => {
    const tokens: unknown[] = [];
    const server = createServer(({ headers }, response) => {
      tokens.push(headers.authorization);
      response.writeHead(403).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const env = files(document({ place: { server: `${scheme}127.0.0.1:${(server.address() as AddressInfo).port}` } }));
    expect(await both(env, () => new Set(tokens.splice(0)))).toEqual(same(new Set([undefined])));
  });

  it('acts as the user, UID, groups and extras that it names', async () => {
    const user = {
      token: cluster.token,
      as: 'stranger',
      'as-uid': '1234',
      'as-groups': ['auditors', 'system:masters'],
      'as-user-extra': { 'example.com/Reason': ['drill'], scopes: ['a', 'b'] },
    };
    const env = files(document({ user, place: { server: gateway.url, 'certificate-authority': gateway.caFile } }));
    const { kubectl, reclaim } = await both(env, () => {
      const headers = Object.entries(gateway.requests.at(-1)!.headers).filter(([name]) => /^impersonate-/.test(name));
      return { headers: Object.fromEntries(headers) };
    });
    expect(Object.keys(kubectl!.headers)).toHaveLength(5);
    expect(reclaim).toEqual(kubectl);
    // Only its second group lets a stranger read claims.
    expect(await both(files(document({ user })), outcome)).toEqual(same(true));
  });

  describe('and a proxy', () => {
    /** Tunnels every CONNECT to the cluster, and counts them. */
    async function startTunnel() {
      const { hostname, port } = new URL(cluster.url);
      let tunnels = 0;
      const server = createServer().on('connect', (_request, client) => {
        tunnels++;
        const upstream = connect(Number(port), hostname, () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
        for (const socket of [client, upstream]) socket.on('error', () => {});
        client.pipe(upstream).pipe(client);
      });
      await once(server.listen(0, hostname), 'listening');
      onTestFinished(() => void server.close());
      const wasUsed = () => [tunnels > 0, (tunnels = 0)][0];
      return { address: `${hostname}:${(server.address() as AddressInfo).port}`, wasUsed };
    }

    // 0.0.0.0 leads to this machine too, but is not exempt from proxies as a loopback address is.
    it.each<[string, string, (address: string) => Record<string, string>, boolean]>([
      ['HTTPS_PROXY', '0.0.0.0', (address) => ({ HTTPS_PROXY: `http://${address}` }), true],
      ['https_proxy with no scheme', '0.0.0.0', (address) => ({ https_proxy: address }), true],
      ['NO_PROXY for others', '0.0.0.0', (address) => ({ HTTPS_PROXY: address, NO_PROXY: '10.0.0.0/8,.svc' }), true],
      ['NO_PROXY for the address', '0.0.0.0', (address) => ({ HTTPS_PROXY: address, NO_PROXY: 'a, 0.0.0.0' }), false],
      ['NO_PROXY for its network', '0.0.0.0', (address) => ({ HTTPS_PROXY: address, no_proxy: '0.0.0.0/8' }), false],
      ['only HTTP_PROXY and ALL_PROXY', '0.0.0.0', (address) => ({ HTTP_PROXY: address, ALL_PROXY: address }), false],
      ['a server on loopback', '127.0.0.1', (address) => ({ HTTPS_PROXY: address }), false],
    ])('takes the same way with %s', async (_name, host, variables, proxied) => {
      const { address, wasUsed } = await startTunnel();
      const place = { server: `https://${host}:${new URL(cluster.url).port}`, 'tls-server-name': 'localhost' };
      const env = { ...files(document({ place })), ...variables(address) };
      expect(await both(env, (exit) => [outcome(exit), wasUsed()])).toEqual(same([true, proxied]));
    });

    it('goes through a SOCKS proxy', async () => {
      const { hostname, port } = new URL(cluster.url);
      let tunnels = 0;
      const server = createTcpServer(async (client) => {
        client.on('error', () => {});
        // It needs no password, and grants whatever is asked with a connection to the cluster.
        for (const reply of [
          [5, 0],
          [5, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        ]) {
          await once(client, 'data');
          client.write(Uint8Array.from(reply));
        }
        tunnels++;
        client.pipe(connect(Number(port), hostname).on('error', () => {})).pipe(client);
      });
      await once(server.listen(0, hostname), 'listening');
      onTestFinished(() => void server.close());
      const place = { 'proxy-url': `socks5://${hostname}:${(server.address() as AddressInfo).port}` };
      const seen = await both(files(document({ place })), (exit) => [outcome(exit), tunnels > 0, (tunnels = 0)]);
      expect(seen).toEqual(same([true, true, 0]));
    });

    it("puts the cluster's proxy-url before NO_PROXY", async () => {
      const { address, wasUsed } = await startTunnel();
      const env = { ...files(document({ place: { 'proxy-url': `http://${address}` } })), NO_PROXY: '*' };
      expect(await both(env, (exit) => [outcome(exit), wasUsed()])).toEqual(same([true, true]));
    });
  });

  const exec = (command: string, more?: object) => ({
    apiVersion: EXEC_API,
    command,
    interactiveMode: 'IfAvailable',
    ...more,
  });

  /** A plugin that runs these shell lines, notes what it was told, and prints the administrator's token. */
  function plugin(lines = '') {
    const credential = { apiVersion: EXEC_API, kind: 'ExecCredential', status: { token: cluster.token } };
    const script = `#!/bin/sh\n${lines}\necho "$KUBERNETES_EXEC_INFO" >> "$0.log"\necho '${JSON.stringify(credential)}'\n`;
    const command = writeTemp('login.sh', script);
    chmodSync(command, 0o755);
    const calls = () =>
      readFileSync(`${command}.log`, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    return { command, calls };
  }

  describe('and a plugin', () => {
    it.each([false, true])('tells it the same, with provideClusterInfo: %s', async (provideClusterInfo) => {
      const { command, calls } = plugin('[ "$1 $REALM" = "--quiet lab" ] || exit 1');
      const more = { provideClusterInfo, args: ['--quiet'], env: [{ name: 'REALM', value: 'lab' }] };
      const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'lab' } }];
      const place = { 'tls-server-name': 'localhost', extensions };
      expect(await both(files(document({ user: { exec: exec(command, more) }, place })), outcome)).toEqual(same(true));
      expect(calls().length).toBeGreaterThan(1);
      expect(calls().at(-1)).toEqual(calls()[0]);
    });

    it.each<[string, () => object, string]>([
      [
        'its install hint',
        () => exec('no-such-plugin', { installHint: 'Ask for the lab kit.' }),
        'Ask for the lab kit',
      ],
      ['its last words', () => exec(plugin('echo "session expired" >&2; exit 3').command), 'session expired'],
      ['that it needs a terminal', () => exec(plugin().command, { interactiveMode: 'Always' }), 'not a terminal'],
    ])('fails with %s', async (_name, settings, words) => {
      expect(await both(files(document({ user: { exec: settings() } })), outcome)).toEqual(
        same(expect.stringContaining(words)),
      );
    });

    it('is ended after requestTimeout when nobody is watching', async () => {
      const env = files(document({ user: { exec: exec(plugin('exec sleep 600').command) } }));
      const { stdout, stderr } = await reclaim([...SWEEP, '--config', writeTemp('c.yaml', { requestTimeout: '1s' })], {
        env,
      });
      expect(stdout + stderr).toContain('no answer within 1s');
    });

    // util-linux's script(1) provides the terminal.
    it.runIf(process.platform === 'linux' && existsSync('/usr/bin/script')).each(['kubectl', 'reclaim'])(
      'on a terminal, %s shows its prompt, passes it the answer, and waits',
      async (name) => {
        const { command, calls } = plugin('printf "Code: " >&2; sleep 7; read -r code; [ "$code" = 4711 ] || exit 1');
        const config = writeTemp('reclaim.yaml', { requestTimeout: '5s' });
        const line =
          name === 'kubectl'
            ? [findTool('kubectl'), ...LIST]
            : [process.execPath, join(projectRoot, 'dist/reclaim.js'), ...SWEEP, '--config', config];
        const { code, stdout } = await startChild('script', ['-qec', line.join(' '), '/dev/null'], {
          env: { ...files(document({ user: { exec: exec(command) } })), TERM: 'xterm' },
          input: '4711\n',
        }).done;
        expect(code, stdout).toBe(0);
        expect(stdout).toContain('Code: ');
        expect(calls()).toMatchObject([{ spec: { interactive: true } }]);
      },
    );
  });
});
