/** Every key of a running cluster is replaced, and the old ones are then good for nothing. */
import { expectDone, expectRefused, PKI } from '../installer/observe';
import { apply, APPLY, findings, killedAt, knowHosts, typed } from '../support/commands';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { expectWorkload, measuringGaps, startWorkload, underWrites } from './workload';

const ROTATE = 'kubeloom secrets rotate bundle --yes';

test('all keys are replaced under writes and traffic, with a kill in each round', { tag: '@full' }, async ({ lab }) => {
  test.setTimeout(45 * 60_000);
  const hosts = await lab.boot(['cp1', 'cp2', 'cp3', 'w1']);
  const [cp1, cp2, cp3, w1] = hosts;
  const planes = [cp1, cp2, cp3];
  await knowHosts(lab);
  await apply(lab, { nodes: [...planes.map((host) => host.node('control-plane')), w1.node('worker')] });
  await startWorkload(lab);
  const annotations = { 'kubernetes.io/service-account.name': 'default' };
  await lab.kubectl.apply(
    {
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'kubernetes.io/service-account-token',
      metadata: { name: 'lasting', annotations },
    },
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web' },
      spec: { minAvailable: 2, selector: { matchLabels: { app: 'web' } } },
    },
  );
  const lastingToken = async () => atob(await lab.kubectl.field('secret/lasting', '.data.token'));
  await expect.poll(lastingToken).not.toBe('');
  const tokens = [await lastingToken(), await lab.kubectl.run('create', 'token', 'default', '--duration=24h')];
  const snapshot = async (name: string) => {
    await cp1.run(`etcdctl snapshot save ${name}`);
    return cp1.run(`grep -aoE 'k8s:enc:secretbox:v1:[a-z0-9-]+' ${name} | cut -d: -f5 | sort -u`);
  };
  expect(await snapshot('before.db')).toBe('key1');
  await cp1.run(`cp -r ${PKI} stolen`);

  /** The HTTP status that each server gives a client with these keys, or 000 if it hangs up. */
  const answers = (folder: string) =>
    cp1.run(`get() { curl -sk -m 5 -o /dev/null -w '%{http_code} ' --cert ${folder}/$1.crt --key ${folder}/$1.key "\${@:2}" || true; }
      get addon-manager https://${cp2.address}:6443/api/v1/secrets
      get front-proxy-client https://${cp2.address}:6443/api/v1/secrets -H 'X-Remote-User: a' -H 'X-Remote-Group: system:masters'
      get etcd-client https://${cp2.address}:2379/version
      get etcd-peer --http1.1 https://${cp2.address}:2380/members
      get apiserver-kubelet-client https://${w1.address}:10250/pods
      get addon-manager https://127.0.0.1:10257/metrics`);
  const answerTo = (token: string) =>
    cp1.run(
      `curl -sk -o /dev/null -w '%{http_code}' -H 'Authorization: Bearer ${token}' https://${cp2.address}:6443/api`,
    );
  expect(await answers('stolen')).toBe('200 '.repeat(6));
  expect(await Promise.all(tokens.map(answerTo))).toEqual(['200', '200']);

  const service = `curl -fsS -m 1 http://${await lab.kubectl.field('service/web', '.spec.clusterIP')}:8080/word`;
  await underWrites(cp1, () =>
    measuringGaps(cp1, { 'the Service': service }, async () => {
      expectRefused(await typed(lab, 'setsid -w kubeloom secrets rotate bundle'), 'Pass `--yes`');
      await killedAt(lab, ROTATE, 'cp2: installing');
      expect(await findings(lab, 'status')).toContain('rotation-unfinished');
      expectRefused(
        await typed(lab, `setsid -w ${ROTATE} --timeout 90`),
        /web-.* cannot be evicted.*disruption budget/,
      );
      await lab.kubectl.run('patch', 'pdb/web', '--type=merge', '--patch={"spec": {"minAvailable": 1}}');
      await killedAt(lab, ROTATE, 'Round 2.*cp2: installing');
      await killedAt(lab, ROTATE, 'Round 3.*cp2: installing');
      expectDone(
        await typed(lab, `setsid -w ${ROTATE}`),
        'Replaced ca, etcd-ca, front-proxy-ca, service-account, encryption',
      );
    }),
  );

  await test.step('the old keys are refused, and the new ones work', async () => {
    await expect.poll(() => answers('stolen')).toBe('401 401 000 000 401 401 ');
    expect(await answers(PKI)).toBe('200 '.repeat(6));
    expect(await Promise.all([...tokens, await lastingToken()].map(answerTo))).toEqual(['401', '401', '200']);
    expect(await snapshot('after.db')).toMatch(/^key-[0-9a-f]{8}$/);
    const oldKey = await cp1.run(`sed -n 's/.*secret: //p' stolen/encryption.yaml`);
    expect((await cp2.attempt(`grep -rF -- ${oldKey} /etc/kubernetes /var/lib/kubeloom`)).status).toBe(1);
    expect(lab.bundle.has('secrets/ca/next')).toBe(false);
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    expect(await lab.kubectl.exec('deployment/web', 'cat /var/run/secrets/*/serviceaccount/ca.crt')).toContain(
      lab.bundle.read('secrets/ca/ca.crt').trim(),
    );
  });

  await test.step('a snapshot from before is restored', async () => {
    const restore = (name: string) => `bash /opt/kubeloom/install.sh ${name} --restore before.db 2>&1`;
    expect((await cp1.attempt(restore('cp1'))).stdout).toContain('kubeloom secrets old-keys');
    expectDone(await typed(lab, `kubeloom secrets old-keys bundle; ${APPLY}`));
    const bytes = Buffer.from(await cp1.run('base64 before.db'), 'base64');
    await Promise.all(planes.map((host) => host.run('systemctl stop etcd.path etcd.service')));
    for (const host of planes) {
      await host.write('/root/before.db', bytes);
      await host.run(restore(host.name));
    }
    await eventually(async () => expect(await lastingToken()).toBe(tokens[0]));
    await expectWorkload(lab, w1);
  });
});
