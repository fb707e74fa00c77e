/** Pools at their real size, through a cluster's life, and on a machine with the real cloud-init. */
import { expectDone, expectRefused, logs, PKI } from '../installer/observe';
import { apply, APPLY, describe, findings, knowHosts, typed } from '../support/commands';
import { FLANNELD } from '../support/internet';
import { expect, test } from '../support/lab';
import { foundWithPools, joined, LAN, NEW_KEYS, runUserData, userData } from '../support/pools';
import { eventually } from '../support/process';
import { defaultVersion, KUBERNETES_VERSIONS } from '../support/tools';
import { checkTraffic, startWorkloads } from './checks';

test('ten hosts join at once from one token, before two control planes', { tag: '@full' }, async ({ lab }) => {
  test.setTimeout(30 * 60_000);
  const planes = await lab.boot(['cp1', 'cp2']);
  await foundWithPools(lab, {
    pools: { burst: { addresses: [LAN] } },
    nodes: planes.map((host) => host.node('control-plane')),
  });
  const script = await userData(lab, 'burst');
  const members = await lab.boot(Array.from({ length: 10 }, (_, index) => `m${index}`));
  await Promise.all(members.map((host) => runUserData(host, script)));
  await joined(lab, members, 1200);
  await knowHosts(lab);
  await expect.poll(() => findings(lab, 'status')).toEqual([]);
  expectDone(await typed(lab, APPLY), 'No host changes');
});

test(
  'a member goes through an upgrade and a rotation, and a dead one is replaced',
  { tag: '@full' },
  async ({ lab }) => {
    test.setTimeout(40 * 60_000);
    const [cp1, m1, m2] = await lab.boot(['cp1', 'm1', '2nd']);
    const [older, newer] = KUBERNETES_VERSIONS.slice(2);
    const founded = await foundWithPools(lab, {
      kubernetesVersion: older,
      kubelet: { crictlVersion: defaultVersion('crictl') },
      clusterCidr: ['10.244.0.0/16', 'fd00:10:244::/56'],
      pools: { burst: { addresses: [LAN, 'fd77::/64'] } },
      nodes: [cp1.node('control-plane', { address: [cp1.address, cp1.address6] })],
    });
    const upgraded = { ...founded, kubernetesVersion: newer };
    const script = await userData(lab, 'burst');
    await Promise.all([m1, m2].map((host) => runUserData(host, script)));
    await joined(lab, [m1, m2]);
    await knowHosts(lab);
    expectDone(await typed(lab, APPLY), 'No host changes');
    const setStatus = (status: object) =>
      lab.kubectl.run('patch', 'node/2nd', '--subresource=status', `--patch=${JSON.stringify({ status })}`);

    await test.step('one that does not answer stops a rotation, and an upgrade that would leave it too far behind', async () => {
      await m2.powerOff();
      await setStatus({ nodeInfo: { kubeletVersion: 'v1.30.0' } });
      describe(lab, upgraded);
      expectRefused(await typed(lab, APPLY), /version-skew\]: the kubelet of `2nd`[^]*nothing was changed/);
      describe(lab, founded);
      expectRefused(await typed(lab, 'kubeloom secrets rotate bundle --yes'), 'host-unreachable]: 2nd');
      expect(lab.bundle.read('cluster.lock')).not.toContain('rotation:');
      expectDone(await typed(lab, 'kubeloom join bundle --list'), 'for the pool burst');
    });

    await test.step('a new machine takes its name, once it has been silent for five minutes', async () => {
      const [successor] = await lab.boot(['successor']);
      await successor.run('busybox hostname 2nd');
      await runUserData(successor, await userData(lab, 'burst'));
      await logs(successor, 'kubeloom-join', 'was alive within five minutes');
      await eventually(
        async () => expect(await successor.journal('kubeloom-join')).toContain('2nd is a member of burst'),
        { seconds: 600, pause: 5000 },
      );
      await expect.poll(() => lab.kubectl.field('node/2nd', '.status.addresses[0].address')).toBe(successor.address);
    });

    await test.step('they are upgraded', async () => {
      expect(await apply(lab, upgraded, NEW_KEYS)).toContain('m1: draining');
      expect(await lab.kubectl.field('nodes', '.items[*].status.nodeInfo.kubeletVersion')).toBe(
        Array(3).fill(`v${newer}`).join(' '),
      );
    });

    await test.step('and get the new CA, which the old user data does not know', async () => {
      const before = await m1.run(`cat ${PKI}/ca.crt`);
      expectDone(await typed(lab, 'kubeloom secrets rotate bundle --yes'), 'Replaced ca');
      expect(await m1.run(`cat ${PKI}/ca.crt`)).not.toContain(before);
      await m1.run(`openssl verify -CAfile ${PKI}/ca.crt ${PKI}/*.crt`);
      expectDone(await typed(lab, 'kubeloom join bundle --list'), 'There is no token');
      const [late] = await lab.boot(['late']);
      await runUserData(late, script);
      await logs(late, 'kubeloom-join', /curl: \(60\)/);
      await runUserData(late, await userData(lab, 'burst'));
      await joined(lab, [late]);
      await lab.run(`ssh admin@${late.address} true`);
      await expect.poll(() => findings(lab, 'status')).toEqual([]);
    });

    await test.step('doctor names a member that is amiss', async () => {
      await m1.run('systemctl mask --runtime containerd; systemctl stop containerd');
      expect(await findings(lab, 'doctor')).toContain('host-unhealthy on m1');
    });
  },
);

test('a cloud image joins with nothing but the user data', { tag: '@full' }, async ({ lab }) => {
  test.setTimeout(60 * 60_000);
  const [cp1] = await lab.boot(['cp1']);
  await foundWithPools(lab, {
    pools: { cloud: { addresses: [LAN], ssh: { user: 'debian' } } },
    nodes: [cp1.node(['control-plane', 'worker'])],
  });
  const data = await userData(lab, 'cloud', 'cloud-init');
  expect(data.length).toBeLessThan(16_000);
  const machine = await lab.bootMachine('vm', data);
  await joined(lab, [machine], 1800);
  expect(await machine.run('cloud-init schema --config-file /var/lib/cloud/instance/user-data.txt')).toContain(
    'Valid schema',
  );
  await startWorkloads(lab, machine, cp1);
  if (FLANNELD) await checkTraffic(lab, [cp1, machine]);
  await expect.poll(() => findings(lab, 'status')).toEqual([]);
});
