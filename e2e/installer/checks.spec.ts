import { BUNDLE } from '../support/host';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { answerTo, diskState, expectDone, expectRefused, installer } from './observe';

test('a host is checked first, and an unfit one is left as it was', async ({ lab }) => {
  const [cp] = await lab.boot(['cp']);
  const bundle = await lab.render({ nodes: [cp.node(['control-plane', 'worker'])] });
  await cp.ship(bundle);
  const install = (...args: string[]) => installer(cp, '--init', ...args);
  const unchangedBy = async (action: () => Promise<void>) => {
    const before = await diskState(cp);
    await action();
    expect(await diskState(cp)).toBe(before);
  };

  await test.step('--check and --dry-run change nothing', () =>
    unchangedBy(async () => {
      expectDone(await install('--check'), 'fit to be cp');
      const plan = await install('--dry-run');
      expectDone(plan, 'would write /etc/systemd/system/kubelet.service');
      expect(plan.said).toContain('would install /usr/local/bin/kubelet');
      expect(plan.said).toContain('would start etcd.service');
    }));

  await test.step('a wrong call says what is right', async () => {
    const calls = {
      'cp --frobnicate': 'no option --frobnicate',
      'cp --binaries': 'needs a value',
      'cp --binaries /nowhere': 'not a folder',
      'cp --firewall iptables': 'nftables firewalld ufw',
      'cp --purge': 'does not apply',
      'cp --status --uninstall': 'cannot be combined',
      w9: 'It has: cp',
      '': 'one of: cp',
    };
    for (const [call, words] of Object.entries(calls)) {
      const answer = await answerTo(cp, `bash ${BUNDLE}/install.sh ${call}`);
      expect(answer).toEqual({ status: 2, said: expect.stringContaining(words) });
    }
    expect((await answerTo(cp, `sh ${BUNDLE}/install.sh cp`)).said).toContain('needs bash');
    expectRefused(await installer(cp, '--status'), 'nothing is installed');
  });

  await test.step('every problem is reported at once, with its remedy', async () => {
    await cp.addPackages('nftables');
    await cp.write('/etc/cni/net.d/00-old.conflist', '{}');
    await cp.write('/root/swaps', 'Filename Type Size Used Priority\n/swapfile file 1024 0 -2\n');
    await cp.run(`systemd-run -q --unit=squatter busybox httpd -f -p 6443
      ip address delete ${cp.address}/24 dev eth0; ip address add 10.77.0.99/24 dev eth0
      mount --bind /root/swaps /proc/swaps
      touch /usr/lib/systemd/system/containerd.service
      rm ${BUNDLE}/nodes/cp/rootfs/etc/systemd/system/etcd.service
      nft 'add table inet site; add chain inet site pass { type filter hook forward priority 0; policy drop; }'
      cd ${BUNDLE}/secrets/nodes/cp
      openssl req -x509 -key apiserver.key -subj /CN=later -not_before 20990101000000Z -not_after 20991231000000Z -out apiserver.crt`);
    await eventually(async () => expect(await cp.run('ss -ltn')).toContain(':6443'));

    await unchangedBy(async () => {
      const answer = await install('--no-packages');
      expectRefused(answer, '8 problems found. Nothing was changed.');
      for (const words of [
        /port 6443 .* is taken by busybox .*squatter\.service.*\n {2}Stop/,
        /has the address 10\.77\.0\.11, but this host has: 10\.77\.0\.99.*\n {2}Run this on/,
        /swap is on.*\n {2}Run 'swapoff -a'/,
        /iptables is missing.*\n {2}Run: apt-get install iptables/,
        /00-old\.conflist sorts before.*\n {2}Move it/,
        /bundle lacks .*etcd\.service.*\n {2}Copy it/,
        /keys that came for cp are not those.*\n {2}Fetch/,
        /valid only from .* 2099.*\n {2}Set the clock/,
        /warning: an nftables chain drops forwarded packets/,
        /warning: a package has installed containerd/,
      ]) {
        expect(answer.said).toMatch(words);
      }
    });
  });
});

test('a host keeps the IPv6 default route that its router gave it', async ({ lab }) => {
  const [cp] = await lab.boot(['cp']);
  const bundle = await lab.render({
    clusterCidr: 'fd00:10:244::/56',
    serviceCidr: 'fd00:10:96::/112',
    nodes: [cp.node(['control-plane', 'worker'], { address: cp.address6 })],
  });
  await cp.ship(bundle);
  const check = () => installer(cp, '--check');
  await cp.run(`echo 1 >/proc/sys/net/ipv6/conf/eth0/accept_ra
    ip -6 route add default via fe80::1 dev eth0 proto ra metric 9`);
  expectRefused(await check(), /eth0 has its IPv6 default route from a router.*\n.*accept_ra=2/);
  await cp.run('echo 2 >/proc/sys/net/ipv6/conf/eth0/accept_ra');
  expectDone(await check());
});
