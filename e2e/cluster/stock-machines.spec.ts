/** A worker with a kernel of its own, which shows what a lab host cannot. */
import { expectDone, installer } from '../installer/observe';
import type { Options } from '../support/bundle';
import { CHARTS, publishMetricsChart } from '../support/charts';
import { apply, findings, typed } from '../support/commands';
import { FLANNELD, MIRROR, POD_NETWORK, publishFlannel, REGISTRY, startAddonRegistry } from '../support/internet';
import { expect, test } from '../support/lab';
import { followReadme } from '../support/operator';
import { eventually } from '../support/process';
import { defaultVersion } from '../support/tools';
import { webPod } from '../support/workloads';
import { checkDns, checkTraffic, startWorkloads } from './checks';

test(
  `a cloud image joins by the README over ${POD_NETWORK}, and survives a power cut`,
  { tag: '@full' },
  async ({ lab }) => {
    test.setTimeout(60 * 60_000);
    const [cp1] = await lab.boot(['cp1']);
    const w1 = await lab.bootMachine('w1');
    const hosts = [cp1, w1];
    const render = (worker: Options = {}) =>
      lab.bundle.render({
        schema: 1,
        ssh: { user: 'admin' },
        downloads: { mirror: MIRROR },
        containerd: { registryMirrors: { _default: [REGISTRY] } },
        ...(FLANNELD ? {} : { podNetwork: POD_NETWORK }),
        nodes: [cp1.node(['control-plane', 'worker'], { kubelet: { allowCgroupV1: true } }), w1.node('worker', worker)],
      });
    const works = async () => {
      await eventually(async () => expectDone(await installer(w1, '--status'), 'is Ready'), {
        seconds: 900,
        pause: 10_000,
      });
      await lab.kubectl.podsReady('client', 'server');
      await checkTraffic(lab, hosts);
      await checkDns(lab, hosts);
    };

    await test.step('it is a stock machine', async () => {
      await w1.run(
        'cloud-init status --wait || [ $? = 2 ]; systemctl is-active systemd-resolved apparmor; ! command -v iptables nft',
      );
      expect(await w1.run('stat -fc %T /sys/fs/cgroup; sysctl -n fs.inotify.max_user_instances')).toBe(
        'cgroup2fs\n128',
      );
    });

    await render();
    await publishFlannel(lab, lab.bundle);
    expect(await test.step('the nodes become Ready', () => followReadme(lab, 900))).not.toContain('warning');
    await w1.run('ln -s /opt/kubeloom /root/bundle');
    await startWorkloads(lab, w1, cp1);
    await works();
    await test.step('pods are confined, get a name server that they can reach, and started at the first try', async () => {
      expect(await lab.kubectl.exec('client', 'cat /proc/self/attr/current')).toContain('(enforce)');
      expect(await w1.run('cat /run/kubernetes/resolv.conf')).not.toContain('127.0.0.53');
      expect(await lab.kubectl.run('get', 'events', '--all-namespaces')).not.toContain('FailedCreatePodSandBox');
    });

    await test.step('both lose their power, just after a pull', async () => {
      const image = `docker.io/coredns/coredns:${defaultVersion('coredns')}`;
      await w1.run(`crictl rmi ${image} || true; crictl pull ${image}`);
      await Promise.all(hosts.map((host) => host.powerOff()));
      await Promise.all(hosts.map((host) => host.powerOn()));
      await works();
      expect(await w1.run(`ctr --namespace k8s.io run --rm ${image} whole /coredns -version`)).toContain('CoreDNS');
    });

    await test.step('settings that need the kernel, cgroup v2 or logind get them', async () => {
      await w1.run('sysctl -w vm.overcommit_memory=0 kernel.panic=0');
      const extraConfig = {
        protectKernelDefaults: true,
        kubeReserved: { cpu: '100m', memory: '200Mi' },
        kubeReservedCgroup: '/reserved-kube.slice',
        enforceNodeAllocatable: ['pods', 'kube-reserved'],
        memorySwap: { swapBehavior: 'LimitedSwap' },
        shutdownGracePeriod: '45s',
      };
      await w1.install(
        await render({ kubelet: { extraConfig }, proxy: { mode: 'ipvs', extraConfig: { ipvs: { scheduler: 'lc' } } } }),
        '--wait',
        '--timeout',
        '900',
      );
      const limit = () => w1.run('cat /sys/fs/cgroup/reserved.slice/reserved-kube.slice/memory.max');
      await expect.poll(limit, { intervals: [5000] }).toBe(String(200 * 2 ** 20));
      await eventually(async () => expect(await w1.run('systemd-inhibit --list')).toContain('kubelet'));
      await eventually(async () => expect(await w1.run('cat /proc/net/ip_vs')).toMatch(/ lc\b/));
      await works();
    });
  },
);

test(`a cloud image joins by apply, and enforces policies over ${POD_NETWORK}`, { tag: '@full' }, async ({ lab }) => {
  test.setTimeout(60 * 60_000);
  const [cp1] = await lab.boot(['cp1']);
  const w1 = await lab.bootMachine('w1');
  const [first, second] = [cp1.node(['control-plane', 'worker']), w1.node('worker')];
  const founded = { podNetwork: POD_NETWORK, dns: { mode: 'host' }, nodes: [first] };
  await publishFlannel(lab, await lab.render(founded));
  await apply(lab, founded, '--accept-new-host-keys');
  await w1.run('cloud-init status --wait || [ $? = 2 ]');
  const description = { ...founded, nodes: [first, second] };
  await apply(lab, description, '--timeout 1800');
  await startWorkloads(lab, cp1, w1);
  await checkTraffic(lab, [cp1, w1]);
  await expect.poll(() => findings(lab, 'status')).toEqual([]);

  const address = await lab.kubectl.field('service/server', '.spec.clusterIP');
  const reaches = async (pod: string) =>
    (await lab.kubectl.attempt('exec', pod, '--', 'wget', '-T', '5', '-qO-', `http://${address}`)).status === 0;
  const answers = () => Promise.all(['client', 'stranger'].map(reaches));
  await test.step('a policy stops a pod on another node, and lets the one through that it names', async () => {
    const containerd = { registryMirrors: { _default: [REGISTRY, await startAddonRegistry(lab)] } };
    if (CHARTS) publishMetricsChart(lab);
    const addons = CHARTS ? {} : { metrics: { enable: false } };
    await apply(lab, { ...description, containerd, schema: 2, addons }, '--timeout 1800');
    await lab.kubectl.apply(webPod('stranger', 'cp1'));
    await lab.kubectl.podsReady('stranger');
    await expect.poll(answers).toEqual([true, true]);
    const policy = (ingress: object[]) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'server' },
      spec: { podSelector: { matchLabels: { app: 'server' } }, ingress },
    });
    await lab.kubectl.apply(policy([]));
    await expect.poll(answers, { timeout: 600_000 }).toEqual([false, false]);
    await lab.kubectl.apply(policy([{ from: [{ podSelector: { matchLabels: { app: 'client' } } }] }]));
    await expect.poll(answers).toEqual([true, false]);
  });

  await test.step('kubectl top answers beside the policies, as in a new cluster', async (step) => {
    step.skip(!CHARTS, 'CHARTS names no folder');
    const top = async () => (await lab.kubectl.attempt('top', 'nodes')).stdout;
    await expect.poll(top, { timeout: 600_000, intervals: [10_000] }).toMatch(/cp1 +\d+m[^]*w1 +\d+m/);
  });

  await test.step('status names a host whose kernel cannot do it', async () => {
    const canQueue =
      (await cp1.attempt("unshare --net nft 'add table t; add chain t c; add rule t c queue'")).status === 0;
    const { said } = await typed(lab, 'setsid -w kubeloom status bundle');
    expect(said.match(/not enforced \w+ \w+/g)).toEqual(canQueue ? null : ['not enforced on cp1']);
  });

  await test.step('turned off, it leaves no rule behind', async () => {
    await apply(lab, description);
    await expect.poll(answers).toEqual([true, true]);
    await expect.poll(() => w1.run('nft list tables')).not.toContain('kube-network-policies');
  });
});
