import type { Description } from '../support/bundle';
import type { Host } from '../support/host';
import { expect, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { NEWEST } from '../support/tools';
import { configMap, webPod } from '../support/workloads';
import { checkDns, checkRbac, checkTraffic, checkUnits, closeFirewalls, startWorkloads } from './checks';

const CASES = [
  { kubernetesVersion: NEWEST, debian: 13, proxy: 'iptables', dns: 'addon', tag: [] },
  { kubernetesVersion: '1.31.4', debian: 12, proxy: 'nftables', dns: 'host', tag: ['@full'] },
] as const;

/** All that systemd, a shell or YAML might take for its own. */
const AWKWARD = `100% %n %% $HOME \${PATH} $$ "double" 'single' \\n \\ ; # é \\`;
const ENSURE_EXISTS = { 'addonmanager.kubernetes.io/mode': 'EnsureExists' };
/** On a stock host, the kubelet would exit on each of these. */
const ASKING_OF_THE_HOST = {
  protectKernelDefaults: true,
  cgroupRoot: '/all-pods',
  kubeReserved: { memory: '100Mi' },
  kubeReservedCgroup: '/kube.slice',
  enforceNodeAllocatable: ['pods', 'kube-reserved'],
};
const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'team' } };

for (const { kubernetesVersion, debian, proxy, dns, tag } of CASES) {
  const title = `a control plane and two workers: ${kubernetesVersion}, Debian ${debian}, ${proxy}, ${dns} DNS`;
  test(title, { tag: [...tag] }, async ({ lab }) => {
    const hosts = await lab.boot(['cp1', 'w1', 'w2'], { debian });
    const [cp1, w1, w2] = hosts;
    const labels = { 'node-role.kubernetes.io/edge': '', tier: 'gold' };
    const description = {
      kubernetesVersion,
      proxy: { mode: proxy },
      dns: { mode: dns },
      apiserver: { audit: { enable: true } },
      addons: {
        manifests: {
          changed: configMap('changed', { value: 'first' }),
          removed: configMap('removed', { value: AWKWARD }),
          seeded: configMap('seeded', { value: 'first' }, ENSURE_EXISTS),
          team: NAMESPACE,
        },
      },
      nodes: [
        cp1.node('control-plane'),
        w1.node('worker', { kubelet: { labels, taints: ['spare=yes:PreferNoSchedule'] } }),
        w2.node('worker', {
          kubelet: {
            extraOpts: { 'provider-id': AWKWARD },
            extraConfig: { evictionHard: { 'nodefs.available': '1%' }, ...ASKING_OF_THE_HOST },
            manifests: { fixed: webPod('fixed') },
          },
        }),
      ],
    };
    await lab.createCluster(description);
    await closeFirewalls(lab, hosts);

    await startWorkloads(lab, w1, w2);
    await checkTraffic(lab, hosts);
    await checkDns(lab, hosts);
    await checkRbac(lab, w1);
    await test.step('a static pod runs', () => lab.kubectl.podsReady('fixed-w2'));
    await test.step('values reach their programs as typed', () => checkValues(lab));
    await test.step('the defaults are secure', () => checkSecurity(lab, cp1, w1));
    await checkUnits(lab, hosts);
    await test.step('containerd takes its configuration, and no start is cut short', () => checkServices(cp1));
    await test.step('add-ons, labels and taints follow the description', () => checkKeptInStep(lab, description));
  });
}

async function checkServices(host: Host) {
  expect(await host.run('containerd config dump')).toContain('SystemdCgroup = true');
  expect(await host.journal('containerd')).not.toMatch(/.*level=warn.*unknown key.*/i);
  // The other deprecation, of cgroup v1, is about the machine.
  expect(await host.run('ctr deprecations list 2>&1')).not.toContain('io.containerd.deprecation/cri-');
  for (const unit of ['etcd', 'kube-apiserver', 'containerd', 'kubelet']) {
    expect(await host.property(unit, 'TimeoutStartUSec'), unit).toBe('infinity');
  }
}

async function checkValues(lab: Lab) {
  expect(await lab.kubectl.field('node/w2', '.spec.providerID')).toBe(AWKWARD);
  const running = await lab.kubectl.run('get', '--raw', '/api/v1/nodes/w2/proxy/configz');
  expect(JSON.parse(running)).toMatchObject({ kubeletconfig: { evictionHard: { 'nodefs.available': '1%' } } });
  await eventually(async () => expect(await lab.kubectl.field('configmap/removed', '.data.value')).toBe(AWKWARD));
}

async function checkSecurity(lab: Lab, controlPlane: Host, worker: Host) {
  await lab.kubectl.run('create', 'secret', 'generic', 'password', '--from-literal=password=in-the-clear');
  const stored = await controlPlane.run('etcdctl get /registry/secrets/default/password');
  expect(stored).toContain('k8s:enc:');
  expect(stored).not.toContain('in-the-clear');
  const audit = await controlPlane.run('cat /var/log/kubernetes/audit*.log');
  expect(audit).toContain('"name":"password"');
  expect(audit).not.toContain(btoa('in-the-clear'));

  const kubelet = `curl -s --cacert /etc/kubernetes/pki/ca.crt https://${worker.address}:10250/pods`;
  expect(await controlPlane.run(kubelet)).toBe('Unauthorized');
  expect(await worker.run('ss -Hltn sport = :10255')).toBe('');

  const users = await controlPlane.run('ps -o user:20= -C etcd,kube-apiserver,kube-controller-manager,kube-scheduler');
  expect(users.split('\n').sort()).toEqual(['etcd', 'kubernetes', 'kubernetes', 'kubernetes']);
  expect(await lab.kubectl.field(`node/${controlPlane.name}`, '.spec.taints[*].effect')).toBe('NoSchedule');
}

async function checkKeptInStep(lab: Lab, description: Description) {
  const [cp1, w1] = lab.hosts;
  const labels = async () => JSON.parse(await lab.kubectl.field('node/w1', '.metadata.labels')) as object;
  const taints = () => lab.kubectl.field('node/w1', '.spec.taints[*].key');
  const value = (name: string) => lab.kubectl.field(`configmap/${name}`, '.data.value', '--ignore-not-found');
  await eventually(async () => {
    expect(await labels()).toMatchObject({ 'node-role.kubernetes.io/edge': '', tier: 'gold' });
    expect(await taints()).toBe('spare');
  });
  await lab.kubectl.run('label', 'node', 'w1', 'by-hand=yes');

  await lab.render({
    ...description,
    addons: {
      manifests: {
        changed: configMap('changed', { value: 'second' }),
        seeded: configMap('seeded', { value: 'second' }, ENSURE_EXISTS),
      },
    },
    nodes: description.nodes.with(
      1,
      w1.node('worker', { kubelet: { labels: { tier: 'silver' }, taints: ['busy=yes:PreferNoSchedule'] } }),
    ),
  });
  await cp1.install(lab.bundle);

  await eventually(async () => {
    expect(await value('changed')).toBe('second');
    expect(await value('removed')).toBe('');
    expect(await taints()).toBe('busy');
    expect(await labels()).toMatchObject({ tier: 'silver', 'by-hand': 'yes' });
    expect(Object.keys(await labels())).not.toContain('node-role.kubernetes.io/edge');
  });
  expect(await value('seeded')).toBe('first');
  expect(await lab.kubectl.field('namespace/team', '.status.phase')).toBe('Active');
}
