/** Helm charts through their life, on two control planes that take turns. */
import { expectRefused } from '../installer/observe';
import type { Options } from '../support/bundle';
import {
  addToBundle,
  addToRepository,
  CHART_REPOSITORY,
  helm,
  object,
  packageChart,
  pushChart,
  saveSecret,
  startChartRegistry,
  workload,
} from '../support/charts';
import { apply, APPLY, describe, findings, knowHosts, typed } from '../support/commands';
import { REGISTRY } from '../support/internet';
import { expect, test } from '../support/lab';
import { BUSYBOX } from '../support/workloads';

const CNI = '{cniVersion: "1.0.0", name: "lab", type: "bridge", ipam: {type: "host-local", subnet: "10.244.0.0/24"}}';
const network = workload('DaemonSet', 'network', {
  hostNetwork: true,
  tolerations: [{ operator: 'Exists' }],
  containers: [
    {
      name: 'network',
      image: BUSYBOX,
      args: ['-c', `echo '${CNI.replace(/(\w+): /g, '"$1": ')}' >/cni/10-lab.conf; exec sleep 9999`],
      volumeMounts: [{ name: 'cni', mountPath: '/cni' }],
    },
  ],
  volumes: [{ name: 'cni', hostPath: { path: '/etc/cni/net.d' } }],
});

const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } }, storageClassName: '' };
const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
const names = { kind: 'Thing', plural: 'things' };
const data = [
  object('v1', 'PersistentVolumeClaim', 'data', { spec: claim }),
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things.example.net', {
    spec: { group: 'example.net', scope: 'Cluster', names, versions },
  }),
];
const settings = (version: string) =>
  object('v1', 'ConfigMap', 'settings', { data: { all: `${version} {{ .Values.word }} {{ .Values.hidden }}` } });

test('charts are installed before there is a network, upgraded, broken and removed', async ({ lab }) => {
  const hosts = await lab.boot(['cp1', 'cp2']);
  await knowHosts(lab);
  const registry = await startChartRegistry(lab);
  await pushChart(lab, await packageChart(lab, 'app', '1.0.0', [settings('first'), ...data]), 'team');
  await pushChart(lab, await packageChart(lab, 'app', 'v2.0.0', [settings('second'), data[0]]), 'team');
  const sleeper = { containers: [{ name: 'a', image: '{{ .Values.image }}', args: ['-c', 'exec sleep 9999'] }] };
  await addToRepository(lab, await packageChart(lab, 'other', '0.1.0', [workload('Deployment', 'other', sleeper)]));
  saveSecret(lab, 'app.yaml', '\uFEFFhidden: s3cr3t\r\n');

  const app = { chart: 'oci://charts.lab/team/app', version: '1.0.0', valuesFile: 'secrets/user/app.yaml' };
  const other = { chart: 'other', repository: CHART_REPOSITORY, version: '0.1.0', namespace: 'default' };
  const working = {
    network: { chart: 'charts/network-1.0.0.tgz', namespace: 'kube-system' },
    app: { ...app, values: { word: 'one' } },
    other: { ...other, values: { image: BUSYBOX } },
  };
  const cluster = (charts: Options, more: Options = {}) => ({
    podNetwork: 'external',
    dns: { enable: false },
    containerd: {
      registryMirrors: { _default: [REGISTRY], 'charts.lab': [registry.url] },
      registries: registry.registries,
    },
    addons: { charts, ...more },
    nodes: hosts.map((host) => host.node(['control-plane', 'worker'])),
  });
  const stored = () => lab.kubectl.field('configmap/settings', '.data.all', '--namespace=app', '--ignore-not-found');
  const releases = async () => {
    const list = await helm(lab, 'list --kubeconfig bundle/secrets/admin.kubeconfig --all-namespaces --output json');
    return (JSON.parse(list) as Record<string, string>[]).map((it) => `${it.name} ${it.revision} ${it.status}`);
  };
  const status = async () => (await typed(lab, 'setsid -w kubeloom status bundle')).said;

  await test.step('from the bundle, a registry and a repository, each once', async () => {
    describe(lab, cluster(working));
    expectRefused(await typed(lab, APPLY), /network-1.0.0.tgz, for the chart `network`, is not there/);
    await addToBundle(lab, await packageChart(lab, 'network', '1.0.0', [network]));
    const manifests = { thing: object('example.net/v1', 'Thing', 'mine') };
    expect(await apply(lab, cluster(working, { manifests }))).not.toContain('The chart');
    await lab.kubectl.nodesReady('cp1', 'cp2');
    expect(await stored()).toBe('first one s3cr3t');
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    expect(await releases()).toEqual(['app 1 deployed', 'network 1 deployed', 'other 1 deployed']);
    await lab.kubectl.run('get', 'thing/mine');
    expect(await apply(lab, cluster(working, { manifests }))).toContain('No host changes');
  });

  await test.step('some break, status says why, and another is upgraded all the same', async () => {
    const said = await apply(
      lab,
      cluster({
        ...working,
        app: { ...app, version: 'v2.0.0', values: { word: 'two' } },
        other: { ...other, values: { image: 'busybox:absent' } },
        absent: { ...other, version: '9.9.9' },
        secretive: { ...app, namespace: 'app' },
      }),
    );
    expect(said).toMatch(/-word: one\n.*\+word: two/);
    expect(said).toMatch(/warning: cp1: The chart absent cannot be pulled: .*9\.9\.9/);
    await expect.poll(stored).toBe('second two s3cr3t');
    await expect.poll(status).toMatch(/In the chart other, .*(ImagePullBackOff|ErrImagePull)/);
    expect(await status()).toMatch(
      /addon-failing.*The chart absent cannot be pulled[^]*The chart secretive cannot be installed/,
    );
    for (const host of hosts) expect(await host.run('journalctl --all')).not.toMatch(/s3cr3t|p@ss/);
    await lab.kubectl.run('get', 'crd/things.example.net');
  });

  await test.step('a Helm that was killed halfway does not block the next', async () => {
    const hook = object('v1', 'Pod', 'hook', {
      spec: { containers: [{ name: 'a', image: BUSYBOX, args: ['-c', 'exec sleep 9999'] }] },
    });
    Object.assign(hook.metadata, { annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    await addToRepository(lab, await packageChart(lab, 'other', '0.2.0', [hook]));
    await lab.render(cluster({ ...working, other: { ...other, version: '0.2.0' } }));
    await hosts[0].install(lab.bundle);
    await expect.poll(releases).toContain('other 3 pending-upgrade');
    await hosts[0].run('systemctl kill --signal KILL kube-charts; systemctl stop kube-charts');
    await apply(lab, cluster(working));
    await expect.poll(() => findings(lab, 'status')).toEqual([]);
    expect((await releases()).map((it) => it.replace(/ \d+/, ''))).toEqual([
      'app deployed',
      'network deployed',
      'other deployed',
    ]);
  });

  await test.step('a control plane with other charts of the same generation stands back, and none runs without its table', async () => {
    const table = '/etc/kubernetes/charts/charts.tsv';
    const restart =
      'systemctl restart kube-charts; until [ -e /run/kube-charts/_removals ] && [ -e /run/kube-charts/app ]; do sleep 1; done';
    await hosts[1].run(`cp ${table} table; sed -i /other/d ${table}; systemctl stop kube-charts`);
    await hosts[0].run(`sleep 1; touch ${table}; ${restart}`);
    await hosts[1].run(`${restart}; rm ${table}; systemctl restart kube-charts`);
    await expect.poll(() => hosts[1].journal('kube-charts')).toContain('No such file');
    expect(await releases()).toHaveLength(3);
    await hosts[1].run(`cp table ${table}`);
  });

  await test.step('all are removed, and their volumes and CRDs stay', async () => {
    const owned = object('v1', 'PersistentVolumeClaim', 'owned', { spec: { ...claim, volumeName: 'disk' } });
    const uid = await lab.kubectl.field('deployment/other', '.metadata.uid');
    Object.assign(owned.metadata, {
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'other', uid }],
    });
    const disk = { accessModes: claim.accessModes, capacity: { storage: '1Mi' }, hostPath: { path: '/tmp/disk' } };
    const claimRef = { namespace: 'default', name: 'owned' };
    await lab.kubectl.apply(
      owned,
      object('v1', 'PersistentVolume', 'disk', {
        spec: { ...disk, claimRef, persistentVolumeReclaimPolicy: 'Delete' },
      }),
    );
    await apply(lab, { ...cluster({}), addons: undefined });
    await expect.poll(releases).toEqual([]);
    expect(await stored()).toBe('');
    await expect.poll(() => lab.kubectl.field('pv/disk', '.status.phase')).toBe('Released');
    expect(await lab.kubectl.field('pvc/data', '.metadata.deletionTimestamp', '--namespace=app')).toBe('');
    await lab.kubectl.run('get', 'crd/things.example.net');
  });

  await test.step('where nothing enforces policies, the API and status say so', async () => {
    await apply(lab, cluster({}, { networkPolicy: { enforcedByOthers: false } }));
    const policy = object('networking.k8s.io/v1', 'NetworkPolicy', 'none', { spec: { podSelector: {} } });
    const create = `kubectl create --dry-run=server --filename - 2>&1 <<<'${JSON.stringify(policy)}'`;
    await expect.poll(() => hosts[0].run(create)).toMatch(/Warning: .*nothing in this cluster enforces/);
    await lab.kubectl.apply(policy);
    await expect.poll(() => findings(lab, 'status')).toEqual(['policy-unenforced']);
  });
});
