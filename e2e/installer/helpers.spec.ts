/** The helpers' cases that no cluster in the lab runs into. */
import { BUNDLE } from '../support/host';
import { SWITCH } from '../support/internet';
import { expect, test } from '../support/lab';

test('the helpers on a bare host', async ({ lab }) => {
  const [host] = await lab.boot(['cp']);
  await host.ship(await lab.render({ nodes: [host.node('control-plane')] }));
  const helper = (command: string) => host.run(`bash ${BUNDLE}/common/helpers/${command}`);

  await test.step('pods never get a name server on loopback', async () => {
    const listFor = async (resolvConf: string) => {
      await host.write('/etc/resolv.conf', resolvConf);
      return helper('resolv-conf /run/test/resolv.conf; cat /run/test/resolv.conf');
    };
    expect(await listFor(`nameserver ${SWITCH}\n`)).toBe(`nameserver ${SWITCH}`);
    expect(await listFor(`search lan\nnameserver ::1\nnameserver ${SWITCH}`)).toBe(`search lan\nnameserver ${SWITCH}`);
    expect(await listFor('nameserver 127.0.0.1\n')).toBe('nameserver fe80::');
    await host.write('/run/systemd/resolve/resolv.conf', 'nameserver 10.77.0.2\n');
    expect(await listFor('nameserver 127.0.0.53\n')).toBe('nameserver 10.77.0.2');
  });

  await test.step("pruning takes only this member's snapshots, and never the one just saved", async () => {
    await host.write('/root/etcdctl', '#!/bin/bash\necho data >"${@: -1}"\n', '755');
    await host.run('openssl req -x509 -newkey ed25519 -noenc -subj /CN=another -keyout /dev/null -out another.crt');
    const ours = `${BUNDLE}/secrets/nodes/cp/etcd-ca.crt`;
    const save = (member: string, ca = ours) =>
      helper(`etcd-snapshot ${member} /root/etcdctl - ${ca} - - /root/own 1 /root/copies`);
    for (const member of ['etcd-3', 'etcd.3', 'etcd']) await save(member);
    await save('etcd', '/root/another.crt');
    // As if the clock had been ahead.
    await host.run('cd copies; for file in *; do mv "$file" "${file%_*}_29990101T000000Z.db"; done');
    await save('etcd');
    const copies = (await host.run('ls /root/copies')).split('\n');
    expect([copies.length, copies.filter((name) => name.includes('_2999')).length]).toEqual([4, 3]);
  });

  await test.step("routes follow the table, and others' routes stay", async () => {
    const routesFor = async (...rows: string[]) => {
      await host.write('/root/routes.tsv', rows.map((row) => `${row.replaceAll(' ', '\t')}\n`).join(''));
      await helper('pod-routes cp /root/routes.tsv');
      return host.run(`(ip -4 route; ip -6 route) | grep -E '^(10.244|fd44)' | cut -d' ' -f1,3`);
    };
    await host.run(`ip route add 10.244.9.0/24 via ${SWITCH}`);
    const own = `cp 10.244.0.0/24 ${host.address}`;
    expect(await routesFor(own, 'w1 10.244.1.0/24 10.77.0.21', 'w1 fd44:1::/64 fd77::21')).toBe(
      `10.244.1.0/24 10.77.0.21\n10.244.9.0/24 ${SWITCH}\nfd44:1::/64 fd77::21`,
    );
    expect(await routesFor(own, 'w2 10.244.2.0/24 10.77.0.22')).toBe(
      `10.244.2.0/24 10.77.0.22\n10.244.9.0/24 ${SWITCH}`,
    );
  });
});
