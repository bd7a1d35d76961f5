import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { defineConfig, quota } from '../../../shared/index.js';
import { eventually, namespaceObject, startControllerManager, startProxy } from '../../sandbox/index.js';
import { describeWith, use, useCluster } from '../../sandbox/suite.js';
import { CLUSTER_OBJECTS, namespaceContent, UNCOUNTED } from './random-objects.js';

const NAMESPACES = Number(process.env.RECLAIM_QUOTA_NAMESPACES ?? 12);
const SEED = Number(process.env.RECLAIM_QUOTA_SEED ?? 1);

describeWith(['cluster', 'controllers'], "the recount, beside Kubernetes' quota controller", () => {
  const cluster = useCluster();
  const proxy = use(() => startProxy(cluster));

  it(
    `has every figure of ${NAMESPACES} random namespaces, from one list of each kind (seed ${SEED})`,
    { timeout: 900_000 },
    async () => {
      const contents = fc.sample(namespaceContent, { seed: SEED, numRuns: NAMESPACES, unbiased: true });
      const placed = (part: 'objects' | 'quotas') =>
        contents.flatMap((content, at) =>
          content[part].map((it, index) => ({
            ...it,
            metadata: { ...it.metadata, namespace: `random-${at}`, name: `item-${index}` },
          })),
        );
      // An older server lacks device claims and the scope for volumes, and its kubelets report no resizes.
      const isRecent = (await cluster.request('GET', '/apis/resource.k8s.io/v1')).status === 200;
      const isServed = (object: object) =>
        isRecent || !/"resource\.k8s\.io\/v1"|"VolumeAttributesClass"/.test(JSON.stringify(object));

      // Objects first, so that admission charges nothing, and each figure is the controller's own.
      await cluster.createAll([...CLUSTER_OBJECTS, ...contents.map((_, at) => namespaceObject(`random-${at}`))]);
      const objects = placed('objects').filter(isServed);
      for (const { status } of isRecent ? [] : objects)
        Object.assign(status ?? {}, { containerStatuses: undefined, initContainerStatuses: undefined });
      await cluster.createAll(objects.map(({ grace, ...object }) => object));
      for (const pod of objects.filter(({ grace }) => grace))
        await cluster.delete(pod, { gracePeriodSeconds: pod.grace });
      const graceIsOver = sleep(4000);
      const quotas = await cluster.createAll(placed('quotas').filter(isServed));
      await graceIsOver;
      const controller = startControllerManager(
        cluster,
        ['resourcequota'],
        ['--kube-api-qps=500', '--kube-api-burst=500'],
      );
      onTestFinished(() => controller.stop());
      await eventually(
        async () =>
          (await cluster.list('v1', 'ResourceQuota')).every(({ status }) => status.used?.['count/rosters.example.com']),
        { timeout: 200_000, interval: 500 },
      );

      const report = await quota(defineConfig({ clusters: [proxy.config()] }), { holders: false });
      expect([report.errors, report.quotas.length]).toEqual([[], quotas.length]);
      const figures = report.quotas.flatMap(({ object, resources }) =>
        resources.map((it) => ({ at: `${object.namespace}/${object.name}`, ...it })),
      );
      expect(figures.filter(({ reported, actual }) => reported !== actual)).toEqual([]);

      const namesOf = (some: typeof figures) => new Set(some.map(({ name }) => name));
      const idle = [...namesOf(figures)].filter(
        (name) => !namesOf(figures.filter(({ actual }) => actual && actual !== '0')).has(name),
      );
      if (isRecent) expect(idle.sort()).toEqual([...UNCOUNTED, 'replicationcontrollers'].sort());
      if (process.env.RECLAIM_QUOTA_NAMESPACES)
        console.log(
          `${figures.filter(({ actual }) => actual).length} figures of ${quotas.length} quotas over ${objects.length} objects`,
        );

      const firstPages = proxy.requests.filter(({ query }) => query.limit && !query.continue).map(({ path }) => path);
      expect(firstPages.filter((path, at) => firstPages.indexOf(path) !== at)).toEqual([]);
    },
  );
});
