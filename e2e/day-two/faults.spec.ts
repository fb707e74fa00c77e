/** What goes wrong on a running cluster is told, and has a way back. */
import { cpSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerTo, expectDone, expectRefused, healthy, installer, PKI } from '../installer/observe';
import { Bundle, type Options } from '../support/bundle';
import { BUNDLE, type Host } from '../support/host';
import { expect, forLab, test, type Lab } from '../support/lab';
import { asPrinted, playbook } from '../support/operator';
import { eventually } from '../support/process';
import { kubeloom } from './workload';

interface Scene {
  lab: Lab;
  cp: Host;
  describe: (options?: Options) => Options & { nodes: Options[] };
}

const statusSays = (host: Host, words: string | RegExp) =>
  eventually(async () => expectRefused(await installer(host, '--status'), words));

test('one node that is called etcd: guards, keys, and what --status finds', async ({ lab }) => {
  const [cp] = await lab.boot(['etcd']);
  const describe = (options: Options = {}) => ({
    etcd: { extraOpts: `--quota-backend-bytes=${40 << 20}` },
    nodes: [cp.node(['control-plane', 'worker'])],
    ...options,
  });
  const scene = { lab, cp, describe };
  await lab.createCluster(describe());
  await healthy(cp);

  await test.step('a bundle is held against what the host runs', () => guards(scene));
  await test.step('renewed keys that do not come along are missed', () => keysElsewhere(scene));
  await test.step("the CAs' keys leave when they are no longer wanted", () => authoritiesLeave(scene));
  await test.step('a Secret comes from a file, and goes with it', () => secretFile(scene));
  await test.step("a flag's file must be readable by its service", () => flagFiles(scene));
  await test.step('--status tells of edits and of a crash loop', () => editsAndCrashes(scene));
  await test.step('etcd is defragmented, and comes back from its quota', () => quota(scene));
  await test.step('--status tells of a Corefile that CoreDNS cannot read', () => corefile(scene));
});

async function guards({ lab, cp, describe }: Scene) {
  const other = new Bundle(join(lab.folder, 'other'));
  cpSync(lab.bundle.folder, other.folder, { recursive: true });
  await cp.install(await lab.render(describe({ kubelet: { labels: { by: 'one' } }, proxy: { verbosity: 1 } })));
  // The other operator's bundle is first of the same generation, and then of a later one.
  for (const verbosity of [2, 3]) {
    await cp.ship(await other.render(forLab(describe({ proxy: { verbosity } }))));
    expectRefused(await installer(cp), "runs another bundle's generation 2");
  }
  expectDone(await installer(cp, '--allow-older', '--dry-run'));

  const refused = async (options: Options, words: string) => {
    await cp.ship(await other.render(forLab(describe(options)), '--force'));
    expectRefused(await installer(cp, '--allow-older'), words);
    expectDone(await installer(cp, '--allow-older', '--force', '--check'));
  };
  await refused({ kubernetesVersion: '1.36.8' }, 'from which it cannot go to 1.36.8');
  await refused({ kubernetesVersion: '1.39.0' }, 'from which it cannot go to 1.39.0');
  await refused({ kubernetesVersion: '1.37', serviceCidr: '10.50.0.0/16' }, 'serviceCidr 10.96.0.0/16, which cannot');
}

async function keysElsewhere({ lab, cp, describe }: Scene) {
  const vault = join(lab.folder, 'vault');
  const hostKey = () => cp.run(`cat ${PKI}/kubelet.key`);
  const before = await hostKey();
  renameSync(lab.bundle.path('secrets'), vault);
  await kubeloom('secrets', 'renew', lab.bundle.folder, '--secrets', vault);
  await expect(playbook(lab, 'update')).rejects.toThrow('they did not come with it');

  await expect(playbook(lab, 'install', { secrets: '/' })).rejects.toThrow('has no keys for etcd');
  await cp.run('rm /root/.kube/config; touch /root/.kube/config');
  expect(await playbook(lab, 'update', { secrets: vault })).toContain('warning: /root/.kube/config is not the');
  expect(await hostKey()).not.toBe(before);

  await lab.render(describe({ apiserver: { extraSANs: ['api.example.net'] } }), '--no-secrets');
  await cp.ship(lab.bundle);
  expectRefused(await installer(cp), 'was rendered without making them');
  renameSync(vault, lab.bundle.path('secrets'));
}

async function authoritiesLeave({ lab, cp, describe }: Scene) {
  const caKeys = () => cp.run(`find /etc /opt/kubeloom /var/lib/kubeloom -name '*ca.key' | sort`);
  await cp.install(await lab.render(describe()));
  const held = await caKeys();
  expect(held).toContain(`${PKI}/ca.key`);

  await cp.ship(await lab.render(describe({ pki: { caKeysOnControlPlanes: false } })));
  const withoutKeys = await answerTo(cp, `rm -r ${BUNDLE}/secrets; ${cp.installScript()}`);
  expectDone(withoutKeys, 'nothing shows that there is another copy');
  expect(await caKeys()).toBe(held);
  await cp.install(lab.bundle, '--wait');
  expect(await caKeys()).toBe('');
}

async function secretFile({ lab, cp, describe }: Scene) {
  const secret = (password: string) =>
    `\ufeffapiVersion: v1\r\nkind: Secret\r\nmetadata: {name: db, namespace: default}\r\nstringData: {password: ${password}}\r\n`;
  const install = async (password?: string) => {
    mkdirSync(lab.bundle.path('secrets/user'), { recursive: true });
    if (password) writeFileSync(lab.bundle.path('secrets/user/db.yaml'), secret(password));
    await cp.install(await lab.render(describe({ addons: { manifests: { db: 'secrets/user/db.yaml' } } })));
  };
  const password = async () => atob(await lab.kubectl.field('secret/db', '.data.password', '--ignore-not-found'));

  await install();
  await statusSays(cp, 'waits for secrets/user/db.yaml');
  await install('918273645');
  await statusSays(cp, 'cannot apply secrets/user/db.yaml');
  expect(await cp.run('journalctl | grep 918273645 || true')).toBe('');
  await install('hunter2');
  await eventually(async () => expect(await password()).toBe('hunter2'));
  expect(await asPrinted(lab, 'grep -rl hunter2 . | sort')).toBe(
    './secrets/nodes/etcd/user/db.yaml\n./secrets/user/db.yaml',
  );
  await healthy(cp);

  await cp.install(await lab.render(describe()));
  await eventually(async () => expect(await password()).toBe(''));
  expect(await cp.run(`find ${PKI} -name db.yaml`)).toBe('');
}

async function flagFiles({ lab, cp, describe }: Scene) {
  const config = 'apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\nplugins: []\n';
  const naming = (path: string) =>
    lab.render(describe({ apiserver: { extraOpts: `--admission-control-config-file=${path}` } }));
  await cp.ship(await naming('/etc/admission.yaml'));
  expectRefused(await installer(cp, '--check'), '/etc/admission.yaml, which this host lacks');
  await cp.write('/etc/admission.yaml', config, '600');
  expectRefused(await installer(cp, '--check'), /its user kubernetes cannot read\.\n.*secrets\/user\//);

  writeFileSync(lab.bundle.path('secrets/user/admission.yaml'), config);
  await cp.install(await naming('secrets/user/admission.yaml'), '--wait');
  expect(await cp.run('ps -o args= -C kube-apiserver')).toContain(`${PKI}/user/kubernetes/admission.yaml`);
}

async function editsAndCrashes({ lab, cp }: Scene) {
  const unit = '/etc/systemd/system/kube-scheduler.service';
  await cp.run(`echo '# mine' >>${unit}`);
  expectRefused(await installer(cp, '--status'), `${unit} was changed or removed by hand`);

  const crash = `ExecStart=/bin/sh -c 'echo starting up; sleep 1; echo the cause; exit 1'\nExecStartPost=/bin/sleep 0.5`;
  await cp.write(`${unit}.d/own.conf`, `[Service]\nExecStart=\n${crash}\n`);
  await cp.run('systemctl daemon-reload; systemctl --no-block restart kube-scheduler');
  await eventually(async () => expect(Number(await cp.property('kube-scheduler', 'NRestarts'))).toBeGreaterThan(1));
  for (let look = 0; look < 4; look++) {
    expectRefused(
      await installer(cp, '--status'),
      /kube-scheduler.service +failing.*: the cause[^]*overrides the command/,
    );
  }
  await cp.run(`rm -r ${unit}.d`);
  await cp.install(lab.bundle);
  await healthy(cp);
}

async function quota({ lab, cp }: Scene) {
  const megabytes = async () =>
    Number(/"dbSize":(\d+)/.exec(await cp.run('etcdctl endpoint status -w json'))?.[1]) / 2 ** 20;
  const put = 'head -c 1000000 /dev/zero | etcdctl put /filler >/dev/null';
  await cp.run(`for _ in {1..20}; do ${put}; done
    etcdctl compaction --physical "$(etcdctl endpoint status -w json | grep -o 'revision":[0-9]*' | cut -d: -f2)"`);
  expect(await cp.property('etcd-defragment.timer', 'ActiveState')).toBe('active');
  await eventually(async () => {
    await cp.run('systemctl start etcd-defragment.service');
    expect(await megabytes()).toBeLessThan(10);
  });
  expect(await cp.journal('etcd-defragment')).toContain('defragmented etcd from');

  await cp.run(`while ${put}; do :; done`);
  expect((await lab.kubectl.attempt('create', 'configmap', 'refused')).stderr).toContain('space exceeded');
  expectRefused(await installer(cp, '--status'), /at its quota.*--defragment/);
  expectDone(await installer(cp, '--defragment'), 'etcd takes writes');
  await lab.kubectl.run('create', 'configmap', 'taken');
  await healthy(cp);
}

async function corefile({ lab, cp, describe }: Scene) {
  const install = async (plugin: string) => {
    const text = `.:10053 {\n  ${plugin} cluster.local\n}\n`;
    await cp.install(await lab.render(describe({ dns: { corefile: text } })));
  };
  await install('kubernets');
  await statusSays(cp, 'CoreDNS keeps failing');
  await install('kubernetes');
  await healthy(cp);
}
