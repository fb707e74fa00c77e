import { expect, test } from '../support/lab';
import { followPlan, followReadme, playbook } from '../support/operator';
import { KUBERNETES_VERSIONS, NEWEST } from '../support/tools';
import { webPod } from '../support/workloads';
import { diskState } from './observe';

test('the playbook installs a cluster over SSH, and ships each host only its part', async ({ lab }) => {
  const hosts = await lab.boot(['cp', 'w1'], { debian: 12 });
  const [cp, w1] = hosts;
  // With both nodes cordoned, a second CoreDNS pod could not be evicted.
  const description = { dns: { replicas: 1 }, nodes: [cp.node('control-plane'), w1.node('worker')] };
  const bundle = await lab.render(description);
  const variables = { firewall: 'nftables' };

  await playbook(lab, 'install', { ...variables, init: 'true' });
  await lab.kubectl.nodesReady('cp', 'w1');

  expect(await w1.run('ls /opt/kubeloom/nodes')).toBe('w1');
  const keyLine = (...path: string[]) => bundle.read('secrets', ...path).split('\n')[1];
  const holders = async (line: string) =>
    (await w1.attempt(`grep -rlF -D skip -f - /etc /opt/kubeloom /home /root /run /tmp /var/log`, { input: line }))
      .stdout;
  expect(await holders(keyLine('nodes/cp/ca.key'))).toBe('');
  expect(await holders(keyLine('nodes/w1/kube-proxy.key'))).toBe('/etc/kubernetes/pki/kube-proxy.key\n');

  await test.step('SSH still works behind the firewall, and a second run changes nothing', async () => {
    const installed = async () => (await diskState(w1)).replace(/^\/opt\/kubeloom.*\n/gm, '');
    const before = await installed();
    const recap = await playbook(lab, 'update', variables);
    expect(recap).toMatch(/^cp .* changed=0 /m);
    expect(recap).toMatch(/^w1 .* changed=0 /m);
    expect(await installed()).toBe(before);
  });

  await test.step("an update ends its own cordon, also after it was cut short, and never the operator's", async () => {
    const run = (...args: string[]) => cp.run(`bash /opt/kubeloom/install.sh cp ${args.join(' ')}`);
    const cordoned = () => lab.kubectl.field('nodes', '.items[?(@.spec.unschedulable)].metadata.name');
    await run('--drain cp');
    for (const node of ['cp', 'w1']) await run('--drain', node, '--for-update');
    await run('--uncordon cp --for-update');
    expect(await cordoned()).toBe('cp w1');
    await playbook(lab, 'upgrade');
    expect(await cordoned()).toBe('cp');
    expect(await cp.run('ls /var/lib/kubeloom/snapshots')).toMatch(/^etcd-cp_.*\.db$/);
  });

  await test.step('a worker that is down does not hold up the control plane', async () => {
    await w1.powerOff();
    await lab.render({ ...description, scheduler: { verbosity: 2 } });
    await expect(playbook(lab, 'update')).rejects.toThrow(/^w1 .* unreachable=1 /m);
    expect(await cp.run('systemctl cat kube-scheduler')).toContain('--v=2');
  });
});

test('the README, a plan and the playbooks each follow the SSH options', async ({ lab }) => {
  const [cp, w1, w2, bastion] = await lab.boot(['cp', 'w1', 'w2', 'bastion']);
  // cp answers only the bastion, under a name that only the bastion knows.
  await cp.write('/etc/ssh/sshd_config.d/only.conf', `Port 2222\nAllowUsers admin@${bastion.address}\n`);
  await bastion.run(`echo ${cp.address} hidden >>/etc/hosts`);
  // The others let in root, and have no sudo. One leaves the user to ssh.
  for (const host of [w1, w2]) await host.run('rm /etc/ssh/sshd_config.d/stock.conf /usr/bin/sudo');
  for (const host of [cp, w1, w2]) await host.run('systemctl restart ssh');
  const nodes = [
    cp.node('control-plane', {
      ssh: { user: 'admin', host: 'hidden', port: 2222, jumpHost: `admin@${bastion.address}` },
    }),
    w1.node('worker', { ssh: { user: 'root' } }),
    w2.node('worker', { kubelet: { hostname: 'known-as' } }),
  ];
  const description = { ssh: { user: null }, nodes };
  await lab.render(description);

  await followReadme(lab);
  await lab.kubectl.nodesReady('cp', 'w1', 'known-as');
  // Ansible leaves out sudo only for a user that it knows to be root.
  await lab.render({ ...description, ssh: { user: 'root' } });
  expect((await playbook(lab, 'update', { batch: '1' })).match(/^PLAY \[Update the workers/gm)).toHaveLength(2);
  await lab.render(description);
  await followPlan(lab, { ...description, nodes: nodes.slice(0, 2) });
  expect(await lab.kubectl.field('nodes', '.items[*].metadata.name')).toBe('cp w1');
  expect((await playbook(lab, 'update')).match(/^\w+ .* unreachable=0 +failed=0 /gm)).toHaveLength(2);
});

test(
  'one node is upgraded under its pods, by a user whose sudo wants a password',
  { tag: '@full' },
  async ({ lab }) => {
    const [host] = await lab.boot(['only']);
    const nodes = [host.node(['control-plane', 'worker'])];
    await lab.createCluster({ kubernetesVersion: KUBERNETES_VERSIONS[KUBERNETES_VERSIONS.indexOf(NEWEST) - 1], nodes });
    await lab.kubectl.apply(webPod('unowned'));
    await lab.kubectl.podsReady('unowned');
    await host.run(`echo admin:sesame | chpasswd; echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin`);
    await lab.render({ kubernetesVersion: NEWEST, nodes });

    await expect(playbook(lab, 'update', {}, 'sesame')).rejects.toThrow('default/unowned');
    await playbook(lab, 'update', { drain: 'false' }, 'sesame');
    await lab.kubectl.podsReady('unowned');
    expect(await lab.kubectl.field('node/only', '.status.nodeInfo.kubeletVersion')).toBe(`v${NEWEST}`);
    expect(await lab.kubectl.field('node/only', '.spec.unschedulable')).toBe('');
  },
);
