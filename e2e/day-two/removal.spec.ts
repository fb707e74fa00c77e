import { checkTraffic, startWorkloads } from '../cluster/checks';
import { expectDone, expectRefused, healthy, installer, logs } from '../installer/observe';
import type { Host } from '../support/host';
import { POD_NETWORK, publishFlannel } from '../support/internet';
import { expect, test } from '../support/lab';
import { followPlan } from '../support/operator';
import { eventually } from '../support/process';

test(`with ${POD_NETWORK}, a removed worker stays out and a new one stays in, also after a restore`, async ({
  lab,
}) => {
  const [cp, old, added] = await lab.boot(['cp', 'old', 'added']);
  const describe = (...workers: Host[]) => ({
    podNetwork: POD_NETWORK,
    nodes: [cp.node(['control-plane', 'worker']), ...workers.map((host) => host.node('worker'))],
  });
  const nodes = () => lab.kubectl.field('nodes', '.items[*].metadata.name');
  await publishFlannel(lab, await lab.render(describe(old)));
  await lab.createCluster(describe(old));
  await healthy(cp);

  const snapshot = await test.step('a new cluster soon has a snapshot', () =>
    eventually(() => cp.run('ls /var/backups/etcd/*.db')));

  await test.step('a worker that was removed while it was off is turned away', async () => {
    await old.powerOff();
    expectDone(await installer(cp, '--remove-node', 'old'));
    await old.powerOn();
    await logs(old, 'kubelet', 'this node was removed from the cluster');
    expect(await nodes()).toBe('cp');
    expectRefused(await installer(old, '--status'), '--admit');
    await old.powerOff();
  });

  await lab.render(describe(added));
  expect(lab.bundle.read('cluster.yaml')).toContain('removedNodes: old');
  for (const host of [cp, added]) await host.install(lab.bundle, '--wait');

  await test.step('a wiped control plane is told to restore, and ends with the nodes of the description', async () => {
    expectDone(await installer(cp, '--uninstall', '--purge'));
    expect(await cp.install(lab.bundle)).toContain('--restore FILE');
    expectDone(await installer(cp, '--restore', snapshot, '--wait'));
    await eventually(async () => expect(await nodes()).toBe('added cp'), { seconds: 300 });
    await healthy(cp, added);
    await startWorkloads(lab, cp, added);
    await checkTraffic(lab, [cp, added]);
  });

  await test.step('it comes back when the description has it again', async () => {
    await old.powerOn();
    await followPlan(lab, describe(added, old));
    expect(await nodes()).toBe('added cp old');
  });
});
