/** Charts for tests, and the places that they are published in, all made with the real Helm. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { publish, registryConfig, SWITCH } from './internet';
import type { Lab } from './lab';
import { eventually, quote } from './process';
import { cached } from './tools';

export const CHART_REGISTRY = `${SWITCH}:5001`;
export const CHART_REPOSITORY = `http://${SWITCH}/charts`;
const PASSWORD = 'p@ss: w$rd';

/** The folder of upstream's own archives, which no package registry has. docs/testing.md lists them. */
export const CHARTS = process.env.CHARTS;

export function publishMetricsChart(lab: Lab): void {
  const release = 'github.com/kubernetes-sigs/metrics-server/releases/download/metrics-server-helm-chart-3.13.1';
  publish(lab, `${release}/metrics-server-3.13.1.tgz`, readFileSync(join(CHARTS!, 'metrics-server-3.13.1.tgz')));
}

export const helm = (lab: Lab, line: string) => lab.run(`cd; ${quote(cached('helm-4.2.0/bin/helm'))} ${line} 2>&1`);

/** Gives the archive's path. Each template is an object, in whose texts Helm fills in `{{ }}`. */
export async function packageChart(lab: Lab, name: string, version: string, templates: object[]): Promise<string> {
  const folder = join(lab.folder, 'sources', `${name}-${version}`);
  mkdirSync(join(folder, 'templates'), { recursive: true });
  writeFileSync(join(folder, 'Chart.yaml'), JSON.stringify({ apiVersion: 'v2', name, version }));
  templates.forEach((object, index) => writeFileSync(join(folder, `templates/${index}.yaml`), JSON.stringify(object)));
  await helm(lab, `package ${folder} --destination archives`);
  return join(lab.folder, 'archives', `${name}-${version}.tgz`);
}

/** A registry that wants a login. Gives the options by which a cluster uses it, and puts the login into the bundle. */
export async function startChartRegistry(lab: Lab) {
  const [config, path] = [join(lab.folder, 'chart-registry.yaml'), join(lab.folder, 'htpasswd')];
  await lab.run(`perl -e 'print "puller:", crypt($ARGV[0], q($2b$04$) . "." x 22)' ${quote(PASSWORD)} >${path}`);
  const storage = { filesystem: { rootdirectory: join(lab.folder, 'chart-registry') } };
  const auth = { htpasswd: { realm: 'lab', path } };
  writeFileSync(config, registryConfig('', { addr: CHART_REGISTRY }, { storage, auth }));
  lab.serve(cached('registry/bin/docker-registry'), 'serve', config);
  await eventually(() => helm(lab, `registry login ${CHART_REGISTRY} --plain-http -u puller -p ${quote(PASSWORD)}`));
  saveSecret(lab, 'chart-login', `\uFEFFpuller:${PASSWORD}\r\n`);
  return {
    url: `http://${CHART_REGISTRY}`,
    registries: { [CHART_REGISTRY]: { loginFile: 'secrets/user/chart-login' } },
  };
}

export function saveSecret(lab: Lab, name: string, text: string): void {
  mkdirSync(lab.bundle.path('secrets/user'), { recursive: true });
  writeFileSync(lab.bundle.path('secrets/user', name), text);
}

export const pushChart = (lab: Lab, archive: string, path: string) =>
  helm(lab, `push ${quote(archive)} oci://${CHART_REGISTRY}/${path} --plain-http`);

export async function addToRepository(lab: Lab, archive: string): Promise<void> {
  await lab.run(`install -Dt ~/www/charts ${quote(archive)}`);
  await helm(lab, `repo index www/charts`);
}

export const addToBundle = (lab: Lab, archive: string) =>
  lab.run(`install -Dm 644 -t ~/bundle/charts ${quote(archive)}`);

export const object = (apiVersion: string, kind: string, name: string, rest: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

/** A Deployment, DaemonSet or StatefulSet of these pods. */
export function workload(kind: string, name: string, pod: object, more: object = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { terminationGracePeriodSeconds: 1, ...pod } };
  return object('apps/v1', kind, name, { spec: { selector: { matchLabels: labels }, template, ...more } });
}
