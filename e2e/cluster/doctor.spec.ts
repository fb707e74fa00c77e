/** Each cause is planted, and `doctor` must name that one and no other. */
import { expectDone } from '../installer/observe';
import { apply, findings, knowHosts, typed } from '../support/commands';
import type { Host } from '../support/host';
import { FLANNELD, POD_NETWORK, publishFlannel, startNameServer } from '../support/internet';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { webPod } from '../support/workloads';

test(`doctor tells the causes apart, over ${POD_NETWORK}`, async ({ lab }) => {
  test.setTimeout(30 * 60_000);
  const [cp1, w1, w2] = await lab.boot(['cp1', 'w1', 'w2']);
  const description = {
    podNetwork: POD_NETWORK,
    nodes: [cp1.node('control-plane'), w1.node('worker'), w2.node('worker')],
  };
  startNameServer(lab);
  await Promise.all([knowHosts(lab), ...lab.hosts.map((host) => host.addPackages('nftables'))]);
  await publishFlannel(lab, await lab.render(description));
  await apply(lab, description);
  const settled = () => eventually(async () => expect(await findings(lab, 'doctor')).toEqual([]));
  await settled();

  const plant = (expected: string, host: Host, fault: string, cure: string) =>
    test.step(expected, async () => {
      await host.run(fault);
      expect.soft(await findings(lab, 'doctor')).toEqual([expected]);
      await host.run(cure);
    });
  const drop = (expected: string, host: Host, hook: string, match: string) =>
    plant(
      expected,
      host,
      `nft 'add table inet fault; add chain inet fault it { type filter hook ${hook} priority -5; }; add rule inet fault it ${match} drop'`,
      'nft delete table inet fault',
    );

  await drop('port-closed on w1', w1, 'input', 'iifname eth0 tcp dport 10250');
  await drop(
    'tunnel-closed on w1',
    w1,
    'prerouting',
    FLANNELD ? 'udp dport 8472' : 'iifname eth0 ip daddr 10.244.0.0/16',
  );
  await drop('forwarding-dropped on w1', w1, 'forward', '');
  await drop('wrong-mtu on w1', w1, 'prerouting', 'iifname eth0 meta l4proto udp meta length gt 1400');
  await plant('disk-full on w2', w2, 'mount -t tmpfs -o size=1m,nr_inodes=1 full /var/log', 'umount /var/log');
  // The hosts share one kernel, and so one clock.
  const late = `printf '#!/bin/sh\\nexec /usr/bin/date -d "-10 min" "$@"\\n' >/usr/local/bin/date; chmod +x /usr/local/bin/date`;
  await plant('clock-skew on w2', w2, late, 'rm /usr/local/bin/date');
  const certificate = '/etc/kubernetes/pki/kube-proxy.crt';
  await plant(
    'certificate-expired on w2',
    w2,
    `cp -p ${certificate} kept; openssl req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=old -not_before 20200101000000Z -not_after 20200102000000Z -out ${certificate}`,
    `cp -p kept ${certificate}`,
  );

  await test.step('an image that cannot be pulled', async () => {
    await lab.kubectl.apply(webPod('lost', 'w1', { containers: [{ name: 'web', image: 'nowhere:lab' }] }));
    await expect.poll(() => lab.kubectl.run('get', 'pod/lost')).toMatch(/ErrImagePull|ImagePullBackOff/);
    expect.soft(await findings(lab, 'doctor')).toEqual(['image-pull on w1']);
    await lab.kubectl.run('delete', 'pod/lost');
  });

  await test.step('the report holds no secret, and no pod is left', async () => {
    await settled();
    await findings(lab, 'doctor', '--report report.zip');
    const report = await lab.run('unzip -p ~/report.zip');
    expect(report).toContain('kubelet');
    expect(report).not.toMatch(/PRIVATE KEY|LS0tLS1CRUdJTi/);
    await expect.poll(() => lab.kubectl.run('get', 'pods,daemonsets', '-A')).not.toContain('doctor');
  });

  const inSwitch = async (rule: string, expected: string) => {
    await lab.run(`ip ${rule.replace('VERB', 'add')}`);
    expect.soft(await findings(lab, 'doctor')).toEqual([expected]);
    await lab.run(`ip ${rule.replace('VERB', 'delete')}`);
  };
  await test.step('upstream-dns', () => inSwitch('rule VERB ipproto udp sport 53 blackhole', 'upstream-dns'));
  await test.step('cluster-dns', async () => {
    const dns = 'ip saddr 10.244.0.0/16 udp dport 53';
    const rule = `nft 'add table inet fault; add chain inet fault it { type filter hook prerouting priority -300; }; add rule inet fault it ${dns} drop'`;
    await Promise.all(lab.hosts.map((host) => host.run(rule)));
    expect.soft(await findings(lab, 'doctor')).toEqual(['cluster-dns']);
    await Promise.all(lab.hosts.map((host) => host.run('nft delete table inet fault')));
  });
  expectDone(await typed(lab, 'kubeloom status bundle'), 'No problems');
  await plant('etcd-member-lost on cp1', cp1, 'systemctl stop etcd.path etcd.service', 'systemctl start etcd.path');
});
