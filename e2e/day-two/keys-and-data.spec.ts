import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { etcdctl, expectDone, expectRefused, healthy, installer, logs, PKI } from '../installer/observe';
import type { Options } from '../support/bundle';
import type { Host } from '../support/host';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { carryOut, expectWorkload, kubeloom, planOf, startWorkload, update } from './workload';

/** The names of the files in a host's key folder that an action changes. */
async function keysChangedBy(host: Host, action: () => Promise<unknown>): Promise<string[]> {
  const hashes = async () => (await host.run(`cd ${PKI}; sha256sum *`)).split('\n');
  const before = await hashes();
  await action();
  return (await hashes()).filter((line) => !before.includes(line)).map((line) => line.slice(66));
}

test('a SAN is added, secrets/ is lost and renewed, and etcd is destroyed and restored', async ({ lab }) => {
  const hosts = await lab.boot(['cp', 'w1']);
  const [cp, w1] = hosts;
  const describe = (options: Options = {}) => ({
    etcd: { snapshots: { enable: true, keep: 2, directory: '/srv/snapshots', copyTo: '/mnt/elsewhere' } },
    nodes: [cp.node('control-plane'), w1.node('worker')],
    ...options,
  });
  await lab.createCluster(describe());
  await healthy(...hosts);
  await startWorkload(lab);

  await test.step("a new SAN changes only the apiserver's certificate", async () => {
    const plan = await planOf(lab, () => lab.render(describe({ apiserver: { extraSANs: ['api.example.net'] } })));
    const changed = await keysChangedBy(cp, async () => {
      expect(await carryOut(plan, hosts, () => update(lab, ...hosts))).toEqual({ cp: ['kube-apiserver.service'] });
    });
    expect(changed).toEqual(['apiserver.crt', 'apiserver.key']);
    expect(await lab.kubectl.run('--tls-server-name=api.example.net', 'get', '--raw=/readyz')).toBe('ok');
  });

  await test.step('secrets/ is recovered from the control plane, and every leaf is renewed', async () => {
    const copy = join(lab.folder, 'pki-of-cp');
    const leaves = readdirSync(lab.bundle.path('secrets/nodes/cp')).filter((name) => /(?<!ca)\.crt$/.test(name));
    const archive = Buffer.from(await cp.run(`tar -C ${PKI} -c . | base64`), 'base64');
    await lab.run(`mkdir ${copy}; tar -C ${copy} -x`, { input: archive });

    const plan = await planOf(lab, async () => {
      rmSync(lab.bundle.path('secrets'), { recursive: true });
      await kubeloom('secrets', 'recover', lab.bundle.folder, '--from', copy);
      await kubeloom('secrets', 'renew', lab.bundle.folder);
    });
    const changed = await keysChangedBy(cp, async () => {
      expect((await carryOut(plan, hosts, () => update(lab, ...hosts))).w1).toContain('kubelet.service');
    });
    expect(changed.filter((name) => name.endsWith('.crt')).sort()).toEqual(leaves.sort());
    expect(changed.join(' ')).not.toMatch(/ca\.key|service-account|encryption/);
    await expectWorkload(lab, w1);
  });

  await test.step('snapshots are taken on a timer, copied and pruned', async () => {
    expect(await cp.property('etcd-snapshot.timer', 'ActiveState')).toBe('active');
    await cp.run('for _ in 1 2 3; do systemctl start etcd-snapshot.service; sleep 1; done');
    const kept = await cp.run('ls -A /srv/snapshots');
    expect(kept.split('\n')).toHaveLength(2);
    expect(await cp.run('ls -A /mnt/elsewhere')).toBe(kept);
  });

  await test.step('a copy that fails costs no earlier one, and shows in the status', async () => {
    const copies = await cp.run('ls /mnt/elsewhere');
    const part = `/mnt/elsewhere/.${copies.slice(0, copies.indexOf('_', copies.indexOf('_') + 1))}.part`;
    await cp.run(`ln -s /dev/null ${part}; ! systemctl start etcd-snapshot.service; rm ${part}`);
    expect(await cp.run('ls /mnt/elsewhere')).toBe(copies);
    expectRefused(await installer(cp, '--status'), 'The last run of etcd-snapshot.service failed');
    await cp.run('sleep 1; systemctl reset-failed etcd-snapshot.service; systemctl start etcd-snapshot.service');
  });

  await test.step("etcd's data is destroyed and restored, and an encrypted Secret reads back", async () => {
    expect(await etcdctl(cp, 'get /registry/secrets/default/web')).toMatch(/k8s:enc:(?![^]*hello)/);
    await lab.kubectl.run('create', 'configmap', 'too-late');
    const revision = Number(await lab.kubectl.field('configmap/too-late', '.metadata.resourceVersion'));
    await cp.run(`systemctl stop etcd; rm -r ${lab.bundle.fact('cp', 'etcdDataDir')}/member /srv/snapshots
      systemctl --no-block start etcd`);
    await logs(cp, 'etcd', 'has lost its data');
    expectRefused(await installer(cp, '--status'), '--restore FILE');

    expectDone(await installer(cp, '--restore', await cp.run('ls /mnt/elsewhere/* | tail -n1'), '--wait'));
    await expectWorkload(lab, w1);
    expect((await lab.kubectl.attempt('get', 'configmap/too-late')).stderr).toContain('NotFound');
    // A worker whose watches had seen later revisions must still act on what happens now.
    await lab.kubectl.run('scale', 'deployment/web', '--replicas=3');
    await eventually(async () => expect(await lab.kubectl.field('deployment/web', '.status.readyReplicas')).toBe('3'));
    expect(Number(await lab.kubectl.field('deployment/web', '.metadata.resourceVersion'))).toBeGreaterThan(revision);
  });
});
