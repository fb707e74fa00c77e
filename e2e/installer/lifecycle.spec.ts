/** One small cluster, from its first install to its last: booting is what takes the time. */
import { cpSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Bundle, type Options } from '../support/bundle';
import { BUNDLE, type Host } from '../support/host';
import { expect, forLab, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { webPod } from '../support/workloads';
import {
  answerTo,
  diskState,
  expectDone,
  expectRefused,
  healthy,
  installer,
  logs,
  PKI,
  reaches,
  restartsDuring,
} from './observe';

const HAND_MADE = '# the configuration that was here before\n';
const CONTAINERD_CONFIG = '/etc/containerd/config.toml';
const PROXY_UNIT = '/etc/systemd/system/kube-proxy.service';

interface Scene {
  lab: Lab;
  cp: Host;
  w1: Host;
  /** Renders the cluster with these options for the worker, and these for the whole. */
  render: (worker?: Options, cluster?: Options) => Promise<Bundle>;
}

test('the life of a control plane and a worker', async ({ lab }) => {
  const [cp, w1] = await lab.boot(['cp', 'w1']);
  const render = (worker = {}, cluster = {}) =>
    lab.render({ ...cluster, nodes: [cp.node('control-plane'), w1.node('worker', worker)] });
  const scene = { lab, cp, w1, render };
  await render();

  await test.step('a worker is installed first, and without its keys', () => workerFirst(scene));
  await test.step('the control plane founds etcd only with --init', () => controlPlane(scene));
  await test.step('the keys arrive one by one', () => lateKeys(scene));
  await test.step('a second run changes and restarts nothing', () => secondRun(scene));
  await test.step('a replaced certificate restarts its service only', () => replacedCertificate(scene));
  await test.step('a change restarts what changed, once, and removes what left', () => change(scene));
  await test.step('labels, taints and add-ons follow the description', () => addons(scene));
  await test.step('a run that is killed midway can be run again', () => killed(scene));
  await test.step("an older bundle, or another cluster's, is refused", () => wrongBundles(scene));
  await test.step('the firewall is applied on request, spares SSH, and follows later bundles', () => firewall(scene));
  await test.step('every host reboots', () => reboot(scene));
  await test.step('a worker is uninstalled', () => uninstallWorker(scene));
  await test.step("uninstalling keeps etcd's data and its keys, unless told otherwise", () =>
    uninstallControlPlane(scene));
});

async function workerFirst({ lab, w1 }: Scene) {
  await w1.write(CONTAINERD_CONFIG, HAND_MADE);
  await w1.ship(lab.bundle);
  const answer = await answerTo(w1, `rm -r ${BUNDLE}/secrets; ${w1.installScript()}`);
  expectDone(answer, /has no keys for w1.*\n.*kubeloom render/);
  const backup = String(/backed up \/etc\/containerd\/config.toml to (\S+)/.exec(answer.said)?.[1]);
  expect(`${await w1.run(`cat ${backup}`)}\n`).toBe(HAND_MADE);
  expectRefused(await installer(w1, '--status'), /kubelet\.service +waits for .*kubelet\.key/);
}

async function controlPlane({ lab, cp }: Scene) {
  expect(await cp.install(lab.bundle)).toContain('cp --init');
  await logs(cp, 'etcd', 'If the cluster is new');
  await cp.install(lab.bundle, '--init', '--wait');
}

async function lateKeys({ lab, w1 }: Scene) {
  const awaited = lab.bundle.rows('w1', 'needs');
  const arrived = new Set<string>();
  for (const path of new Set(awaited.map(([, path]) => path))) {
    for (const [unit] of awaited.filter(([, needed]) => !arrived.has(needed))) {
      expect(await w1.property(unit, 'ActiveState'), `${unit} before ${path}`).toBe('inactive');
    }
    await w1.write(path, readFileSync(lab.bundle.path('secrets/nodes/w1', basename(path))), '600');
    arrived.add(path);
  }
  await healthy(w1);
  expectDone(await installer(w1, '--status'), 'has joined the cluster, and is Ready');
  expect(await w1.journal('kubelet-online')).toContain('w1 has joined');
  await w1.install(lab.bundle, '--wait');

  const pod = webPod('web');
  Object.assign(pod.spec.containers[0], { ports: [{ containerPort: 8080, hostPort: 18080 }] });
  await lab.kubectl.apply(pod);
  await lab.kubectl.podsReady('web');
}

async function secondRun({ lab, cp, w1, render }: Scene) {
  const before = await Promise.all([cp, w1].map(diskState));
  await render();
  const restarts = await restartsDuring([cp, w1], async () => {
    for (const host of [cp, w1]) expect(await host.install(lab.bundle, '--init')).toBe(`${host.name} is up to date.`);
  });
  expect(restarts).toEqual({});
  expect(await Promise.all([cp, w1].map(diskState))).toEqual(before);
}

async function replacedCertificate({ cp, w1 }: Scene) {
  // The certificate will be due, so the timer's first round must be over. The next is an hour away.
  const show = (unit: string, property: string) => w1.run(`systemctl show --value -p ${property} ${unit}`);
  await expect.poll(() => show('kube-renew.timer', 'LastTriggerUSec')).toMatch(/\d/);
  await expect.poll(() => show('kube-renew.timer', 'SubState')).toBe('waiting');
  const input = await w1.run(`openssl req -new -key ${PKI}/kube-proxy.key -subj /CN=system:kube-proxy`);
  const sign = `openssl x509 -req -CA ${PKI}/ca.crt -CAkey ${PKI}/ca.key -set_serial 7 -not_before 20200101000000Z -days 10`;
  const shortLived = await cp.run(sign, { input });
  await w1.write(`${PKI}/next`, `${shortLived}\n`);
  const restarts = await restartsDuring([cp, w1], () => w1.run(`mv ${PKI}/next ${PKI}/kube-proxy.crt`));
  expect(restarts).toEqual({ w1: ['kube-proxy.service'] });

  expectDone(await installer(w1, '--status'), /kube-proxy\.crt expires in 9 days/);
  await w1.run('systemctl start kube-expiry.service');
  await eventually(async () =>
    expect(await w1.run('journalctl -p warning -u kube-expiry')).toContain('expires in 9 days'),
  );
}

async function change({ lab, cp, w1, render }: Scene) {
  const manifests = { static: webPod('static') };
  await w1.run(`echo '# edited by hand' >>${PROXY_UNIT}`);
  // kube-proxy's unit, configuration and certificate all change.
  await render({ proxy: { verbosity: 3 }, kubelet: { manifests } });
  const restarts = await restartsDuring([cp, w1], () => Promise.all([cp, w1].map((host) => host.install(lab.bundle))));
  expect(restarts).toEqual({ w1: ['kube-proxy.service'] });
  expect(await w1.run(`tail -qn1 /var/lib/kubeloom/backups/*${PROXY_UNIT}`)).toBe('# edited by hand');
  await lab.kubectl.podsReady('static-w1');

  await render({ proxy: { enable: false } });
  expect(await w1.install(lab.bundle)).toContain(`removed ${PROXY_UNIT}`);
  expect(await w1.property('kube-proxy', 'ActiveState')).toBe('inactive');
  expect(await w1.run(`find /etc /usr/local -name 'kube-proxy*' -o -name 'static.*'`)).toBe('');
  await w1.install(await render());
}

async function addons({ lab, cp, render }: Scene) {
  const configMap = (name: string, labels = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace: 'team', labels },
    data: { from: 'bundle' },
  });
  const manifests = {
    'a-namespace': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team' } },
    kept: configMap('kept'),
    seed: configMap('seed', { 'addonmanager.kubernetes.io/mode': 'EnsureExists' }),
  };
  const field = (name: string) => lab.kubectl.field(`configmap/${name}`, '.data.from', '-n', 'team');
  const node = () => lab.kubectl.run('get', 'node/w1', '-o', 'jsonpath={.metadata.labels}{.spec.taints}');
  const worker = {
    kubelet: { labels: { 'node-role.kubernetes.io/edge': '' }, taints: ['site=edge:PreferNoSchedule'] },
  };
  await lab.kubectl.run('label', 'node/w1', 'theirs=stays');

  await cp.install(await render(worker, { addons: { manifests } }));
  await eventually(async () => expect(await node()).toMatch(/node-role.kubernetes.io\/edge.*PreferNoSchedule/));
  await eventually(async () => expect([await field('kept'), await field('seed')]).toEqual(['bundle', 'bundle']));
  await lab.kubectl.run('patch', 'configmap/seed', '-n', 'team', '-p', '{"data":{"from":"user"}}');

  await cp.install(await render({}, { addons: { manifests: { seed: manifests.seed } } }));
  await eventually(async () => expect(await node()).not.toMatch(/edge/));
  await eventually(() => expect(field('kept')).rejects.toThrow('NotFound'));
  expect(await node()).toContain('theirs');
  expect(await field('seed')).toBe('user');
  expect(await lab.kubectl.field('namespace/team', '.status.phase')).toBe('Active');
}

async function killed({ lab, w1, render }: Scene) {
  await render({ proxy: { verbosity: 4 }, kubelet: { verbosity: 3 } });
  await w1.ship(lab.bundle);
  // A stand-in for mv kills the installer just as it has put the kubelet's unit in place.
  const mv = '#!/bin/bash\n/usr/bin/mv "$@" || exit\n[[ $* != */kubelet.service ]] || kill -KILL $PPID\n';
  await w1.write('/root/fatal/mv', mv, '755');
  await w1.write('/root/fatal/sync', '#!/bin/sh\necho "$@" >>/root/synced\n', '755');
  const restarts = await restartsDuring([w1], async () => {
    expect((await w1.attempt(`PATH=/root/fatal:$PATH; ${w1.installScript()}; exit`)).status).toBe(137);
    expectRefused(await installer(w1, '--status'), 'not finished');
    expect(await w1.run('cat /root/synced'), 'on the disk before its rename').toContain('/.kubelet.service.');
    await w1.install(lab.bundle, '--wait');
  });
  expect(restarts).toEqual({ w1: ['kube-proxy.service', 'kubelet.service'] });
  expect(await w1.run('tr "\\0" " " </proc/$(systemctl show --value -p MainPID kubelet)/cmdline')).toContain('--v=3');
  expect(await w1.property('kubelet.path', 'ActiveState')).toBe('active');
}

async function wrongBundles({ lab, cp, w1, render }: Scene) {
  const older = new Bundle(join(lab.folder, 'older'));
  cpSync(lab.bundle.folder, older.folder, { recursive: true });
  await w1.install(await render());
  await w1.ship(older);
  expectRefused(await installer(w1), /older than generation[^]*--allow-older/);
  expectDone(await installer(w1, '--allow-older', '--dry-run'), 'would restart kubelet.service');

  const foreign = new Bundle(join(lab.folder, 'foreign'));
  await foreign.render(forLab({ nodes: [cp.node('control-plane'), w1.node('worker')] }));
  await Promise.all([cp.ship(foreign), w1.ship(foreign)]);
  const install = (host: Host, ...args: string[]) => installer(host, '--allow-older', ...args);
  expectRefused(await install(cp, '--replace-authority', 'ca'), /other keys than the bundle.*encryption/);
  expectDone(await install(w1, '--replace-authority', 'ca', '--dry-run'), `would write ${PKI}/ca.crt`);
  await w1.run(`rm -r ${BUNDLE}/secrets`);
  expectRefused(await install(w1), 'other keys than the bundle (ca)');
}

async function firewall({ lab, cp, w1, render }: Scene) {
  await w1.run('/usr/sbin/sshd -p 2222; busybox httpd -p 8000');
  expect(await reaches(lab, w1, 8000)).toBe(true);
  await w1.ship(lab.bundle);
  expectRefused(await installer(w1, '--firewall', 'nftables'), 'SSH listens on port 2222');

  await render({}, { ssh: { port: 2222 } });
  for (const host of [cp, w1]) await host.install(lab.bundle, '--firewall', 'nftables');
  expect(await reaches(lab, w1, 2222)).toBe(true);
  expect(await reaches(lab, w1, 8000)).toBe(false);

  await render({}, { ssh: { port: 2222 }, firewall: { extraTcpPorts: [8000] } });
  await w1.install(lab.bundle);
  expect(await reaches(lab, w1, 8000)).toBe(true);
}

async function reboot({ lab, cp, w1 }: Scene) {
  await Promise.all([cp.reboot(), w1.reboot()]);
  await healthy(cp, w1);
  expect(await w1.run('nft list tables')).toContain('inet kubeloom');
  await eventually(async () => {
    const pod = await lab.kubectl.field('pod/web', '.status.podIP');
    expect(await cp.run(`curl -s -m 3 http://${pod}:8080/`)).toBe('hello from web');
    expect(await lab.kubectl.exec('web', 'nslookup kubernetes.default.svc.cluster.local')).toContain('10.96.0.1');
  });
}

async function uninstallWorker({ w1 }: Scene) {
  expect(await w1.run('iptables-save')).toContain('18080');
  expectDone(await installer(w1, '--uninstall'), /^(?![^]*warning)[^]*Uninstalled w1/);
  expect(await w1.run('iptables-save')).not.toMatch(/18080|CNI-|KUBE-/);
  expect(await w1.run('ps -e -o comm')).not.toMatch(/kube|containerd|httpd|pause/);
  expect(await w1.run(`find /etc /usr/local /opt/cni -name '*kube*' -o -path '*/cni/*' -type f`)).toBe('');
  expect(`${await w1.run(`cat ${CONTAINERD_CONFIG}`)}\n`).toBe(HAND_MADE);
  expect(await w1.run('cat /etc/hosts')).toBe('127.0.0.1 localhost\n::1 localhost\n127.0.1.1 w1');
  expect(await w1.run('ip route; ip link; nft list ruleset; cat /proc/mounts')).not.toMatch(
    /10\.244|cni0|table inet kubeloom|KUBE-SVC|kubelet\/pods/,
  );
}

async function uninstallControlPlane({ lab, cp }: Scene) {
  await lab.kubectl.run('create', 'secret', 'generic', 'kept', '--from-literal=word=hello');
  expectDone(await installer(cp, '--uninstall'), /Kept: the data of etcd/);
  expect(await cp.run('ps -e -o comm')).not.toMatch(/kube|etcd/);
  expect(await cp.run(`ls ${PKI}`)).toMatch(/ca\.key[^]*encryption\.yaml[^]*service-account\.key/);

  await cp.install(lab.bundle);
  expect(atob(await eventually(() => lab.kubectl.field('secret/kept', '.data.word')))).toBe('hello');

  expectDone(await installer(cp, '--uninstall', '--purge'));
  expect(await cp.run('ls -A /root/.kube /usr/local/sbin')).not.toMatch(/config|etcdctl/);
  expect(await cp.run(`find /etc /var/lib -name '*.wal' -o -path '${PKI}/*'`)).toBe('');
}
