/** A cluster whose hosts reach nothing but each other and their operator. */
import { expectDone, expectRefused } from '../installer/observe';
import { packageChart, pushChart, startChartRegistry, workload } from '../support/charts';
import { apply, APPLY, describe, findings, killedAt, knowHosts, typed } from '../support/commands';
import { mirrorPath, REGISTRY, SWITCH } from '../support/internet';
import { expect, test } from '../support/lab';
import { cached, NEWEST } from '../support/tools';
import { checkDns, startWorkloads } from './checks';

const PACK = 'kubeloom pack bundle -o pack --image busybox:lab';

test('a cluster with no route to any registry comes up from a pack', async ({ lab }) => {
  const hosts = await lab.boot(['cp1', 'w1']);
  const [cp1, w1] = hosts;
  const registry = await startChartRegistry(lab);
  const skopeo = `${cached('skopeo/bin/skopeo')} inspect --tls-verify=false --format '{{.Digest}}'`;
  const digest = await lab.run(`${skopeo} docker://${SWITCH}:5000/library/busybox:1.37.0`);
  const containers = [{ name: 'a', image: '{{ .Values.image }}', args: ['-c', 'exec sleep 9999'] }];
  await pushChart(
    lab,
    await packageChart(lab, 'app', '1.0.0', [workload('Deployment', 'app', { containers })]),
    'team',
  );
  const app = { chart: 'oci://charts.lab/team/app', version: '1.0.0', values: { image: `busybox:1.37.0@${digest}` } };
  const description = {
    containerd: {
      registryMirrors: { _default: [REGISTRY], 'charts.lab': [registry.url] },
      registries: registry.registries,
    },
    addons: { charts: { app } },
    nodes: [cp1.node('control-plane'), w1.node('worker')],
  };
  describe(lab, description);

  await test.step('a pack refuses a bad download, and goes on where it stopped', async () => {
    const kubelet = mirrorPath(lab, `dl.k8s.io/release/v${NEWEST}/bin/linux/amd64/kubelet`);
    await killedAt(lab, PACK, 'amd64/kube-apiserver: downloading');
    await lab.run(`mv ${kubelet}{,.good}; echo bad >${kubelet}`);
    const refused = await typed(lab, PACK);
    expectRefused(refused, /kubelet does not match its checksum/);
    expect(refused.said).not.toContain('containerd');
    await lab.run(`mv ${kubelet}{.good,}`);
    expectDone(await typed(lab, PACK), /Debian and Ubuntu: .* iptables .*nftables/);
    expect((await typed(lab, PACK)).said).not.toMatch(/downloading|pulling/);
    await lab.run('cd ~/pack; sha256sum --check SHA256SUMS');
    expectRefused(await typed(lab, `${PACK} --arch arm64`), /cannot get .*arm64.*404/);
  });

  await Promise.all([knowHosts(lab), ...hosts.map((host) => host.addPackages('iptables', 'nftables'))]);
  for (const host of hosts) {
    await host.run(
      `nft 'add table gap; add chain gap out { type filter hook output priority 0; }; add rule gap out ip daddr ${SWITCH} ct state new drop'`,
    );
    expect((await host.attempt(`curl -m 1 ${REGISTRY}/v2/`)).status).toBe(28);
  }

  await test.step('a file that was damaged on its way is refused', async () => {
    await lab.run('echo >>~/pack/amd64/runc');
    expectRefused(await typed(lab, `${APPLY} --binaries pack`), /runc does not match its line in SHA256SUMS/);
    expect((await typed(lab, PACK)).said.match(/downloading|pulling/g)).toHaveLength(1);
  });

  await test.step('each host is sent what it needs, once', async () => {
    const said = await apply(lab, description, '--binaries pack');
    expect(said.match(/\w+: sending \S*(kubelet|kube-apiserver|tgz) /g)?.sort()).toEqual([
      'cp1: sending amd64/kube-apiserver ',
      'cp1: sending amd64/kubelet ',
      expect.stringMatching(/^cp1: sending charts.*app-1.0.0.tgz/),
      'w1: sending amd64/kubelet ',
    ]);
    await startWorkloads(lab, w1, w1);
    await checkDns(lab, hosts);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    expect(await lab.kubectl.field('deployment/app', '.status.readyReplicas', '--namespace=app')).toBe('1');
    expect(await apply(lab, description, '--binaries pack')).toContain('No host changes');

    await w1.run('rm /usr/local/bin/runc');
    expect((await apply(lab, description, '--binaries pack')).match(/\w+: sending \S+/g)).toEqual([
      'w1: sending amd64/runc',
    ]);
    await w1.run('runc --version; test ! -e /var/cache/kubeloom');
  });
});
