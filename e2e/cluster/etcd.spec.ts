import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { inHost, program } from '../support/tools';
import { checkUnits, closeFirewalls } from './checks';

test('etcd runs on hosts of its own, and survives the loss of one', { tag: '@full' }, async ({ lab }) => {
  const members = await lab.boot(['e1', 'e2', 'e3']);
  const [cp1] = await lab.boot(['cp1']);
  await lab.createCluster({ nodes: [...members.map((host) => host.node('etcd')), cp1.node('control-plane')] });
  await closeFirewalls(lab, lab.hosts);
  await checkUnits(lab, lab.hosts);
  expect(await cp1.property('etcd.service', 'LoadState')).toBe('not-found');
  expect(await lab.kubectl.field('nodes', '.items[*].metadata.name')).toBe('cp1');

  await lab.kubectl.run('create', 'configmap', 'before');
  await test.step("the firewall has cut none of the members' streams", async () => {
    // A member gives up on a silent stream after five seconds.
    await lab.run('sleep 6');
    for (const member of members) expect(await member.journal('etcd')).not.toMatch(/lost TCP streaming.*i\/o timeout/);
  });
  for (const host of [cp1, members[1]]) expect(await host.run('etcdctl member list')).toContain('e3');
  await members[0].powerOff();
  await eventually(() => lab.kubectl.run('label', '--overwrite', 'configmap', 'before', 'written=after'));
});

test("an external etcd is reached with the user's own certificates", { tag: '@full' }, async ({ lab }) => {
  const [store, cp1] = await lab.boot(['store', 'cp1']);
  const server = `https://${store.address}:2379`;
  await store.run(`
    new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc'
    $new -subj /CN=store-ca -keyout ca.key -out ca.crt
    for name in server client; do
      $new -subj /CN=$name -keyout $name.key -out $name.crt -CA ca.crt -CAkey ca.key \\
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:${store.address}
    done
    systemd-run --same-dir ${inHost(program('etcd', 'etcd'))} --listen-client-urls=${server} --advertise-client-urls=${server} \\
      --client-cert-auth --trusted-ca-file=ca.crt --cert-file=server.crt --key-file=server.key`);
  for (const file of ['ca.crt', 'client.crt', 'client.key'])
    await cp1.write(`/etc/store/${file}`, await store.run(`cat ${file}`));

  await lab.createCluster({
    etcd: {
      servers: [server],
      caFile: '/etc/store/ca.crt',
      certFile: '/etc/store/client.crt',
      keyFile: '/etc/store/client.key',
    },
    nodes: [cp1.node(['control-plane', 'worker'])],
  });
  await checkUnits(lab, [cp1]);
  expect(await cp1.run('etcdctl get --keys-only /registry/minions/cp1')).toContain('cp1');
});
