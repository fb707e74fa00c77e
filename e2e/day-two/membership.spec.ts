import { playbook } from '../support/operator';
import { etcdVoters, expectDone, expectRefused, healthy, installer } from '../installer/observe';
import type { Host } from '../support/host';
import { expect, test } from '../support/lab';
import { carryOut, expectWorkload, planOf, startWorkload, update } from './workload';

test('one control plane grows to three, one is replaced, and a worker comes and goes', async ({ lab }) => {
  const [cp1, w1, cp2, cp3] = await lab.boot(['cp1', 'w1', 'cp2', 'cp3']);
  const describe = (...hosts: Host[]) => ({
    nodes: hosts.map((host) => host.node(host.name.startsWith('cp') ? 'control-plane' : 'worker')),
  });
  const planFor = (...hosts: Host[]) => planOf(lab, () => lab.render(describe(...hosts)));
  const nodes = () => lab.kubectl.field('nodes', '.items[*].metadata.name');
  await lab.createCluster(describe(cp1, w1));
  await healthy(cp1, w1);
  await startWorkload(lab);

  await test.step('two control planes join, by the playbook', async () => {
    // The newcomers stand first in the description, and must still come second.
    const plan = await planFor(cp2, cp3, cp1, w1);
    await carryOut(plan, [cp1, w1], () => playbook(lab, 'update'));
    expect(await etcdVoters(cp3)).toEqual(['cp1', 'cp2', 'cp3']);
    await expectWorkload(lab, cp3);
  });

  const [cp4] = await lab.boot(['cp4']);
  await test.step('the founder dies, and is replaced', async () => {
    await cp1.powerOff();
    await playbook(lab, 'remove', { node: 'cp1' });
    const plan = await planFor(cp2, cp3, cp4, w1);
    await carryOut(plan, [cp2, cp3, w1], () => update(lab, cp2, cp3, cp4, w1));
    expect(await etcdVoters(cp4)).toEqual(['cp2', 'cp3', 'cp4']);
    expect(await nodes()).toBe('cp2 cp3 cp4 w1');
    await expectWorkload(lab, cp4);
  });

  const [w2] = await lab.boot(['w2']);
  await test.step('a worker comes, and the other goes, drained', async () => {
    const planes = [cp2, cp3, cp4];
    await carryOut(await planFor(...planes, w1, w2), [...planes, w1], () => update(lab, ...planes, w1, w2));
    expectRefused(await installer(cp2, '--remove-node', 'cp2'), 'cannot remove itself');
    expectDone(await installer(cp2, '--remove-node', 'w1'), 'evicting pod default/web');
    expectDone(await installer(w1, '--uninstall'));
    await carryOut(await planFor(...planes, w2), [...planes, w2], () => update(lab, ...planes, w2));
    expect(await nodes()).toBe('cp2 cp3 cp4 w2');
    await expectWorkload(lab, cp2);
  });
});
