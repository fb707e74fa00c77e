/** A cluster's whole life by kubeloom's own commands, as a user who is not root, through a jump host. */
import { etcdVoters, expectDone, expectRefused } from '../installer/observe';
import { apply, APPLY, applyUntil, describe, findings, typed } from '../support/commands';
import type { Host } from '../support/host';
import { expect, test } from '../support/lab';
import { KUBERNETES_VERSIONS } from '../support/tools';
import { expectWorkload, startWorkload, underWrites } from './workload';

const NEW_KEYS = '--accept-new-host-keys';

test('a cluster is founded, grown, upgraded, moved, shrunk and restored', { tag: '@full' }, async ({ lab }) => {
  test.setTimeout(60 * 60_000);
  const [gate, cp1, cp2, cp3, w1, w2] = await lab.boot(['gate', 'cp1', 'cp2', 'cp3', 'w1', 'w2']);
  let [kubernetesVersion] = KUBERNETES_VERSIONS.slice(-2);
  const moved: Record<string, string> = {};
  const of = (...hosts: Host[]) => ({
    kubernetesVersion,
    ssh: { jumpHost: `admin@${gate.address}` },
    nodes: hosts.map((host) =>
      host.node(host.name.startsWith('cp') ? 'control-plane' : 'worker', { address: moved[host.name] ?? host.address }),
    ),
  });
  const nodes = (field = 'metadata.name') => lab.kubectl.field('nodes', `.items[*].${field}`);
  await test.step('founded', () => apply(lab, of(cp1, cp2, cp3, w1), NEW_KEYS));
  await startWorkload(lab);

  await underWrites(cp1, async () => {
    await test.step('grown', () => apply(lab, of(cp1, cp2, cp3, w1, w2), NEW_KEYS));

    await test.step('upgraded, with a kill in each phase', async () => {
      kubernetesVersion = KUBERNETES_VERSIONS.at(-1)!;
      describe(lab, of(cp1, cp2, cp3, w1, w2));
      expectDone(await typed(lab, `${APPLY} --dry-run`), /Save a snapshot[^]*cannot be undone/);
      for (const words of [
        'cp2: fetching',
        'saving a snapshot',
        'cp2: installing the apiserver',
        'cp2: installing the control',
        'w1: draining',
        'w2: installing',
      ]) {
        await applyUntil(lab, words);
      }
      expectDone(await typed(lab, APPLY));
      expect(await nodes('status.nodeInfo.kubeletVersion')).toBe(Array(5).fill(`v${kubernetesVersion}`).join(' '));
      expect(await nodes('spec.unschedulable')).toBe('');
    });

    await test.step('a change that stops a member of etcd is undone', async () => {
      describe(lab, { ...of(cp1, cp2, cp3, w1, w2), etcd: { extraOpts: { 'auth-token': 'nonsense' } } });
      expectRefused(await typed(lab, APPLY), 'cp1 was put back');
      await apply(lab, of(cp1, cp2, cp3, w1, w2));
    });

    await test.step('a member of etcd is lost, and then moved', async () => {
      await cp3.run('systemctl mask --runtime etcd.path; systemctl kill --signal STOP etcd');
      expect(await findings(lab, 'status')).toContain('etcd-member-lost on cp3');
      await cp3.run(`systemctl kill --signal CONT etcd; systemctl unmask --runtime etcd.path
        ip address del ${cp3.address}/24 dev eth0; ip address add 10.77.0.33/24 dev eth0`);
      moved.cp3 = '10.77.0.33';
      await apply(lab, of(cp1, cp2, cp3, w1, w2), NEW_KEYS);
      expect(await etcdVoters(cp3)).toEqual(['cp1', 'cp2', 'cp3']);
    });

    await test.step('a dead worker blocks nobody, and is removed only with consent', async () => {
      await w1.powerOff();
      describe(lab, { ...of(cp1, cp2, cp3, w1, w2), kubelet: { maxPods: 50 } });
      expectRefused(await typed(lab, APPLY), /host-unreachable\]: w1[^]*w2: done/);
      describe(lab, of(cp1, cp2, w2));
      expectRefused(await typed(lab, APPLY), 'Pass `--allow-removal`');
      expectRefused(await typed(lab, `${APPLY} --node cp1`), '`--node` cannot remove it');
      await apply(lab, of(cp1, cp2, w2), '--allow-removal');
      expect(await nodes()).toBe('cp1 cp2 w2');
      expect(await etcdVoters(cp1)).toEqual(['cp1', 'cp2']);
    });
  });

  await test.step('restored on new machines at other addresses', async () => {
    expectDone(await typed(lab, 'KUBELOOM_PASSPHRASE=word kubeloom backup bundle -o lab.age; rm -r bundle'));
    await Promise.all([cp1, cp2, cp3, w2].map((host) => host.powerOff()));
    const machines = await lab.boot(['new1', 'new2', 'new3']);
    [moved.cp1, moved.cp2, moved.w2] = machines.map((machine) => machine.address);
    describe(lab, of(cp1, cp2, w2));
    expectDone(await typed(lab, `KUBELOOM_PASSPHRASE=word kubeloom restore lab.age -o bundle --yes ${NEW_KEYS}`));
    await expectWorkload(lab, machines[2]);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);

    await apply(lab, of(cp1, w2), '--allow-removal');
    expect(await etcdVoters(machines[0])).toEqual(['cp1']);
  });
});
