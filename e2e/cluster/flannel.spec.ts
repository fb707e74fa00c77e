import { FLANNELD, publishFlannel } from '../support/internet';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { checkDns, checkTraffic, checkUnits, closeFirewalls, startWorkloads } from './checks';

test("flannel waits for its node's podCIDR, and Docker follows its lease", async ({ lab }) => {
  const [host] = await lab.boot(['solo'], { layers: ['docker'] });
  await host.run('groupadd --system docker');
  const description = {
    podNetwork: 'flannel',
    flannel: { docker: true },
    nodes: [host.node(['control-plane', 'worker'])],
  };

  const notReady = async () => {
    await eventually(async () => expect(await host.run('crictl info')).toContain('NetworkPluginNotReady'));
    await eventually(async () => expect(await lab.kubectl.run('get', 'node', 'solo')).toContain('NotReady'));
  };

  await test.step('while nothing hands out subnets, flannel waits and says why', async () => {
    await host.write(
      '/run/systemd/system/kube-controller-manager.service.d/held.conf',
      '[Unit]\nConditionPathExists=/run/released\n',
    );
    await publishFlannel(lab, await lab.render(description));
    await host.install(lab.bundle, '--init');
    await eventually(() => lab.kubectl.run('get', 'node', 'solo'));
    await eventually(async () => expect(await host.journal('flannel')).toContain('podCIDR'));
    expect(await host.property('flannel', 'SubState')).toBe('start-pre');
    await host.run('systemctl start docker');
  });

  await test.step('a flanneld that fails is tried again after a pause, and its node is not Ready', async () => {
    await host.run('mv /usr/local/bin/flanneld .; cp /usr/bin/false /usr/local/bin/flanneld');
    await host.run('touch /run/released; systemctl start kube-controller-manager.service');
    await eventually(async () => expect(Number(await host.property('flannel', 'NRestarts'))).toBeGreaterThan(2));
    expect(await host.journal('flannel')).not.toContain('restart job immediately');
    expect(await host.property('flannel.target', 'ActiveState')).toBe('inactive');
    await notReady();
  });

  await test.step('it starts once the subnet is there', async () => {
    await host.run('mv flanneld /usr/local/bin/');
    for (const target of ['flannel', 'kubelet', 'kube-node-online']) {
      await eventually(() => host.run(`systemctl is-active ${target}.target`));
    }
    await lab.kubectl.nodesReady('solo');
  });

  await test.step("Docker's containers get addresses from the lease", async () => {
    await eventually(async () =>
      expect(await host.run('ip -brief -4 address show docker0')).toContain('10.244.0.1/24'),
    );
    await host.run('mkdir -p image/bin; cp /usr/bin/busybox image/bin; tar -C image -c . | docker import - busybox');
    const container = await host.run('docker run --rm --pull=never busybox /bin/busybox ip address show eth0');
    expect(container).toMatch(/mtu 1450[^]*inet 10\.244\.0\.\d+\/24/);
  });

  await test.step('after a boot, too, the node waits for the lease', async () => {
    await host.run('systemctl disable docker.service docker.socket; mv /usr/local/bin/flanneld .');
    await host.reboot();
    await notReady();
    await host.run('mv flanneld /usr/local/bin/');
    await lab.kubectl.nodesReady('solo');
    expect(await lab.kubectl.run('get', 'events', '--all-namespaces')).not.toContain('subnet.env');
  });
});

for (const [backend, mode] of Object.entries({ vxlan: 'nftables', 'host-gw': 'iptables' })) {
  test(
    `flannel carries pod traffic over ${backend}, beside ${mode} and a FORWARD chain that drops`,
    { tag: '@full' },
    async ({ lab }) => {
      test.skip(!FLANNELD, 'FLANNELD names no flanneld binary');
      const hosts = await lab.boot(['cp1', 'w1']);
      const [cp1, w1] = hosts;
      const description = {
        podNetwork: 'flannel',
        flannel: { backend },
        proxy: { mode },
        nodes: [cp1.node(['control-plane', 'worker']), w1.node('worker')],
      };
      await publishFlannel(lab, await lab.render(description));
      await lab.createCluster(description);
      // As Docker leaves it.
      for (const host of hosts) await host.run('iptables -P FORWARD DROP');
      await closeFirewalls(lab, hosts);
      await startWorkloads(lab, cp1, w1);
      await checkTraffic(lab, hosts);
      await checkDns(lab, hosts);
      await checkUnits(lab, hosts);
      const server = await lab.kubectl.field('pod/server', '.status.podIP');
      expect(await cp1.run(`ip route get ${server}`)).toContain(
        backend === 'vxlan' ? 'dev flannel.1' : `via ${w1.address}`,
      );
    },
  );
}
