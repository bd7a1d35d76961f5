import { readFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { systemClock } from '../../../shared/clock.js';
import { GkeLogin } from '../../../shared/cluster/gke.js';
import { gkeLogEntry, orphan, pushEnvelope, type Reply, startProxy, writeTemp } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { serve, startServer } from '../queue/events.support.js';
import { MINUTE } from '../harness.js';

const gke = { project: 'acme', location: 'europe-west1', cluster: 'main' };
const SCOPES = ['cloud-platform', 'userinfo.email'].map((scope) => `https://www.googleapis.com/auth/${scope}`);

describeWith(['cluster'], "a gke cluster, with stand-ins for Google's endpoints", () => {
  const cluster = useCluster();
  // It has an authority of its own, as the DNS endpoint has a public one.
  const dns = use(() => startProxy(cluster));
  let google: {
    tokens: string[];
    expiresIn: number;
    lookUp: Reply;
    scopes: string[][];
    lookUps: (string | undefined)[];
  };

  const standIn = use(() =>
    startServer(({ url, headers }, body) => {
      const { pathname, searchParams } = new URL(url!, 'http://127.0.0.1');
      if (pathname === '/v1/projects/acme/locations/europe-west1/clusters/main') {
        google.lookUps.push(headers.authorization);
        return google.lookUp;
      }
      if (!pathname.endsWith('/token')) return { status: 404, body: {} };
      google.scopes.push((searchParams.get('scopes') ?? new URLSearchParams(body).get('scope') ?? '').split(/[, ]/));
      const token = google.tokens.shift() ?? cluster.token;
      return { status: 200, body: { access_token: token, token_type: 'Bearer', expires_in: google.expiresIn } };
    }),
  );

  const hostOf = ({ url }: { url: string }) => new URL(url).host;
  const described = (allowExternalTraffic: boolean, ip: object = { publicEndpoint: hostOf(cluster) }): Reply => ({
    status: 200,
    body: {
      masterAuth: { clusterCaCertificate: readFileSync(cluster.caFile, 'base64') },
      controlPlaneEndpointsConfig: {
        dnsEndpointConfig: { endpoint: hostOf(dns), allowExternalTraffic },
        ipEndpointsConfig: ip,
      },
    },
  });

  /** Serves `reconcile` as on Cloud Run, and has it check one orphan. */
  async function reconcileOn(endpoint?: string): Promise<Reply> {
    const namespace = await cluster.namespace();
    await orphan(cluster, namespace, 'a');
    const reconcile = await serve('reconcile', {
      config: { clusters: [{ name: 'prod', gke: { ...gke, endpoint } }], rules: [{ preset: 'milo-quota' }] },
      env: {
        K_SERVICE: 'reconcile',
        GCE_METADATA_HOST: standIn.host,
        CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER: `${standIn.url}/`,
        NODE_EXTRA_CA_CERTS: dns.caFile,
      },
    });
    const entry = gkeLogEntry({ projectId: 'acme', location: 'europe-west1', cluster: 'main', namespace, name: 'a' });
    const reply = await reconcile.post(pushEnvelope(entry));
    expect(reconcile.output + JSON.stringify(reply)).not.toContain(cluster.token);
    return reply;
  }
  const planned = { status: 200, body: { ok: true, findings: [{ cluster: 'prod', outcome: 'planned' }] } };

  beforeEach(() => {
    dns.reset();
    google = { tokens: [], expiresIn: 3600, lookUp: described(true), scopes: [], lookUps: [] };
  });
  afterEach(() => void vi.unstubAllEnvs());

  it("uses the DNS endpoint without the cluster's CA, with one look-up and a token of both scopes", async () => {
    expect(await reconcileOn()).toMatchObject(planned);
    expect(dns.requests).not.toEqual([]);
    expect(google.scopes).toEqual([SCOPES]);
    expect(google.lookUps).toEqual([`Bearer ${cluster.token}`]);
  });

  it.each<[string, string | undefined, () => Reply]>([
    ['public address where the DNS endpoint is closed', undefined, () => described(false)],
    ['private address when asked to', 'private', () => described(true, { privateEndpoint: hostOf(cluster) })],
  ])("uses the %s, with the cluster's CA", async (_name, endpoint, lookUp) => {
    google.lookUp = lookUp();
    expect(await reconcileOn(endpoint)).toMatchObject(planned);
    expect(dns.requests).toEqual([]);
  });

  it('gets a new token when the server rejects one that has not expired', async () => {
    google.tokens = ['revoked'];
    expect(await reconcileOn()).toMatchObject(planned);
    expect(dns.requests[0]).toMatchObject({ status: 401, headers: { authorization: 'Bearer revoked' } });
  });

  it('names a refused look-up', async () => {
    const message = 'Required "container.clusters.get" permission(s)';
    google.lookUp = { status: 403, body: { error: { code: 403, message } } };
    expect((await reconcileOn()).body).toMatchObject({
      ok: false,
      errors: [{ cluster: 'prod', message: expect.stringContaining(message) }],
    });
  });

  it("renews an expiring token, follows a moved endpoint, and outlasts an outage of GKE's API", async () => {
    const credentials = {
      type: 'external_account',
      audience: 'sandbox',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `${standIn.url}/token`,
      credential_source: { file: writeTemp('subject', 'subject-token') },
    };
    vi.stubEnv('GOOGLE_APPLICATION_CREDENTIALS', writeTemp('credentials.json', credentials));
    vi.stubEnv('CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER', `${standIn.url}/`);
    vi.stubEnv('NO_PROXY', '127.0.0.1');
    Object.assign(google, { expiresIn: 1, tokens: Array.from({ length: 20 }, (_, index) => `token-${index}`) });
    let now = 0;
    const login = new GkeLogin(gke, 15_000, { ...systemClock, now: () => now });

    const first = await login.login();
    google.lookUp = described(false);
    const second = await login.login();
    expect(second.user.token).not.toBe(first.user.token);
    expect(second.cluster.server).toBe(dns.url);

    now += 10 * MINUTE;
    expect((await login.login()).cluster.server).toBe(cluster.url);

    now += 10 * MINUTE;
    google.lookUp = { status: 500, body: {} };
    const before = google.lookUps.length;
    expect((await login.login()).cluster.server).toBe(cluster.url);
    expect(google.lookUps.length).toBeGreaterThan(before);
  });
});
