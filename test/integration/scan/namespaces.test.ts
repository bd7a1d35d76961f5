import { dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { defineConfig, type Problem, scan } from '../../../shared/index.js';
import {
  aggregatedApi,
  CLEANUP,
  configMap,
  conversionBy,
  crd,
  eventually,
  findTool,
  freePort,
  headlessService,
  heldWidget,
  type KubeObject,
  namespaceObject,
  pod,
  startChild,
  startControllerManager,
  twoVersionCrd,
  webhookConfiguration,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { startRefusingWebhook } from './refusing-webhook.js';
import { armAndSweep, AT_ONCE, chainsOf, PATIENCE, reportOf, run, suggest, summaryOf, untilGone } from './support.js';

const GADGETS = twoVersionCrd('gadgets.example.com', 'Gadget');
const CONTROLLERS = ['namespace-controller', 'persistentvolumeclaim-protection-controller'];

describeWith(['cluster', 'controllers', 'kubectl'], 'a Namespace that the real controller cannot finish', () => {
  const cluster = useCluster({ crds: [crd({ group: 'example.com', kind: 'Widget' }), GADGETS] });
  const webhook = use(startRefusingWebhook);
  use(async () => startControllerManager(cluster, CONTROLLERS, ['--kube-api-qps=500', '--kube-api-burst=500']));

  /** Deletes it, and waits until the namespace controller has had its say. Returns the conditions that are True. */
  async function strand(name: string): Promise<string[]> {
    await cluster.delete(namespaceObject(name));
    return eventually(async () => {
      const { conditions } = (await cluster.get(namespaceObject(name)))!.status;
      expect(conditions).toHaveLength(5);
      return conditions.flatMap(({ type, status }: any) => (status === 'True' ? type : []));
    }, PATIENCE);
  }

  /** Checks that `scan` and `explain` both trace the Namespace along these chains, and returns what bears on it. */
  async function trace(name: string, chains: string[]): Promise<Problem[]> {
    const isItself = ({ type, object }: Problem) => type === 'stuck-namespace' && object.name === name;
    const [scanned, explained] = await Promise.all([
      scan(defineConfig({ clusters: [{ name: 'lab', kubeconfig: { path: cluster.kubeconfig } }] }), { stuckFor: 0 }),
      reportOf(cluster, 'explain', `namespace/${name}`),
    ]);
    const problems = scanned.problems.filter((each) => isItself(each) || each.blocks.includes(`Namespace/${name}`));
    expect(problems.filter(isItself).map(chainsOf)).toEqual([chains]);
    expect(explained.problems.filter(isItself).map(chainsOf)).toEqual([chains]);
    expect(explained.problems.map(summaryOf).sort()).toEqual(problems.map(summaryOf).sort());
    return problems;
  }

  async function cure(name: string): Promise<string[]> {
    const released = await armAndSweep(cluster, await suggest(cluster, '-n', name));
    await untilGone(cluster, namespaceObject(name));
    return released;
  }

  async function fix(name: string): Promise<string[]> {
    const { code, stdout } = await run(cluster, 'fix', `namespace/${name}`, ...AT_ONCE, '--apply', '--yes');
    expect([code, stdout]).toEqual([0, expect.stringMatching(new RegExp(`\nNamespace ${name} is free, and gone.\n$`))]);
    return stdout.match(/(?<=^Step \d\. ).*/gm)!;
  }

  async function paste(command: string | undefined): Promise<void> {
    const env = { KUBECONFIG: cluster.kubeconfig, PATH: `${dirname(findTool('kubectl')!)}:${process.env.PATH}` };
    const { code, stderr } = await startChild('sh', ['-c', command!], { env }).done;
    expect(code, stderr).toBe(0);
  }

  describe.concurrent('is traced and freed', { timeout: 300_000 }, () => {
    it('when a custom resource holds the finalizer of an uninstalled operator', async () => {
      const [, widget] = await cluster.createAll([namespaceObject('blog'), heldWidget('blog', 'theme')]);
      const bystander = await cluster.create(heldWidget('default', 'theme'));
      expect(await strand('blog')).toContain('NamespaceFinalizersRemaining');

      expect((await trace('blog', ['Widget/theme']))[0]).toMatchObject({
        type: 'stuck-finalizer',
        cluster: 'lab',
        finalizer: CLEANUP,
        object: { group: 'example.com', kind: 'Widget', namespace: 'blog', name: 'theme', uid: widget.metadata.uid },
        managers: ['sandbox'],
        blocks: ['Namespace/blog'],
        risk: expect.stringContaining('unknown'),
      });
      expect(await cure('blog')).toEqual(['Widget/theme']);
      expect(await cluster.get(bystander)).toEqual(bystander);
    });

    it('when a leftover webhook refuses the patch, and the webhook comes first', async () => {
      const healthy = { name: 'kept.example.com', clientConfig: { service: { name: 'alive' } }, rules: [] };
      const hooks = webhookConfiguration('widget-operator', 'shop', {}, healthy);
      const cart = heldWidget('shop', 'cart');
      await cluster.createAll([namespaceObject('shop'), cart, headlessService('default', 'alive'), hooks]);
      await strand('shop');
      await expect(cluster.patch(cart, { metadata: { finalizers: null } })).rejects.toThrow('failed calling webhook');

      const problems = await trace('shop', ['Widget/cart → ValidatingWebhookConfiguration/widget-operator']);
      expect(problems.map(({ type }) => type)).toEqual(['dead-webhook', 'stuck-finalizer', 'stuck-namespace']);
      expect(problems[0].blocks).toEqual(['Namespace/shop', 'Widget/shop/cart']);
      const { stdout } = await run(cluster, 'explain', 'ns/shop');
      expect(stdout).toMatch(/^1\. A webhook refuses writes.*^2\. The finalizer.*First deal with cause 1\./ms);
      expect(stdout).toMatch(
        /\n {2}reclaim fix namespace\/shop --stuck-for \w+ --apply --kubeconfig \S+ --context lab\n$/,
      );

      expect(await cure('shop')).toEqual(['ValidatingWebhookConfiguration/widget-operator', 'Widget/cart']);
      expect((await cluster.get(hooks))!.webhooks).toMatchObject([{ name: 'kept.example.com' }]);
    });

    it('when a pod has a finalizer, and all five conditions read False', async () => {
      await cluster.createAll([namespaceObject('batch'), pod('batch', 'job', { metadata: { finalizers: [CLEANUP] } })]);
      expect(await strand('batch')).toEqual([]);

      expect((await trace('batch', ['Pod/job'])).at(-1)!.reason).toContain('although all its conditions read False');
      expect(await cure('batch')).toEqual(['Pod/job']);
    });

    it('by fix, also of what is deleted only after its pods, and of a webhook for */*', async () => {
      const everything = {
        rules: [{ operations: ['UPDATE'], apiGroups: ['*'], apiVersions: ['*'], resources: ['*/*'] }],
      };
      await cluster.createAll([
        namespaceObject('waves'),
        pod('waves', 'job', { metadata: { finalizers: [CLEANUP] } }),
        heldWidget('waves', 'w'),
      ]);
      await strand('waves');
      const hooks = await cluster.create(webhookConfiguration('everything', 'waves', everything));

      expect(await fix('waves')).toEqual([
        'Delete ValidatingWebhookConfiguration everything',
        `Remove the finalizer ${CLEANUP} from Pod waves/job`,
        `Remove the finalizer ${CLEANUP} from Widget waves/w`,
      ]);
      expect(await cluster.exists(hooks)).toBe(false);
    });

    it('only by hand, when a policy or a live webhook refuses a deletion', async () => {
      const { url, caBundle } = webhook;
      const rulesFor = (resource: string) => [
        { operations: ['DELETE'], apiGroups: [''], apiVersions: ['v1'], resources: [resource] },
      ];
      const hook = (name: string, resource: string, clientConfig: object) => {
        const configuration = webhookConfiguration(name, 'refused', {
          name: `${name}.example.com`,
          rules: rulesFor(resource),
        });
        configuration.webhooks[0].clientConfig = clientConfig;
        return configuration;
      };
      const policy = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: 'no-deletes' } };
      const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'refused' } };
      const left = ['ConfigMap', 'Secret', 'ServiceAccount', 'LimitRange'].map((kind) => ({
        ...configMap('refused', 'left'),
        kind,
      }));
      await cluster.createAll([
        namespaceObject('refused'),
        ...left,
        hook('denying', 'configmaps', { url, caBundle }),
        hook('untrusted', 'secrets', { url }),
        hook('silent', 'serviceaccounts', { url: `https://127.0.0.1:${await freePort()}` }),
        {
          ...policy,
          kind: 'ValidatingAdmissionPolicy',
          spec: {
            matchConstraints: { namespaceSelector, resourceRules: rulesFor('limitranges') },
            validations: [{ expression: 'false' }],
          },
        },
        {
          ...policy,
          kind: 'ValidatingAdmissionPolicyBinding',
          spec: { policyName: 'no-deletes', validationActions: ['Deny'] },
        },
      ]);
      await eventually(
        async () => (await cluster.request('DELETE', `${await cluster.pathOf(left[3])}?dryRun=All`)).status === 422,
        PATIENCE,
      );
      await strand('refused');

      const report = await reportOf(cluster, 'explain', 'namespace/refused');
      expect(
        report.problems[0].causes!.map(({ cause, reason }) => `${cause}: ${reason.split('delete ')[1]}`).sort(),
      ).toEqual([
        'ValidatingAdmissionPolicy no-deletes denies a deletion: LimitRange refused/left.',
        'Webhook denying.example.com denies a deletion: ConfigMap refused/left.',
        'Webhook silent.example.com does not answer: ServiceAccount refused/left.',
        'Webhook untrusted.example.com has a certificate that the API server rejects: Secret refused/left.',
      ]);
      expect(JSON.stringify(report)).not.toContain('hunter2');
    });

    it('when it has a finalizer of its own', async () => {
      await cluster.create(
        namespaceObject('own', { metadata: { finalizers: ['controller.cattle.io/namespace-auth'] } }),
      );
      await strand('own');
      await eventually(async () => !(await cluster.get(namespaceObject('own')))!.spec.finalizers, PATIENCE);

      expect((await trace('own', ['Namespace/own']))[0].fix).toContain('Rancher');
      expect(await cure('own')).toEqual(['Namespace/own']);
    });

    it('by the printed command and by no rule, when spec.finalizers has a foreign entry', async () => {
      const foreign = await cluster.create(
        namespaceObject('foreign', { spec: { finalizers: ['example.com/tenant'] } }),
      );
      await strand('foreign');
      await eventually(async () => (await cluster.get(foreign))!.spec.finalizers.length === 1, PATIENCE);

      const [{ reason, causes }] = await trace('foreign', ['Namespace/foreign']);
      expect(reason).toContain('example.com/tenant is not being removed from spec.finalizers');
      expect((await suggest(cluster, '-n', 'foreign')).text).toContain('rules: []');
      await paste(causes![0].command);
      await untilGone(cluster, foreign);
    });

    it("by the printed command, when a CRD's conversion webhook is gone", async () => {
      const gadget = {
        apiVersion: 'gadgets.example.com/v1',
        kind: 'Gadget',
        metadata: { namespace: 'lab', name: 'g' },
      };
      await cluster.createAll([namespaceObject('lab'), gadget]);
      await cluster.patch(GADGETS, conversionBy('gadget-operator'));
      await eventually(
        async () => (await cluster.request('GET', '/apis/gadgets.example.com/v2/gadgets')).status >= 429,
      );
      await strand('lab');

      const definition = `CustomResourceDefinition/${GADGETS.metadata.name}`;
      const [webhook, kind] = await trace('lab', [`${definition} → ${definition}`]);
      expect(webhook).toMatchObject({ type: 'dead-webhook', service: { name: 'gadget-operator' }, curable: false });
      expect(kind).toMatchObject({
        type: 'unlistable-kind',
        hides: 'Gadget.gadgets.example.com',
        severity: 'critical',
      });
      await paste(webhook.command);
      await untilGone(cluster, namespaceObject('lab'));
    });

    it('never by a rule, when what holds it guards data', async () => {
      const monitors = configMap('ceph', 'monitors', {
        metadata: { finalizers: ['ceph.rook.io/disaster-protection'] },
      });
      await cluster.createAll([namespaceObject('ceph'), monitors, heldWidget('ceph', 'dashboard')]);
      await strand('ceph');

      const { file, text } = await suggest(cluster, '-n', 'ceph');
      expect(text).not.toContain('disaster-protection');
      expect(await armAndSweep(cluster, { file, text })).toEqual(['Widget/dashboard']);
      expect((await trace('ceph', ['ConfigMap/monitors']))[0].fix).toContain('Do not strip the finalizer');
    });
  });

  it('is freed in one sweep from an object with two finalizers', async () => {
    const finalizers = [CLEANUP, 'example.com/dns'];
    await cluster.createAll([namespaceObject('twice'), heldWidget('twice', 'w', { metadata: { finalizers } })]);
    await strand('twice');
    const problems = await trace('twice', ['Widget/w', 'Widget/w']);
    expect(problems.flatMap((each) => ('finalizer' in each ? each.finalizer : []))).toEqual(finalizers);
    expect(await cure('twice')).toEqual(['Widget/w']);
  });

  // Such an API holds every namespace, so these can't run beside the others.
  it.each<[string, string, KubeObject[]]>([
    ['is gone', 'metrics', []],
    ['has no endpoints', 'billing', [headlessService('default', 'billing')]],
  ])('is traced to an APIService whose Service %s, and freed', async (why, group, services) => {
    const names = [`${group}-a`, `${group}-b`];
    const api = aggregatedApi(group);
    await cluster.createAll([...services, ...names.map((name) => namespaceObject(name))]);
    await cluster.create(api);
    await eventually(async () => (await cluster.get(api))!.status.conditions[0].status === 'False', PATIENCE);
    for (const conditions of await Promise.all(names.map(strand)))
      expect(conditions).toEqual(['NamespaceDeletionDiscoveryFailure']);

    const [root] = await trace(names[0], [`APIService/${api.metadata.name}`]);
    expect(root).toMatchObject({ type: 'dead-apiservice', cause: expect.stringContaining(why) });
    expect(root.blocks).toEqual(expect.arrayContaining(names.map((name) => `Namespace/${name}`)));
    const { stdout, stderr } = await run(cluster, 'scan', ...AT_ONCE);
    expect(stdout).toMatch(/^1\. +An aggregated API is down/m);
    expect(stdout).toContain(`2 Namespaces are stuck: ${names.join(' and ')}`);
    expect(stderr).toBe(`error: lab: cannot read ${group}.example.com/v1beta1, because of cause 1\n`);

    expect(await cure(names[0])).toEqual([`APIService/${api.metadata.name}`]);
    await untilGone(cluster, namespaceObject(names[1]));
  });

  it('is told from one that is not being deleted, and from a typo', async () => {
    expect(await run(cluster, 'explain', 'namespace/default')).toMatchObject({
      code: 0,
      stdout: 'Namespace default is not being deleted, so nothing holds it.\n',
    });
    expect((await run(cluster, 'scan', '-n', 'shpo')).stdout).toBe('Nothing was scanned.\n');
    for (const args of [
      ['explain', 'namespace/shpo'],
      ['scan', '-n', 'shpo'],
    ])
      expect(await run(cluster, ...args)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/^error: .*there is no namespace shpo\n$/),
      });
  });
});
