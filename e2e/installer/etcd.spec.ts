import type { Host } from '../support/host';
import { expect, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { etcdctl, etcdVoters, expectDone, expectRefused, healthy, installer, logs, restartsDuring } from './observe';

/** etcd's rules need no Kubernetes, so the control plane is described and never booted. */
const renderEtcd = (lab: Lab, members: Host[], etcd = {}) =>
  lab.render({
    etcd,
    nodes: [
      { name: 'cp', address: '10.77.0.99', roles: ['control-plane'] },
      ...members.map((host) => host.node('etcd')),
    ],
  });

const dataDir = (lab: Lab, host: Host) => String(lab.bundle.fact(host.name, 'etcdDataDir'));
const hasData = async (lab: Lab, host: Host) => (await host.attempt(`ls ${dataDir(lab, host)}/member`)).status === 0;
const loseData = (lab: Lab, host: Host) =>
  host.run(`systemctl stop etcd; rm -r ${dataDir(lab, host)}/member; systemctl --no-block start etcd`);
const read = (host: Host) => eventually(() => etcdctl(host, 'get --print-value-only greeting'));

test('three etcd members: founding, restarts in turn, and a member that loses its data', async ({ lab }) => {
  const members = await lab.boot(['e1', 'e2', 'e3']);
  const [e1, e2, e3] = members;
  const bundle = await renderEtcd(lab, members);

  await test.step('without --init, members that have a quorum among them still found nothing', async () => {
    await Promise.all([e2.install(bundle), e3.install(bundle)]);
    for (const host of [e2, e3]) {
      await logs(host, 'etcd', 'If the cluster is new');
      expect(await hasData(lab, host)).toBe(false);
      expectRefused(await installer(host, '--status'), /etcd\.service .*--init/);
    }
  });

  await test.step('--init on one of them is enough', async () => {
    await e1.install(bundle, '--init');
    await healthy(...members);
    await etcdctl(e1, 'put greeting hello');
    expect(await read(e3)).toBe('hello');
  });

  await test.step('members that are updated at the same moment restart in turn', async () => {
    await renderEtcd(lab, members, { extraOpts: '--snapshot-count=5000' });
    const restarts = await restartsDuring(members, () =>
      Promise.all(members.map((host) => host.install(bundle, '--init'))),
    );
    expect(restarts).toEqual({ e1: ['etcd.service'], e2: ['etcd.service'], e3: ['etcd.service'] });
    // The hosts share this machine's clock.
    const outages = await Promise.all(
      members.map(async (host) => ({
        from: Number(await host.property('etcd', 'ActiveExitTimestampMonotonic')),
        until: Number(await host.property('etcd', 'ActiveEnterTimestampMonotonic')),
      })),
    );
    const times = outages.sort((a, b) => a.from - b.from).flatMap(({ from, until }) => [from, until]);
    expect(times).toEqual([...times].sort((a, b) => a - b));
  });

  await test.step('a member waits for another that is in the middle of its restart', async () => {
    await renderEtcd(lab, members, { extraOpts: '--snapshot-count=6000' });
    await e1.ship(bundle);
    await e2.run('systemctl stop etcd.path etcd; systemd-run sh -c "sleep 5; systemctl start etcd.path etcd"');
    expectDone(await installer(e1), 'restarted etcd.service');
  });

  await test.step('data that fills the quota is told, and a larger one lifts the alarm', async () => {
    const withQuota = async (megabytes: number) => {
      await renderEtcd(lab, members, { extraOpts: `--quota-backend-bytes=${megabytes << 20}` });
      for (const host of members) await host.install(bundle);
    };
    await e1.run('for key in 1 2 3; do head -c 1000000 /dev/zero | etcdctl put /filler/$key; done');
    await withQuota(2);
    await e1.run('! etcdctl put /filler/more 1');
    expectRefused(await installer(e2, '--status'), 'at its quota');
    expectRefused(await installer(e2, '--defragment'), 'Raise --quota-backend-bytes');
    await withQuota(64);
    expectDone(await installer(e2, '--defragment'), /(defragmented e.[^]*){3}etcd takes writes/);
  });

  await test.step('a member that has lost its data stops and says so, --init or not', async () => {
    await loseData(lab, e3);
    await logs(e3, 'etcd', 'has lost its data');
    expectRefused(await installer(e3, '--init'), /lost its data[^]*--remove-member e3/);
    expect(await hasData(lab, e3)).toBe(false);
  });

  await test.step('meanwhile no other member may restart', async () => {
    await renderEtcd(lab, members);
    await e1.ship(bundle);
    expectRefused(await installer(e1), /lose its quorum.* not healthy: e3/);
  });

  await test.step('a host that was set up anew is known by the others', async () => {
    expectDone(await installer(e3, '--uninstall', '--purge'));
    await e3.install(bundle, '--init');
    await eventually(async () => expectRefused(await installer(e3, '--status'), 'has lost its data'));
    expect(await hasData(lab, e3)).toBe(false);
  });

  await test.step('once removed, it joins as a new member', async () => {
    expectRefused(await installer(e1, '--remove-member', 'e1'), 'cannot remove itself');
    expectDone(await installer(e1, '--remove-member', 'e3'), 'removed the etcd member e3');
    await e3.install(bundle, '--wait');
    expect(await e3.journal('etcd')).toContain('has caught up, and now votes');
    expect(await etcdVoters(e1)).toEqual(['e1', 'e2', 'e3']);
    expect(await read(e3)).toBe('hello');
  });

  await test.step('the timer copies snapshots to another host over SSH, and prunes them there', async () => {
    const key = await e1.run(`ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519; cat ~/.ssh/id_ed25519.pub`);
    await e2.write('/etc/ssh/keys/admin', key);
    await e2.run('install -d -o admin /srv/etcd');
    await e1.run(`ssh-keyscan ${e2.address} >~/.ssh/known_hosts`);
    await e1.install(
      await renderEtcd(lab, members, { snapshots: { keep: 1, copyTo: `admin@${e2.address}:/srv/etcd` } }),
    );
    await e1.run('systemctl stop etcd-first-snapshot.timer; rm -f /var/backups/etcd/*');
    await e1.run('systemctl start etcd-snapshot.service; sleep 1; systemctl start etcd-snapshot.service');
    await e1.run('systemctl start etcd-first-snapshot.timer');
    const kept = await e1.run('cd /var/backups/etcd; sha256sum *');
    expect(kept).toMatch(/^\w+ +etcd-e1_\w+\.db$/);
    expect(await e2.run('cd /srv/etcd; sha256sum *')).toBe(kept);
  });

  await test.step('a snapshot is restored on all three, but never beside members with the old data', async () => {
    const file = String(/saved (\S+)/.exec((await installer(e1, '--snapshot')).said)?.[1]);
    const snapshot = Buffer.from(await e1.run(`base64 ${file}`), 'base64');
    await Promise.all(members.map((host) => host.write('/root/snapshot.db', snapshot)));
    await etcdctl(e1, 'put greeting overwritten');
    expectRefused(await installer(e1, '--restore', '/root/snapshot.db'), 'etcd still runs on e2');
    await Promise.all(members.map((host) => host.run('systemctl stop etcd.path etcd.service')));
    expectRefused(await installer(e1, '--restore', '/etc/hosts'), 'Nothing was changed');
    for (const host of members) expectDone(await installer(host, '--restore', '/root/snapshot.db'));
    await healthy(...members);
    for (const host of members) expect(await read(host)).toBe('hello');
  });
});

test('--init never founds a second cluster beside a running one', async ({ lab }) => {
  const members = await lab.boot(['e1', 'e2', 'e3']);
  const [e1, ...newcomers] = members;
  await e1.install(await renderEtcd(lab, [e1]), '--init', '--wait');
  await etcdctl(e1, 'put greeting hello');
  const bundle = await renderEtcd(lab, members);

  await test.step('two newcomers, a majority, cannot see the first member', async () => {
    await e1.addPackages('nftables');
    await e1.run(`nft 'add table inet site; add chain inet site in { type filter hook input priority 0; }
      add rule inet site in iifname eth0 tcp dport 2380 drop'`);
    await Promise.all(newcomers.map((host) => host.install(bundle, '--init')));
    for (const host of newcomers) await logs(host, 'etcd', 'out of reach, so e1 may run one');
  });

  await test.step('they see it, and join', async () => {
    for (const host of newcomers) expect(await hasData(lab, host)).toBe(false);
    await e1.run('nft delete table inet site');
    await healthy(...members);
    expect(await etcdVoters(e1)).toEqual(['e1', 'e2', 'e3']);
    for (const host of newcomers) expect(await read(host)).toBe('hello');
  });

  await test.step('a bundle may drop both once they are taken out, and not before', async () => {
    await e1.ship(await renderEtcd(lab, [e1]));
    expectRefused(await installer(e1), /drops e. e., which still count/);
    for (const { name } of newcomers) expectDone(await installer(e1, '--remove-node', name));
    expectDone(await installer(e1, '--wait'));
    expect(await read(e1)).toBe('hello');
  });
});
