/** `apply`, `status`, `backup`, `restore` and `reset`, over real SSH. */
import { readFileSync } from 'node:fs';
import { diskState, expectDone, expectRefused, restartsDuring } from '../installer/observe';
import { apply, APPLY, applyUntil, describe, findings, knowHosts, typed } from '../support/commands';
import { expect, test } from '../support/lab';
import { expectWorkload, startWorkload } from './workload';

const NEW_HOST_KEY = `cd /etc/ssh; rm ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f ssh_host_ed25519_key; systemctl restart ssh`;

test('a cluster is founded, saved from bad changes, moved, restored and reset', async ({ lab }) => {
  const [cp1, w1] = await lab.boot(['cp1', 'w1']);
  const description = { nodes: [cp1.node('control-plane'), w1.node('worker')] };
  await knowHosts(lab);

  await test.step('a founding that is killed is finished by the next', async () => {
    describe(lab, description);
    await applyUntil(lab, 'cp1: installing');
    const { said } = await typed(lab, APPLY);
    expectDone(await typed(lab, /^ {2}(kubectl .*)/m.exec(said)![1]), /cp1 +Ready[^]*w1 +Ready/);
    await startWorkload(lab);
  });

  await test.step('with nothing to do, it touches nothing', async () => {
    const before = await diskState(w1);
    expectDone(await typed(lab, APPLY), 'No host changes');
    expect(await diskState(w1)).toBe(before);
    expectDone(await typed(lab, 'kubeloom status bundle'), /w1 +worker +\S+ +ready +up to date[^]*1 member/);
  });

  await test.step('an edit by hand is seen, and put right', async () => {
    await w1.run('echo "# mine" >>/etc/systemd/system/kube-proxy.service');
    expect(await findings(lab, 'status')).toEqual(['drift on w1']);
    expect(await restartsDuring([cp1, w1], () => apply(lab, description))).toEqual({ w1: ['kube-proxy.service'] });
    expect(await findings(lab, 'status')).toEqual([]);
  });

  await test.step('a change that stops the API server is undone, and reaches no other host', async () => {
    const before = await diskState(w1);
    await cp1.write('/etc/broken.yaml', 'not: [a policy');
    const apiserver = { extraOpts: { 'audit-policy-file': '/etc/broken.yaml' } };
    describe(lab, { ...description, apiserver, kubelet: { maxPods: 50 } });
    expectRefused(await typed(lab, `${APPLY} --timeout 60`), /broken\.yaml[^]*cp1 was put back/);
    expect(await cp1.run('cat /etc/systemd/system/kube-apiserver.service')).not.toContain('broken');
    expect(await diskState(w1)).toBe(before);
    await expectWorkload(lab, w1);
  });

  await test.step('so is a mistyped Corefile', async () => {
    describe(lab, { ...description, dns: { corefile: '.:10053 {\n  kubernetez cluster.local\n}\n' } });
    expectRefused(await typed(lab, `${APPLY} --timeout 90`), 'cp1 was put back');
    await expect.poll(() => lab.kubectl.run('get', 'configmaps', '-A', '-o', 'yaml')).not.toContain('kubernetez');
    await apply(lab, description);
  });

  const moved = { nodes: [cp1.node('control-plane', { address: '10.77.0.31' }), w1.node('worker')] };
  await test.step('the only control plane takes another address, and keeps its data', async () => {
    await cp1.run(`ip address del ${cp1.address}/24 dev eth0; ip address add 10.77.0.31/24 dev eth0`);
    await apply(lab, moved, '--accept-new-host-keys');
    await expectWorkload(lab, w1);
  });

  await test.step('age itself opens a backup that was made for its key', async () => {
    const script = `age-keygen -o key.txt && kubeloom backup bundle -o keyed.age --recipient "$(age-keygen -y key.txt)" &&
      age -d -i key.txt keyed.age | tar -t`;
    expectDone(await typed(lab, script), /^snapshot\.db$/m);
  });

  await test.step('a backup alone brings back what a reset deleted', async () => {
    const withPassphrase = (line: string, word = 'right') =>
      typed(lab, `KUBELOOM_PASSPHRASE=${word} setsid -w ${line}`);
    expectDone(await withPassphrase('kubeloom backup bundle -o lab.age'));
    expect(readFileSync(`${lab.folder}/lab.age`, 'latin1')).not.toMatch(/PRIVATE KEY|cluster\.yaml/);
    expectRefused(await typed(lab, 'setsid -w kubeloom reset bundle'), 'Pass `--yes`');
    expectDone(await typed(lab, 'kubeloom reset bundle --yes && rm -r bundle'));
    expect(await cp1.run('ls -d /var/lib/etcd/* /etc/kubernetes/pki/* 2>/dev/null || true')).toBe('');

    expectRefused(await withPassphrase('kubeloom restore lab.age -o bundle --yes', 'wrong'), 'cannot be opened');
    expectDone(await withPassphrase('kubeloom restore lab.age -o bundle --yes'), /This backup of lab is .* old/);
    await expectWorkload(lab, w1);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
  });
});

test('no host is changed until keys, passwords and all hosts together are in order', async ({ lab }) => {
  const [gate, cp1, w1] = await lab.boot(['gate', 'cp1', 'w1']);
  const hosts = [cp1, w1];
  describe(lab, { ssh: { jumpHost: `admin@${gate.address}` }, nodes: [cp1.node('control-plane'), w1.node('worker')] });
  const check = (password = 'sesame', flags = '--dry-run') =>
    typed(lab, `KUBELOOM_SUDO_PASSWORD=${password} ${APPLY} ${flags}`);
  for (const host of hosts) {
    await host.run(`echo admin:sesame | chpasswd; echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin`);
    await host.run(NEW_HOST_KEY);
  }
  await cp1.addPackages('nftables');

  await test.step('unknown keys need consent, and are then remembered', async () => {
    expectRefused(await check(), 'Pass `--accept-new-host-keys`');
    const fingerprint = await w1.run(`ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2`);
    expectDone(await check('sesame', '--dry-run --accept-new-host-keys'), fingerprint);
    expectDone(await check(), 'Found the cluster');
    expect(await w1.journal('ssh')).toContain(`Accepted publickey for admin from ${gate.address}`);
  });

  await test.step('a wrong password is tried on one host only, and the right one is in no log', async () => {
    expectRefused(await check('wrong'), 'sudo wants a password');
    const logs = await Promise.all(hosts.map((host) => host.run('journalctl --sync; journalctl')));
    expect(logs.filter((log) => log.includes('authentication failure'))).toHaveLength(1);
    expect(logs.join()).not.toContain('sesame');
  });

  await test.step('a second operator is told of the first', async () => {
    const first = `mkfifo keys; exec 3<>keys
      KUBELOOM_SUDO_PASSWORD=sesame USER=first script -qfc 'kubeloom apply bundle' asked <keys >/dev/null &
      until grep -qs 'Go on' asked; do sleep 0.2; done
      KUBELOOM_SUDO_PASSWORD=sesame ${APPLY} || status=$?; echo n >&3; wait; cat asked; exit $status`;
    expectRefused(await typed(lab, first), /being changed by first on[^]*Go on[^]*nothing was changed/);
  });

  await test.step('all problems come in one report', async () => {
    await w1.write('/etc/machine-id', await cp1.run('cat /etc/machine-id'));
    await cp1.run(`nft 'add table inet mine; add chain inet mine in { type filter hook input priority 0; }
      add rule inet mine in tcp dport 6443 drop'`);
    const before = await Promise.all(hosts.map(diskState));
    expectRefused(await check('sesame', ''), /machine id of `cp1`[^]*:6443, .* is closed to w1[^]*nothing was changed/);
    expect(await Promise.all(hosts.map(diskState))).toEqual(before);
  });

  await test.step('a changed key stops it, whatever is passed', async () => {
    await w1.run(NEW_HOST_KEY);
    expectRefused(await check('sesame', '--accept-new-host-keys'), 'w1: this is not the key that ssh knows');
  });
});
