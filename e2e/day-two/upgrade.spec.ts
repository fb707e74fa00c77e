import { parse } from 'yaml';
import { etcdctl, expectRefused, healthy, installer } from '../installer/observe';
import { Bundle, type Description, type Options } from '../support/bundle';
import type { Host } from '../support/host';
import { POD_NETWORK, publishFlannel } from '../support/internet';
import { expect, forLab, test } from '../support/lab';
import { playbook } from '../support/operator';
import { cached, defaultVersion, KUBERNETES_VERSIONS, NEWEST } from '../support/tools';
import { carryOut, expectWorkload, planOf, startWorkload, underWrites } from './workload';

const patchOf = (minor: string) => KUBERNETES_VERSIONS.find((version) => version.startsWith(`${minor}.`))!;

test(
  `a format 1 cluster with ${POD_NETWORK} reaches the defaults, minor by minor, under writes`,
  { tag: '@full' },
  async ({ lab }) => {
    test.setTimeout(60 * 60_000);
    const hosts = await lab.boot(['cp1', 'cp2', 'cp3']);
    const [cp1] = hosts;
    const unpinned: Description = {
      podNetwork: POD_NETWORK,
      nodes: hosts.map((host) => host.node(['control-plane', 'worker'])),
    };
    const versions = async () => {
      const nodes = await lab.kubectl.field(
        'nodes',
        `.items[*].status.nodeInfo['kubeletVersion', 'containerRuntimeVersion']`,
      );
      const members = (await etcdctl(cp1, 'endpoint status --cluster')).split('\n').map((row) => row.split(', ')[2]);
      return [...new Set([...nodes.split(' '), ...members])];
    };
    const render = async (options: Options) => {
      await lab.render({ ...unpinned, ...options });
      await publishFlannel(lab, lab.bundle);
    };

    await test.step('the kubeloom of format 1 makes it, with its own defaults', async () => {
      // The lab has Debian's patch of that containerd.
      const description = forLab({ ...unpinned, containerd: { version: '1.7.24' } });
      delete description.ssh;
      await new Bundle(lab.bundle.folder, cached('kubeloom-428d61d/bin/kubeloom')).render(description);
      await publishFlannel(lab, lab.bundle);
      await Promise.all(hosts.map((host) => host.addPackages('iptables', 'nftables', 'haproxy')));
      await Promise.all(hosts.map((host) => host.install(lab.bundle, '--init')));
      await healthy(...hosts);
      await startWorkload(lab);
      await lab.kubectl.run('cordon', 'cp3');
    });

    await underWrites(cp1, async () => {
      await test.step("today's kubeloom takes it over, and upgrades nothing", async () => {
        await carryOut(await planOf(lab, () => render({})), hosts, () => playbook(lab, 'update'));
        expect(await versions()).toEqual(['v1.34.3', 'containerd://1.7.24', '3.5.33']);
      });

      const upgrade = (options: Options, expected: string[]) =>
        test.step(expected.join(', '), async () => {
          const plan = await planOf(lab, () => render(options));
          await cp1.ship(lab.bundle);
          expectRefused(await installer(cp1, '--phase', 'node'), 'phase still has changes');
          await carryOut(plan, hosts, () => playbook(lab, 'upgrade'));
          expect(await versions()).toEqual(expected);
          await expectApiserversFirst(hosts);
          await expectWorkload(lab, cp1);
        });
      const [containerd, etcd] = ['containerd', 'etcd'].map(defaultVersion);
      await upgrade({ kubernetesVersion: patchOf('1.35'), etcd: { version: '3.6.18' } }, [
        `v${patchOf('1.35')}`,
        'containerd://1.7.24',
        '3.6.18',
      ]);
      await upgrade({ kubernetesVersion: patchOf('1.36'), containerd: { version: containerd } }, [
        `v${patchOf('1.36')}`,
        `containerd://${containerd}`,
        '3.6.18',
      ]);
      const fresh = await new Bundle(`${lab.folder}/fresh`).render(forLab(unpinned), '--no-secrets');
      await upgrade(parse(fresh.read('cluster.yaml')) as Options, [`v${NEWEST}`, `containerd://${containerd}`, etcd]);
    });

    expect(await lab.kubectl.field('nodes', '.items[?(@.spec.unschedulable)].metadata.name')).toBe('cp3');
    expect(await cp1.run('ls /var/lib/kubeloom/snapshots')).toMatch(/^(etcd-cp1_.*\.db\n?){3}$/);
    await cp1.reboot();
    await healthy(cp1);
    await expectWorkload(lab, cp1);
  },
);

/** The hosts share this machine's clock. */
async function expectApiserversFirst(hosts: Host[]) {
  const startTimes = (unit: string) =>
    Promise.all(hosts.map(async (host) => Number(await host.property(unit, 'ExecMainStartTimestampMonotonic'))));
  const [apiservers, schedulers, kubelets] = await Promise.all(
    ['kube-apiserver', 'kube-scheduler', 'kubelet'].map(startTimes),
  );
  expect(Math.max(...apiservers)).toBeLessThan(Math.min(...schedulers));
  expect(Math.max(...schedulers)).toBeLessThan(Math.min(...kubelets));
}
