/** Real etcd and Kubernetes, started with the rendered command lines and the issued certificates. */
import { expect } from '@playwright/test';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ETCD_VERSIONS, needing } from '../promise/programs';
import { test, type Bundle } from '../support/bundle';
import { CONTROL_PLANE, ControlPlane } from '../support/control-plane';
import { attempt, run } from '../support/process';
import { KUBERNETES_VERSIONS } from '../support/tools';
import { webPod } from '../support/workloads';

const ADDRESS = '10.77.0.11';
const PKI = '/etc/kubernetes/pki';

/** What each kubeconfig must be, may do, and may not do, in the words of `kubectl auth can-i`. */
const IDENTITIES = {
  'kube-controller-manager': {
    user: 'system:kube-controller-manager',
    may: ['list pods -A', 'create serviceaccounts --subresource=token', 'create leases -n kube-system'],
    mayNot: ['create pods', 'delete nodes'],
  },
  'kube-scheduler': {
    user: 'system:kube-scheduler',
    may: ['list nodes', 'create pods --subresource=binding', 'create leases -n kube-system'],
    mayNot: ['create pods', 'get secrets'],
  },
  kubelet: {
    user: 'system:node:cp1',
    groups: ['system:nodes'],
    may: ['create nodes', 'patch nodes/cp1 --subresource=status', 'list services -A'],
    mayNot: ['list secrets -A', 'create deployments'],
  },
  'kube-proxy': {
    user: 'system:kube-proxy',
    may: ['get nodes', 'watch endpointslices -A', 'watch services -A'],
    mayNot: ['patch nodes', 'list pods', 'get secrets'],
  },
  flannel: {
    user: 'flannel-client',
    may: ['get nodes', 'list nodes', 'watch nodes', 'patch nodes --subresource=status'],
    mayNot: ['patch nodes', 'delete nodes', 'list pods', 'get secrets'],
  },
  coredns: {
    user: 'system:coredns',
    may: ['watch services -A', 'watch endpointslices -A', 'list namespaces'],
    mayNot: ['create services', 'get secrets'],
  },
  'addon-manager': { user: 'kubeloom:addon-manager', groups: ['system:masters'], may: ['* *'], mayNot: [] },
  root: { user: 'kubeloom:addon-manager', groups: ['system:masters'], may: ['* *'], mayNot: [] },
};

for (const [index, kubernetesVersion] of KUBERNETES_VERSIONS.entries()) {
  // The newest with the newest, and so on back to the oldest etcd.
  const version = ETCD_VERSIONS.at(index - KUBERNETES_VERSIONS.length) ?? ETCD_VERSIONS[0];
  const title = `a control plane starts from the rendered units on ${kubernetesVersion} with etcd ${version}`;
  test(title, needing(kubernetesVersion, version), async ({ bundle }) => {
    await bundle.render({
      kubernetesVersion,
      etcd: { version },
      dns: { mode: 'host' },
      nodes: [{ name: 'cp1', address: ADDRESS, roles: ['control-plane', 'worker'] }],
    });
    const host = await ControlPlane.create(bundle, 'cp1');
    try {
      await test.step('/readyz passes', () => host.startAll());
      await test.step('the server accepts the RBAC YAML', () => applyRbac(host, bundle));
      await test.step('each kubeconfig is its own identity, and may do only its job', () => checkIdentities(host));
      await test.step('the controllers and the scheduler do their work', () => checkControllers(host));
      await test.step('each authority opens only its own door', () => checkAuthorities(host));
      for (const service of CONTROL_PLANE) expect(host.log(service)).not.toMatch(/Flag --\S+ has been deprecated/);
    } finally {
      await host.stop();
    }
  });
}

async function applyRbac(host: ControlPlane, bundle: Bundle) {
  const files = readdirSync(bundle.path('manifests/rbac'));
  expect(files).not.toEqual([]);
  const input = files.map((file) => bundle.read('manifests/rbac', file)).join('\n---\n');
  await run([...host.admin.command, 'apply', '--validate=strict', '--warnings-as-errors', '--filename=-'], { input });
}

async function checkIdentities(host: ControlPlane) {
  const kubeconfigs = readdirSync(join(host.root, 'etc/kubernetes')).filter((file) => file.endsWith('.kubeconfig'));
  expect(kubeconfigs.sort()).toEqual(
    Object.keys(IDENTITIES)
      .map((name) => `${name}.kubeconfig`)
      .sort(),
  );

  for (const [name, identity] of Object.entries(IDENTITIES)) {
    const kubectl = host.kubectlWith(`/etc/kubernetes/${name}.kubeconfig`);
    const review = await kubectl.run('auth', 'whoami', '--output=jsonpath={.status.userInfo}');
    const groups = [...('groups' in identity ? identity.groups : []), 'system:authenticated'];
    expect(JSON.parse(review)).toMatchObject({ username: identity.user, groups });

    const answer = async (action: string) => (await kubectl.attempt('auth', 'can-i', ...action.split(' '))).stdout;
    const escalation = groups.includes('system:masters') ? [] : ['create clusterrolebindings'];
    for (const action of identity.may) expect(await answer(action), `${name}: ${action}`).toMatch(/^yes/);
    for (const action of [...identity.mayNot, ...escalation]) {
      expect(await answer(action), `${name}: ${action}`).toMatch(/^no/);
    }
  }
}

/** No kubelet runs here, so the test registers the Node with the kubelet's credentials. */
async function checkControllers(host: ControlPlane) {
  const kubelet = host.kubectlWith('/etc/kubernetes/kubelet.kubeconfig');
  const register = (name: string) => {
    const node = { apiVersion: 'v1', kind: 'Node', metadata: { name }, status: { allocatable: { pods: '10' } } };
    return attempt([...kubelet.command, 'create', '--validate=false', '--filename=-'], { input: JSON.stringify(node) });
  };
  expect((await register('another')).stderr).toContain('is not allowed to modify node');
  expect((await register('cp1')).status).toBe(0);

  await host.until(async () => expect(await host.admin.field('node/cp1', '.spec.podCIDR')).toBe('10.244.0.0/24'));
  await host.admin.apply(webPod('web', undefined, { tolerations: [{ operator: 'Exists' }] }));
  await host.until(async () => expect(await host.admin.field('pod/web', '.spec.nodeName')).toBe('cp1'));
}

async function checkAuthorities(host: ControlPlane) {
  const request = (url: string, authority: string, identity?: string) => {
    const credentials = identity ? ['--cert', `${PKI}/${identity}.crt`, '--key', `${PKI}/${identity}.key`] : [];
    const options = ['--silent', '--output', '/dev/null', '--write-out', '%{http_code}'];
    return attempt(host.command('curl', ...options, '--cacert', `${PKI}/${authority}.crt`, ...credentials, url));
  };
  const etcd = async (identity?: string) =>
    (await request('https://127.0.0.1:2379/health', 'etcd-ca', identity)).stdout;
  const api = async (identity?: string) => (await request(`https://${ADDRESS}:6443/api`, 'ca', identity)).stdout;

  const REFUSED_HANDSHAKE = '000';
  expect(await etcd('apiserver-etcd-client')).toBe('200');
  expect(await etcd('addon-manager')).toBe(REFUSED_HANDSHAKE);
  expect(await etcd()).toBe(REFUSED_HANDSHAKE);
  expect(await api('kube-proxy')).toBe('200');
  expect(await api('apiserver-etcd-client')).toBe('401');
  expect(await api()).toMatch(/^40[13]$/);
}
