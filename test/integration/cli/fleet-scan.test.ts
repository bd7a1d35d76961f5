import { readFileSync } from 'node:fs';
import { chromium, type Page } from 'playwright-core';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { renderPage } from '../../../cli/render/html/page.js';
import type { ScanReport } from '../../../shared/report/problem.js';
import { startTarget } from '../../sandbox/chats.js';
import {
  configMap,
  findChromium,
  freePort,
  heldWidget,
  namespaceObject,
  reclaim,
  resourceQuota,
  startProxy,
  webhookConfiguration,
  writeTemp,
} from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';

const HOSTILE = `"><img src=x onerror=alert(1)>'</script><script>alert(2)</script>&amp;`;
/** A name can hold anything but a slash or a percent sign. */
const HOSTILE_NAME = HOSTILE.replaceAll('/', '');

describeWith(['cluster', 'chromium'], 'a scan of several contexts', () => {
  const cluster = useCluster();
  const browser = use(async () => {
    // No name resolves, so the browser reaches nothing even on its own account.
    const launched = await chromium.launch({
      executablePath: findChromium()!,
      args: ['--host-resolver-rules=MAP * ~NOTFOUND'],
    });
    return { launched, stop: () => launched.close() };
  });
  let kubeconfig: string;
  const scan = (...args: string[]) =>
    reclaim(['scan', '--stuck-for', '0s', ...args], { env: { KUBECONFIG: kubeconfig } });

  beforeAll(async () => {
    const widgets = [
      ...['cart', 'catalogue'].map((name) => heldWidget('shop', name)),
      ...['odd', 'known'].map((name) => heldWidget('yard', name, { metadata: { finalizers: ['example.com/odd'] } })),
      {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: HOSTILE_NAME, finalizers: ['example.com/role'] },
      },
    ];
    await cluster.createAll([
      ...['a', 'b', 'c'].map((name) => configMap('yard', name)),
      ...[namespaceObject('shop'), namespaceObject('yard'), ...widgets, webhookConfiguration('operator', 'shop')],
      resourceQuota('yard', 'files', { configmaps: '4' }, { configmaps: '3' }),
    ]);
    for (const object of [...widgets, namespaceObject('shop')]) await cluster.delete(object);

    const config = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'));
    config.clusters.push({ name: 'dead', cluster: { server: `https://127.0.0.1:${await freePort()}` } });
    config.contexts.push({ name: HOSTILE, context: { cluster: 'dead', user: 'lab' } });
    kubeconfig = writeTemp('kubeconfig', config);
  });

  it('opens with a line for each, and one that is dead fails the scan', async () => {
    const { code, stdout } = await scan('--all-contexts', '--fail-on', 'critical');
    const [heading, dead, lab] = stdout.split('\n');
    expect(heading).toMatch(/^CLUSTER +CRITICAL +WARNING +INFO +IGNORED +OBJECTS +SCAN$/);
    expect([dead, lab]).toEqual([expect.stringMatching(/- +failed$/), expect.stringMatching(/^lab +3 .* complete$/)]);
    expect(code).toBe(1);
  });

  it.each([
    [['--fail-on', 'critical'], 3],
    [['--fail-on', 'critical', '-n', 'yard'], 0],
    [['--all-contexts', '--context', 'lab'], 2],
    [['--notify'], 2],
  ])('%j exits %i', async (args, code) => expect((await scan(...args)).code).toBe(code));

  it("exits 1 although it found a problem, if it couldn't list the projects", async () => {
    const proxy = await startProxy(cluster);
    onTestFinished(() => proxy.stop());
    proxy.intercept(
      ({ path }) => path.endsWith('/projects'),
      (_request, { reply }) => reply(403, {}),
    );
    const config = writeTemp('reclaim.yaml', { clusters: [proxy.config({ projects: 'milo' })] });
    const { code, stderr } = await scan('--config', config, '--fail-on', 'critical');
    expect([code, stderr]).toEqual([1, expect.stringContaining('cannot read the projects')]);
  });

  it('with --notify tells once, not of what is ignored, and fails if a target does', async () => {
    const target = await startTarget('webhook');
    onTestFinished(target.stop);
    const ignore = [{ namespace: 'yard', name: 'known', reason: 'known' }];
    const config = writeTemp('reclaim.yaml', { scan: { ignore }, notify: [target.config()] });
    const notify = (namespace: string) => scan('--config', config, '--notify', '-n', namespace, '-o', 'json');

    target.fail(403, { times: 1 });
    const refused = await notify('yard');
    expect([refused.code, refused.stderr]).toEqual([
      1,
      expect.stringContaining('cannot notify webhook: it answered 403'),
    ]);
    expect(JSON.parse(refused.stdout).ignored).toMatchObject([{ reason: 'known' }]);
    for (const namespace of ['yard', 'kube-public', 'yard']) expect((await notify(namespace)).code).toBe(0);
    expect(target.messages.map(({ data }) => data.headline)).toEqual(['lab: 1 new problem']);

    // Neither a kind that is left unread nor another name for the cluster resolves it.
    const alias = writeTemp('alias.yaml', {
      clusters: [cluster.config({ name: 'alias' })],
      scan: { ignore },
      notify: [target.config()],
    });
    await scan('--config', config, '--notify', '-n', 'yard', '--skip', 'widgets');
    await scan('--config', alias, '--notify', '-n', 'yard');
    expect(target.messages.map(({ data }) => data.headline)).toEqual(['lab: 1 new problem', 'alias: 1 new problem']);
  });

  describe('as a page', () => {
    let source: string;
    beforeAll(async () => void (source = (await scan('--all-contexts', '-o', 'html')).stdout));

    /** Opens it as a file, and fails the test at any dialog, error or further request. */
    async function open(html: string, options: object = {}): Promise<Page> {
      const page = await browser.launched.newPage(options);
      const url = `file://${writeTemp('scan.html', html)}`;
      const troubles: string[] = [];
      page.on('dialog', (dialog) => (troubles.push(dialog.message()), dialog.dismiss()));
      page.on('console', (message) => troubles.push(message.text()));
      page.on('pageerror', (error) => troubles.push(error.message));
      page.on('request', (request) => request.url() !== url && troubles.push(request.url()));
      onTestFinished(async () => (await page.close(), expect(troubles).toEqual([])));
      await page.goto(url);
      return page;
    }
    const titles = (page: Page) => page.locator('.card:not([hidden]) h3').allTextContents();

    it('shows the fleet, the chain and the quotas, with hostile names as text, and needs no script', async () => {
      const page = await open(source, { javaScriptEnabled: false });
      expect(await page.locator('.tile b').allTextContents()).toEqual([HOSTILE, 'lab']);
      expect(await page.locator('td').allTextContents()).toContain(`ClusterRole ${HOSTILE_NAME}`);
      expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 1]);
      expect(await page.locator('.chain .node b').allTextContents()).toEqual([
        'Namespace shop',
        expect.stringContaining('example.com/cleanup'),
        expect.stringContaining('webhook'),
      ]);
      expect(await page.locator('.quota .meter').innerText()).toMatch(/configmaps\s+3 of 4$/);
      expect(await page.locator('.quota .reported').getAttribute('width')).toBe('75.0%');
      expect(await page.locator('.gaps').innerText()).toContain('ECONNREFUSED');
    });

    it('is filtered, followed and copied from by keyboard alone', async () => {
      const page = await open(source, { permissions: ['clipboard-read', 'clipboard-write'] });
      const shown = () => page.locator('output').innerText();
      const tabTo = async (selector: string) => {
        for (let tabs = 0; !(await page.locator(`${selector}:focus`).count()); tabs++) {
          expect(tabs).toBeLessThan(30);
          await page.keyboard.press('Tab');
        }
      };
      await tabTo('.tile');
      await page.keyboard.press('Enter');
      expect([await titles(page), await page.locator('#no-match').isVisible()]).toEqual([[], true]);
      await page.keyboard.press('Space');

      await page.keyboard.press('/');
      await page.keyboard.type('STUCK-namespace shop');
      expect([await titles(page), await shown()]).toEqual([
        ['Namespace shop'],
        expect.stringMatching(/^1 of \d shown$/),
      ]);
      await tabTo('.node.root');
      await page.keyboard.press('Enter');
      expect(await page.locator('.card:target:focus h3').innerText()).toContain('webhook');

      await tabTo('.command button');
      await page.keyboard.press('Enter');
      await page.getByText('Copied').waitFor();
      expect(await page.evaluate('navigator.clipboard.readText()')).toMatch(
        /^reclaim fix \S+\/operator .*--context lab$/,
      );
    });

    it.each(['light', 'dark'])('has text that can be read in %s, and fits a phone', async (colorScheme) => {
      const page = await open(source, { colorScheme, viewport: { width: 380, height: 800 } });
      const { ground, worst, width }: any = await page.evaluate(`(() => {
        const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
        const luminance = (colour) => {
          canvas.fillStyle = colour;
          canvas.fillRect(0, 0, 1, 1);
          const linear = (byte) => (byte <= 10 ? byte / 3294 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
          const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(linear);
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const behind = (element) => {
          const colour = getComputedStyle(element).backgroundColor;
          return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : luminance(colour);
        };
        const contrasts = [...document.querySelectorAll('body *')].map((element) => {
          const ratio = luminance(getComputedStyle(element).color) / behind(element);
          return Math.max(ratio, 1 / ratio);
        });
        return { ground: behind(document.body), worst: Math.min(...contrasts), width: document.documentElement.scrollWidth };
      })()`);
      expect(ground > 0.5).toBe(colorScheme === 'light');
      // WCAG's level AA.
      expect(worst).toBeGreaterThanOrEqual(4.5);
      expect(width).toBe(380);
    });

    it('finds any one of 5,000 problems', async () => {
      const report: ScanReport = JSON.parse((await scan('-n', 'yard', '-o', 'json')).stdout);
      const model = report.problems.find(({ type }) => type === 'stuck-finalizer')!;
      const problems = Array.from({ length: 5000 }, (_, index) => ({
        ...model,
        ...{ id: `id-${index}`, cause: `Cause ${index < 4500 ? 0 : index}`, severity: index % 2 ? 'info' : 'warning' },
        object: { ...model.object, name: `widget-${index}-x` },
      })) as ScanReport['problems'];
      const html = renderPage({ report: { ...report, problems }, quotas: [], commandOf: () => 'reclaim fix' });
      expect(html.length).toBeLessThan(3e6);

      const page = await open(html);
      await page.selectOption('[name=severity]', 'info');
      expect(await page.locator('output').innerText()).toBe('2,500 of 5,000 shown');
      await page.fill('[name=text]', 'widget-4321-x');
      expect(await page.locator('tbody tr:not([hidden])').innerText()).toContain('id-4321');
      await page.click('[type=reset]');
      expect(await page.locator('output').innerText()).toBe('5,000 of 5,000 shown');
    });
  });
});
