/** Hosts renew their own certificates, and get no others. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expectDone, healthy, logs, PKI, restartsDuring } from '../installer/observe';
import { Bundle } from '../support/bundle';
import { apply, APPLY, findings, knowHosts, typed } from '../support/commands';
import type { Host } from '../support/host';
import { expect, forLab, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { cached } from '../support/tools';
import { measuringGaps, expectWorkload, startWorkload, underWrites } from './workload';

/** Each certificate that the host renews, with its serial number and its key. */
async function certificates(host: Host): Promise<Record<string, string>> {
  const lines = await host.run(`for name in $(cut -f1 /etc/kubernetes/certificates.tsv); do
    echo $name $(openssl x509 -noout -serial -in ${PKI}/$name.crt),$(sha256sum <${PKI}/$name.key | cut -c-16); done`);
  return Object.fromEntries(lines.split('\n').map((line) => line.split(' ') as [string, string]));
}

/** Runs the timer's command as if certificates were to live so long that all are due. */
const renewNow = (host: Host) =>
  host.run(`$(sed -n 's/ 31536000 / 94700000 /; s/^ExecStart=//p' /etc/systemd/system/kube-renew.service)`);

interface Wish {
  subject: string;
  names?: string;
  usages?: string;
  isCa?: boolean;
}

/** Asks as the host's kubelet, and gives the request's name. */
async function ask(host: Host, { subject, names, usages = 'serverAuth', isCa }: Wish): Promise<string> {
  const request =
    await host.run(`openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout /dev/null \
    -subj ${subject} -addext basicConstraints=critical,CA:${isCa ? 'TRUE' : 'FALSE'} -addext keyUsage=critical,digitalSignature \
    -addext extendedKeyUsage=${usages} ${names ? `-addext subjectAltName=${names}` : ''} 2>/dev/null`);
  const spec = {
    signerName: 'kubeloom.internal/host',
    usages: ['digital signature', ...usages.replaceAll('Auth', ' auth').split(',')],
    request: btoa(request),
  };
  const object = { apiVersion: 'certificates.k8s.io/v1', kind: 'CertificateSigningRequest', spec };
  return host.run('kubectl --kubeconfig /etc/kubernetes/kubelet.kubeconfig create --validate=false -o name -f -', {
    input: JSON.stringify({ ...object, metadata: { generateName: 'wish-' } }),
  });
}

const verdictOn = (lab: Lab, request: string) => lab.kubectl.field(request, '.status.conditions[*].type');

test('hosts renew what the description gives them, and nothing else', async ({ lab }) => {
  const [cp, w1, w2] = await lab.boot(['cp', 'w1', 'w2']);
  await knowHosts(lab);
  await apply(lab, { nodes: [cp.node('control-plane'), w1.node('worker'), w2.node('worker')] });
  const answer = () => cp.run('systemctl start kube-sign.service');

  await test.step('each wrong request is denied', async () => {
    const own = { subject: '/CN=kubelet-server', names: `IP:${w1.address},DNS:w1` };
    const client = (subject: string) => ({ subject, usages: 'clientAuth' });
    const wrong: Wish[] = [
      { ...own, names: `IP:${w2.address},DNS:w2` },
      { ...own, names: `${own.names},DNS:kubernetes` },
      { ...own, usages: 'serverAuth,clientAuth' },
      { ...own, isCa: true },
      client('/O=system:nodes/CN=system:node:w2'),
      client('/O=system:masters/CN=system:node:w1'),
      client('/O=system:masters/CN=kubeloom:addon-manager'),
      client('/CN=etcd-client'),
    ];
    const [right, ...others] = await Promise.all([own, ...wrong].map((wish) => ask(w1, wish)));
    await answer();
    expect(await verdictOn(lab, right)).toBe('Approved');
    for (const request of others) {
      expect(await lab.kubectl.field(request, '.status.conditions[*].type}{.status.certificate')).toBe('Denied');
    }
  });

  await test.step('a full disk costs no certificate', async () => {
    const before = await certificates(cp);
    await cp.run(`mkdir full; mount -t tmpfs -o size=4k full full; head -c 4096 /dev/zero >full/filler; touch full/next
      ln -s /root/full/next ${PKI}/.apiserver.crt.renewed`);
    await expect(renewNow(cp)).rejects.toThrow('No space left');
    await cp.run(`rm ${PKI}/.apiserver.crt.renewed`);
    expect(await certificates(cp)).toEqual(before);
  });

  await test.step('all get new certificates and keys, and etcd goes on without a restart', async () => {
    const before = await Promise.all([cp, w1].map(certificates));
    const restarts = await restartsDuring([cp, w1], async () => {
      await Promise.all([renewNow(w1), sleep(3000).then(answer)]);
      await renewNow(cp);
    });
    expect(restarts.w1).toEqual(['kube-proxy.service', 'kubelet.service']);
    expect(restarts.cp).toContain('kube-apiserver.service');
    expect(restarts.cp).not.toContain('etcd.service');
    const after = await Promise.all([cp, w1].map(certificates));
    const parts = (all: Record<string, string>[]) => all.flatMap((host) => Object.values(host).join().split(','));
    expect(parts(after).filter((part) => parts(before).includes(part))).toEqual([]);
    expect(Object.keys(after[0])).toHaveLength(15);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
  });

  await test.step('the bundle does not put its older ones back, but those that say something new', async () => {
    expectDone(await typed(lab, APPLY), 'No host changes');
    const before = await certificates(cp);
    const nodes = [cp.node('control-plane'), w1.node('worker'), w2.node('worker')];
    await apply(lab, { apiserver: { extraSANs: ['api.example.net'] }, nodes });
    const after = await certificates(cp);
    expect(Object.keys(after).filter((name) => after[name] !== before[name])).toEqual(['apiserver']);
    expect(await cp.run('find /var/lib/kubeloom -name "*.key"')).toBe('');
  });

  await test.step('a removed host gets none', async () => {
    await w2.run('systemctl stop ssh.service ssh.socket || true');
    const said = await apply(lab, { nodes: [cp.node('control-plane'), w1.node('worker')] }, '--allow-removal');
    expect(said).toContain('`kubeloom secrets rotate --only ca` ends that');
    await expect(ask(w2, { subject: '/CN=system:kube-proxy', usages: 'clientAuth' })).rejects.toThrow('was removed');
  });

  await test.step('every key is replaced by hand, round by round', async () => {
    await startWorkload(lab, 1);
    const roots = () => cp.run(`cd ${PKI}; sha256sum *ca.key service-account.key encryption.yaml`);
    const before = (await roots()).split('\n');
    const rotate = 'cd; kubeloom secrets rotate bundle --by-hand';
    for (const round of [1, 2, 3]) {
      const said = await lab.run(`${rotate} ${round > 1 ? `--done ${round - 1}` : ''}`);
      expect(said).toContain(`Round ${round} of 3`);
      expectDone(await typed(lab, `cd bundle\n${said.match(/sh pack\.sh .*/g)!.join('\n')}`));
    }
    await lab.run(`${rotate} --done 3`);
    expect((await roots()).split('\n').filter((line) => before.includes(line))).toEqual([]);
    await expectWorkload(lab, w1);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
  });
});

test('a format 1 cluster gains renewal and rotation by one apply', { tag: '@full' }, async ({ lab }) => {
  const hosts = await lab.boot(['cp', 'w1']);
  const [cp, w1] = hosts;
  // The lab has Debian's patch of that containerd.
  const description = { containerd: { version: '1.7.24' }, nodes: [cp.node('control-plane'), w1.node('worker')] };
  await new Bundle(lab.bundle.folder, cached('kubeloom-428d61d/bin/kubeloom')).render({
    ...forLab(description),
    ssh: undefined,
  });
  await Promise.all([knowHosts(lab), ...hosts.map((host) => host.addPackages('iptables', 'nftables'))]);
  await Promise.all(hosts.map((host) => host.install(lab.bundle, '--init')));
  await healthy(...hosts);
  await startWorkload(lab, 1);

  await apply(lab, description);
  const before = await certificates(w1);
  await renewNow(w1);
  expect((await certificates(w1))['kubelet-server']).not.toBe(before['kubelet-server']);
  expectDone(await typed(lab, 'setsid -w kubeloom secrets rotate bundle --yes'), 'Replaced ca, ');
  await expectWorkload(lab, w1);
});

/** Founds a cluster with etcd hosts of its own, and then renders certificates for it that last so many minutes. */
async function shortLived(lab: Lab, leafMinutes: number, controlPlanes: string[]) {
  const members = await lab.boot(['e1', 'e2', 'e3']);
  const planes = await lab.boot(controlPlanes);
  const [w1] = await lab.boot(['w1']);
  await knowHosts(lab);
  const nodes = [
    ...members.map((host) => host.node('etcd')),
    ...planes.map((host) => host.node('control-plane')),
    w1.node('worker'),
  ];
  await apply(lab, { nodes });
  await startWorkload(lab, 1);
  await lab.render({ pki: { leafMinutes }, nodes });
  await lab.run('cd; kubeloom secrets renew bundle');
  return { nodes, cp1: planes[0], w1 };
}

test('a cluster outlives three lifetimes of its certificates untouched', { tag: '@full' }, async ({ lab }) => {
  const minutes = 4;
  test.setTimeout(30 * 60_000);
  const { cp1 } = await shortLived(lab, minutes, ['cp1', 'cp2']);
  expectDone(await typed(lab, APPLY));

  await underWrites(cp1, () => measuringGaps(cp1, {}, () => sleep(3 * minutes * 60_000)));
  for (const host of lab.hosts) {
    expect((await host.journal('kube-renew')).match(/^renewed /gm)?.length, host.name).toBeGreaterThanOrEqual(4);
  }
  // The API server must still reach a kubelet, with the certificates that both have now.
  await eventually(() => cp1.run('kubectl exec deployment/web -- true'));
  await expect.poll(() => findings(lab, 'status')).toEqual([]);
});

test('a cluster that was off past expiry comes back', { tag: '@full' }, async ({ lab }) => {
  const minutes = 3;
  test.setTimeout(30 * 60_000);
  const { nodes, w1 } = await shortLived(lab, minutes, ['cp1']);
  const expiry = sleep(minutes * 60_000);
  for (const host of lab.hosts) await host.install(lab.bundle);
  await Promise.all([expiry, ...lab.hosts.map((host) => host.powerOff())]);
  await Promise.all(lab.hosts.map((host) => host.powerOn()));

  await eventually(async () => {
    const expired = (await findings(lab, 'status')).filter((code) => code.startsWith('certificate-expired'));
    expect(expired.map((code) => code.split(' on ')[1])).toEqual(['e1', 'e2', 'e3', 'w1']);
  });
  await logs(w1, 'kube-renew', "has expired. Run 'kubeloom apply'");
  expect(await apply(lab, { nodes })).toContain('Replace the certificates that have expired');
  await expectWorkload(lab, w1);
  await expect.poll(() => findings(lab, 'status')).toEqual([]);
});
