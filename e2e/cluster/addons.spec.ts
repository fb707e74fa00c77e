/** The add-ons' own charts and programs at work, by the manual. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { expectDone } from '../installer/observe';
import { CHARTS, publishMetricsChart, pushChart, startChartRegistry } from '../support/charts';
import { apply, findings, knowHosts, typed } from '../support/commands';
import { POD_NETWORK, publishFlannel, publishRelease, REGISTRY, startAddonRegistry } from '../support/internet';
import { expect, test } from '../support/lab';
import { textOf } from '../support/manual';
import { eventually } from '../support/process';

const APPLICATION = /<<'YAML'\n([^]*?)^YAML$/m.exec(textOf('docs/first-application.md'))![1];

test('an application with a volume is reached from the LAN, and measured', { tag: '@full' }, async ({ lab }) => {
  test.skip(!CHARTS, 'CHARTS names no folder');
  test.setTimeout(30 * 60_000);
  const [cp1, w1] = await lab.boot(['cp1', 'w1']);
  await knowHosts(lab);
  const [registry, images] = await Promise.all([startChartRegistry(lab), startAddonRegistry(lab)]);
  await pushChart(lab, join(CHARTS!, 'local-path-provisioner-0.0.37.tgz'), 'rancher/local-path-provisioner/charts');
  await pushChart(lab, join(CHARTS!, 'metallb-0.16.1.tgz'), 'metallb/chart');
  await pushChart(lab, join(CHARTS!, 'traefik-41.3.0.tgz'), 'traefik/helm');
  const file = (name: string) => readFileSync(join(CHARTS!, name));
  publishRelease(lab, 'kubernetes-sigs/gateway-api', '1.5.1', {
    'standard-install.yaml': file('standard-install.yaml'),
  });
  const cluster = (loadBalancer: object) => ({
    schema: 2,
    podNetwork: POD_NETWORK,
    containerd: { registryMirrors: { _default: [REGISTRY, images, registry.url] }, registries: registry.registries },
    // A lab host's kernel may be unable to enforce policies.
    addons: { networkPolicy: { enable: false }, storage: { enable: true }, gateway: { enable: true }, loadBalancer },
    nodes: [cp1.node('control-plane'), w1.node('worker')],
  });
  const description = cluster({ enable: true, addresses: ['10.77.0.200-10.77.0.220'] });
  await publishFlannel(lab, await lab.render(description));

  await test.step('a chart that cannot be had keeps no node from being Ready, and comes when it can', async () => {
    expect(await apply(lab, description, '--firewall nftables')).toMatch(/The chart metrics-server cannot be pulled/);
    await lab.kubectl.nodesReady('cp1', 'w1');
    publishMetricsChart(lab);
    await expect.poll(() => findings(lab, 'status'), { timeout: 600_000, intervals: [10_000] }).toEqual([]);
  });

  const visit = (address: string, host = 'hello.example.net') =>
    lab.run(`curl -fsS -m 3 -H 'Host: ${host}' http://${address}/`);
  const starts = (address: string, count: number, host?: string) =>
    eventually(async () => expect((await visit(address, host)).match(/Started/g)).toHaveLength(count));

  await test.step("a route answers at the load balancer's address, and its claim keeps its data", async () => {
    await lab.kubectl.apply(...parseAllDocuments(APPLICATION).map((document) => document.toJS() as object));
    await expect
      .poll(() => lab.kubectl.field('gateway/default', '.status.addresses[0].value', '--namespace=gateway'))
      .toBe('10.77.0.200');
    await starts('10.77.0.200', 1);
    await lab.kubectl.run('delete', 'pods', '--selector=app=hello', '--grace-period=1');
    await starts('10.77.0.200', 2);
    expect(await w1.run('cat /var/lib/local-path/*/index.html')).toContain('Started');
  });

  await test.step('so does an Ingress', async () => {
    await lab.kubectl.run('create', 'ingress', 'old', '--rule=old.example.net/*=hello:80');
    await starts('10.77.0.200', 2, 'old.example.net');
  });

  await test.step("kubectl top answers, with the kubelets' certificates verified", async () => {
    await eventually(async () => expect(await lab.kubectl.run('top', 'nodes')).toMatch(/cp1 +\d+m[^]*w1 +\d+m/));
    expect(
      await lab.kubectl.field(
        'deployment/metrics-server',
        '.spec.template.spec.containers[0].args',
        '--namespace=kube-system',
      ),
    ).not.toContain('insecure');
  });

  await test.step("a pack has every chart's images", async () => {
    expectDone(await typed(lab, 'kubeloom pack bundle -o pack'));
    const running = await lab.kubectl.field('pods', '.items[*].spec.containers[*].image', '--all-namespaces');
    const packed = await lab.run('ls ~/pack/amd64/images');
    for (const image of running.split(' ')) expect(packed).toContain(image.split('/').at(-1)!.replace(':', '-'));
  });

  await test.step("without the load balancer, the gateway has the workers' own ports", async () => {
    await apply(lab, cluster({ enable: false }));
    await starts(w1.address, 2);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    await lab.kubectl.run('get', 'crd/ipaddresspools.metallb.io');
  });
});
