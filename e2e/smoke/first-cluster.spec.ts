/** The one cluster that every run of the tests boots. */
import { checkDns, checkTraffic, checkUnits, startWorkloads } from '../cluster/checks';
import { restartsDuring } from '../installer/observe';
import { expect, test } from '../support/lab';
import { followPlan, followReadme } from '../support/operator';
import { defaultVersion, NEWEST } from '../support/tools';

test("stock hosts become a default cluster by the README's commands, and change by a plan's", async ({ lab }) => {
  const hosts = await lab.boot(['cp1', 'w1']);
  const [cp1, w1] = hosts;
  const description = { nodes: [cp1.node(['control-plane', 'worker']), w1.node('worker')] };
  expect((await lab.attempt(`ssh root@${cp1.address} true`)).stderr).toContain('Permission denied');
  expect((await cp1.attempt('command -v iptables || command -v nft')).status).toBe(1);

  await lab.render(description);
  const said = await test.step('the nodes become Ready', () => followReadme(lab));
  expect(said).toContain('installing 2 packages: iptables nftables');
  expect(said).not.toContain('warning');
  expect(await w1.run('ls /opt/kubeloom')).not.toContain('secrets');
  expect(JSON.parse(await lab.kubectl.field('node/w1', '.status.nodeInfo'))).toMatchObject({
    kubeletVersion: `v${NEWEST}`,
    containerRuntimeVersion: `containerd://${defaultVersion('containerd')}`,
  });

  await startWorkloads(lab, cp1, w1);
  await checkTraffic(lab, hosts);
  await checkDns(lab, hosts);
  await checkUnits(lab, hosts);

  await test.step("root's tools need no flags, and the host has room for many pods", async () => {
    const sudo = (address: string, command: string) => lab.run(`ssh admin@${address} sudo ${command}`);
    expect(await sudo(cp1.address, 'kubectl get nodes --output=name')).toBe('node/cp1\nnode/w1');
    expect(await sudo(cp1.address, 'etcdctl endpoint status')).toContain(defaultVersion('etcd'));
    expect(await sudo(w1.address, 'crictl pods 2>&1')).toMatch(/^POD ID[^]* Ready +server /);
    expect(await sudo(w1.address, 'sysctl -n fs.inotify.max_user_instances')).toBe('8192');
  });

  await test.step('a change restarts only what it concerns', async () => {
    const nodes = description.nodes.with(1, w1.node('worker', { proxy: { verbosity: 3 } }));
    expect(await restartsDuring(hosts, () => followPlan(lab, { nodes }))).toEqual({ w1: ['kube-proxy.service'] });
    await checkTraffic(lab, hosts);
  });
});
