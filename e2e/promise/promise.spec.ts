/** What kubeloom accepts starts. docs/releases.md says how to run more seeds. */
import { expect } from '@playwright/test';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test, type Bundle, type Description } from '../support/bundle';
import { CONTROL_PLANE } from '../support/control-plane';
import { run } from '../support/process';
import { FULL, KUBERNETES_VERSIONS, NEWEST } from '../support/tools';
import { ETCD_VERSIONS, needing, NEWEST_ETCD, runTool } from './programs';
import { refusals, servicesOf, withHost } from './trial';

/** These first seeds always run, and on the default programs. */
const QUICK_SEEDS = 8;
const [FIRST, LAST] = (process.env.KUBELOOM_SEEDS ?? `1-${FULL ? 29 : QUICK_SEEDS}`).split('-').map(Number);
const KUBERNETES = process.env.KUBELOOM_KUBERNETES?.split(',') ?? (FULL ? KUBERNETES_VERSIONS : [NEWEST]);
const ETCD = process.env.KUBELOOM_ETCD?.split(',') ?? (FULL ? ETCD_VERSIONS : [NEWEST_ETCD]);

/** Later seeds take Kubernetes' releases in turn, and the next etcd after each round. */
function versionsOf(seed: number): [string, string] {
  if (seed <= QUICK_SEEDS) return [NEWEST, NEWEST_ETCD];
  return [KUBERNETES[seed % KUBERNETES.length], ETCD[Math.floor(seed / KUBERNETES.length) % ETCD.length]];
}

/** The files that generated descriptions name as the user's own. */
let own: string;

test.beforeAll(async () => {
  own = mkdtempSync(join(tmpdir(), 'kubeloom-own-'));
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'own.key'];
  await run(['openssl', 'req', '-x509', ...key, '-subj', '/CN=own', '-out', 'own.crt'], { cwd: own });
  const files = {
    'tokens.csv': 'token,user,1',
    'webhook.yaml': `---
      {kind: Config, apiVersion: v1, current-context: a, contexts: [{name: a, context: {cluster: a}}],
      clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]}`,
    'encryption.yaml': `---
      {kind: EncryptionConfiguration, apiVersion: apiserver.config.k8s.io/v1,
      resources: [{resources: [secrets], providers: [{identity: {}}]}]}`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(own, name), text);
});

test.afterAll(() => rmSync(own, { recursive: true }));

/** Each program runs once: on the first of `nodes` that has it. */
async function refusalsIn(bundle: Bundle, nodes = bundle.nodes()): Promise<Record<string, string>> {
  const found: Record<string, string> = {};
  const tried = new Set<string>();
  for (const node of nodes) {
    const services = servicesOf(bundle, node).filter((service) => !tried.has(service));
    services.forEach((service) => tried.add(service));
    if (services.length) Object.assign(found, await withHost(bundle, node, own, (host) => refusals(host, services)));
  }
  expect([...tried]).toContain('kube-apiserver');
  return found;
}

const ends = (logs: Record<string, string>) =>
  Object.entries(logs).map(([service, log]) => `${service}: ${log.slice(-1200)}`);

for (let seed = FIRST; seed <= LAST; seed++) {
  const boots = seed % 20 === 1;
  const versions = versionsOf(seed);
  const outcome = `take the description${boots ? ', and its control plane works' : ''}`;
  test(`seed ${seed}: ${versions.join(' and ')} ${outcome}`, needing(...versions), async ({ bundle }) => {
    const description = await runTool('generator', ...(boots ? ['--bootable'] : []), String(seed), ...versions);
    await bundle.render(description);
    // A control plane runs every program, which is cheapest. Now and then the workers go first.
    const nodes = seed % 5 === 0 ? bundle.nodes().reverse() : bundle.nodes();
    expect(ends(await refusalsIn(bundle, nodes)), description).toEqual([]);
    if (!boots) return;
    await withHost(bundle, bundle.nodes()[0], own, async (host) => {
      await host.startAll();
      await host.until(() => host.admin.run('get', 'serviceaccount', 'default'));
    }).catch((error: Error) => {
      throw new Error(`${description}\n${error.message}`);
    });
  });
}

for (const [kubernetesVersion, version] of [
  [KUBERNETES_VERSIONS[0], ETCD_VERSIONS[0]],
  [NEWEST, NEWEST_ETCD],
]) {
  const title = `the trial fails on values that only the last validation of ${kubernetesVersion} refuses`;
  test(title, needing(kubernetesVersion, version), async ({ bundle }) => {
    const description: Description = {
      kubernetesVersion,
      nodes: [{ name: 'a', address: '192.168.1.10', roles: 'control-plane, worker' }],
      etcd: { version, extraOpts: '--heartbeat-interval=500' },
      apiserver: { extraOpts: '--runtime-config=batch/v9=true' },
      controllerManager: { extraOpts: '--concurrent-job-syncs=0' },
      scheduler: { extraOpts: '--leader-elect-lease-duration=1s' },
      kubelet: { extraConfig: { imageGCLowThresholdPercent: 99 } },
      proxy: { extraConfig: { oomScoreAdj: 5000 } },
    };
    await expect(bundle.render(description)).rejects.toThrow('exit status 1');
    const force = ['heartbeat-interval', 'runtime-config', 'concurrent-job-syncs', 'leader-elect-lease-duration'];
    await bundle.render({ ...description, checks: { force: [...force, 'imageGCLowThresholdPercent', 'oomScoreAdj'] } });
    const logs = await refusalsIn(bundle);
    expect(Object.keys(logs)).toEqual([...CONTROL_PLANE, 'kubelet', 'kube-proxy']);
    const causes = [/heartbeat/, /batch\/v9/, /concurrent-job-syncs/, /leaseDuration/i, /imageGCLow/, /OOMScoreAdj/i];
    Object.values(logs).forEach((log, index) => expect(log).toMatch(causes[index]));
  });
}
