/** Hosts that nobody listed join with a token, and get no more by it than their pool has. */
import { readFileSync } from 'node:fs';
import { expectDone, expectRefused, logs, PKI, restartsDuring } from '../installer/observe';
import { apply, APPLY, describe, findings, knowHosts, typed } from '../support/commands';
import { expect, test, type Lab } from '../support/lab';
import { foundWithPools, joined, LAN, runUserData, tokenOf, userData } from '../support/pools';
import { eventually, quote, run } from '../support/process';

const KUBELET_SIGNER = 'kubernetes.io/kube-apiserver-client-kubelet';

interface Claim {
  name: string;
  address: string;
  group?: string;
  signerName?: string;
}

/** kubectl with nothing but a token. */
const holderOf = (lab: Lab, token: string) =>
  lab.kubectlWith(
    '/dev/null',
    `--server=https://${lab.hosts[0].address}:6443`,
    `--certificate-authority=${lab.bundle.path('secrets/ca/ca.crt')}`,
    `--token=${token}`,
  );

/** Asks as a joining machine does, and gives the request's name. */
async function claim(
  lab: Lab,
  token: string,
  { name, address, group = 'system:nodes', signerName = KUBELET_SIGNER }: Claim,
) {
  const request =
    await lab.run(`openssl req -config /dev/null -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout /dev/null \
    -subj /O=${group}/CN=system:node:${name} -addext basicConstraints=critical,CA:FALSE \
    -addext keyUsage=critical,digitalSignature -addext extendedKeyUsage=clientAuth 2>/dev/null`);
  const input = JSON.stringify({
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    metadata: { generateName: 'claim-', annotations: { 'kubeloom/addresses': address } },
    spec: { signerName, usages: ['digital signature', 'client auth'], request: btoa(request) },
  });
  return run([...holderOf(lab, token).command, 'create', '--validate=false', '-o', 'name', '-f', '-'], { input });
}

test('hosts join a pool, are looked after, and leave it', async ({ lab }) => {
  test.setTimeout(30 * 60_000);
  const [cp1, m1, m2] = await lab.boot(['cp1', 'm1', 'm2']);
  const kubelet = { labels: { tier: 'burst', 'node-role.kubernetes.io/burst': '' }, taints: ['spot=yes:NoSchedule'] };
  const pools = { burst: { addresses: [LAN], kubelet }, other: { addresses: ['10.77.0.0/23'] } };
  const description = await foundWithPools(lab, { pools, nodes: [cp1.node('control-plane')] });
  const script = await userData(lab, 'burst');
  const token = tokenOf(script);
  const verdictOn = (request: string) =>
    lab.kubectl.field(request, '.status.conditions[*].type} {.metadata.annotations.kubeloom/refused');

  await test.step('they join, also while the API is down at first, and with a power cut halfway', async () => {
    expect(script).not.toContain('PRIVATE KEY');
    await cp1.run('systemctl stop kube-apiserver');
    await runUserData(m1, script);
    await logs(m1, 'kubeloom-join', 'waiting for');
    await cp1.run('systemctl start kube-apiserver');
    const row = '{.metadata.name} {.metadata.labels} {.spec.taints}{"\\n"}';
    lab.serve(
      'bash',
      '-c',
      `exec kubectl --kubeconfig ~/bundle/secrets/admin.kubeconfig get nodes -w -o ${quote(`jsonpath=${row}`)} >~/seen`,
    );
    await runUserData(m2, script);
    await logs(m2, 'kubeloom-join', 'asked to join');
    await m2.powerOff();
    await eventually(() => lab.kubectl.run('get', 'node', 'm2'));
    await m2.powerOn();
    await joined(lab, [m1, m2]);
    const first = /^m2 .*/m.exec(readFileSync(`${lab.folder}/seen`, 'utf8'))![0];
    expect(first).toMatch(/kubernetes.io\/pool":"burst".*node-role.kubernetes.io\/burst.*"tier":"burst".*"spot"/);
    expect((await m1.attempt(`grep -rsF ${token} /etc /var/lib /var/log /opt/kubeloom`)).stdout).toBe('');
  });

  await test.step('status shows them, and apply leaves them the keys that they made', async () => {
    expectRefused(await typed(lab, APPLY), /m1: ssh does not know the key/);
    await knowHosts(lab);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    expectDone(await typed(lab, 'kubeloom status bundle'), /m1 +pool burst +\S+ +ready +up to date/);
    expectDone(await typed(lab, APPLY), 'No host changes');
  });

  await test.step('each wrong use of a token is refused', async () => {
    const [free, others] = [{ name: 'new', address: '10.77.0.99' }, tokenOf(await userData(lab, 'other'))];
    const wrong: [Partial<Claim>, RegExp][] = [
      [{ name: 'cp1' }, /listed host/],
      [{ name: 'kubernetes' }, /of the API/],
      [{ name: 'web.default.svc' }, /not a request as/],
      [{ name: 'm1' }, /member m1 .* alive/],
      [{ address: cp1.address }, /listed host/],
      [{ address: m1.address }, /member m1 .* alive/],
      [{ address: '10.77.1.5' }, /not an address of the pool burst/],
      [{ address: '10.77.0.98,10.77.0.99' }, /one address of each/],
      [{ address: '10.77.0.99,' }, /not a request as/],
      [{ group: 'system:masters' }, /not a request as/],
      [{ group: 'system:masters', signerName: 'kubeloom.internal/host' }, /^Denied/],
      [{ signerName: 'kubeloom.internal/host' }, /^Denied/],
    ];
    const requests = await Promise.all(wrong.map(([change]) => claim(lab, token, { ...free, ...change })));
    const ofAdmin = await claim(lab, token, { ...free, signerName: 'kubernetes.io/kube-apiserver-client' });
    for (const [index, request] of requests.entries()) {
      await expect.poll(() => verdictOn(request)).toMatch(/^Denied/);
      expect(await verdictOn(request)).toMatch(wrong[index][1]);
    }
    expect((await verdictOn(ofAdmin)).trim()).toBe('');
    const poaching = await claim(lab, others, { ...free, name: 'm1' });
    await expect.poll(() => verdictOn(poaching)).toMatch(/^Denied.*another pool/);
    const asToken = async (args: string) => (await holderOf(lab, token).attempt(...args.split(' '))).stderr;
    for (const args of [
      'get -n kube-system secret kubeloom-pool-other',
      'get -A secrets',
      'get nodes',
      `certificate approve ${ofAdmin}`,
    ]) {
      expect(await asToken(args), args).toMatch(/forbidden/i);
    }
    const asFlannel = (metadata: object) =>
      m1.run(`curl -sS --cacert ${PKI}/ca.crt --cert ${PKI}/flannel.crt --key ${PKI}/flannel.key -X PATCH \
        -H 'Content-Type: application/merge-patch+json' -d '${JSON.stringify({ metadata })}' https://${cp1.address}:6443/api/v1/nodes/m1/status`);
    expect(await asFlannel({ labels: { 'node-restriction.kubernetes.io/pool': 'other' } })).toContain(
      'flannel may not',
    );
    expect(await asFlannel({ annotations: { 'flannel.alpha.coreos.com/any': 'thing' } })).toContain('"kind": "Node"');
    const right = await claim(lab, token, free);
    await expect.poll(() => verdictOn(right)).toMatch(/^Approved/);
    await lab.kubectl.run('delete', 'node', 'new');

    await lab.kubectl.run(
      'patch',
      '-n',
      'kube-system',
      `secret/bootstrap-token-${others.slice(0, 6)}`,
      '--patch={"stringData": {"expiration": "2020-01-01T00:00:00Z"}}',
    );
    const listed = await typed(lab, 'kubeloom join bundle --list');
    expectDone(listed, /for the pool other, expired on 2020/);
    expect(listed.said).toContain(token.slice(0, 6));
    expect(listed.said).not.toContain(token.slice(7));
    expectDone(await typed(lab, `kubeloom join bundle --revoke ${token.slice(0, 6)}`));
    for (const ended of [token, others])
      await eventually(() => expect(claim(lab, ended, free)).rejects.toThrow(/logged in|Unauthorized/));
  });

  await test.step('a member renews its certificates, and follows its pool', async () => {
    const keys = async () => (await m1.run(`sha256sum ${PKI}/*.key`)).split('\n');
    const before = await keys();
    await m1.run(`$(sed -n 's/ 31536000 / 94700000 /; s/^ExecStart=//p' /etc/systemd/system/kube-renew.service)`);
    const renewed = await keys();
    expect(renewed.filter((key) => before.includes(key))).toEqual([]);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    const burst = { ...pools.burst, proxy: { verbosity: 1 }, kubelet: { ...kubelet, taints: [] } };
    const restarts = await restartsDuring([cp1, m1], () => apply(lab, { ...description, pools: { burst } }));
    expect(restarts).toEqual({ m1: ['kube-proxy.service', 'kubelet.service'] });
    expect(await keys()).toEqual(renewed);
    await expect.poll(() => lab.kubectl.field('node/m1', '.spec.taints')).toBe('');
    expect(await lab.kubectl.run('get', 'secrets', '-n', 'kube-system', '-o', 'name')).toBe(
      'secret/kubeloom-pool-burst',
    );
  });

  await test.step('one that is amiss stops no other, and learns no password', async () => {
    const burst = { ...pools.burst, kubelet: { maxPods: 50 } };
    describe(lab, { ...description, pools: { burst, other: pools.other } });
    await m2.write('/etc/machine-id', await m1.run('cat /etc/machine-id'));
    expectRefused(await typed(lab, APPLY), /m2: this host has the machine id[^]*m1: done/);
    await m2.run(`echo admin:sesame | chpasswd; echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin`);
    expectRefused(await typed(lab, `KUBELOOM_SUDO_PASSWORD=sesame ${APPLY}`), 'members are given none');
  });

  await test.step('one that is gone is named until it is removed', async () => {
    await m2.powerOff();
    expectRefused(await typed(lab, APPLY), /host-unreachable\]: m2[^]*reset DIR --node m2/);
    expectDone(await typed(lab, 'kubeloom reset bundle --node m2 --yes'));
    expectDone(await typed(lab, APPLY), 'No host changes');
    const heir = await claim(lab, tokenOf(await userData(lab, 'other')), { name: 'm2', address: m2.address });
    await expect.poll(() => verdictOn(heir)).toMatch(/^Denied.*outside this pool/);
  });

  await test.step('the last goes with its pool, if that is agreed to', async () => {
    describe(lab, { ...description, pools: {} });
    expectRefused(await typed(lab, APPLY), 'Pass `--allow-removal`');
    await apply(lab, { ...description, pools: {} }, '--allow-removal');
    expect(await lab.kubectl.field('nodes', '.items[*].metadata.name')).toBe('cp1');
    expect((await m1.attempt(`ls ${PKI}`)).stdout).toBe('');
  });
});
