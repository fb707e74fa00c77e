/** What the day-two scenarios share: something to lose, a client to disappoint, and plan's promises to keep. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { restartsDuring } from '../installer/observe';
import type { Host } from '../support/host';
import { expect, type Lab } from '../support/lab';
import { eventually, run } from '../support/process';
import { KUBELOOM } from '../support/tools';
import { BUSYBOX } from '../support/workloads';

export const kubeloom = (...args: string[]) => run([KUBELOOM, ...args]);

/** A Deployment behind a Service, which serves a Secret. */
export async function startWorkload(lab: Lab, replicas = 2): Promise<void> {
  const metadata = { name: 'web', labels: { app: 'web' } };
  const container = {
    name: 'main',
    image: BUSYBOX,
    args: ['-c', 'exec httpd -f -p 8080 -h /www'],
    volumeMounts: [{ name: 'www', mountPath: '/www' }],
  };
  const spec = {
    terminationGracePeriodSeconds: 1,
    containers: [container],
    volumes: [{ name: 'www', secret: { secretName: 'web' } }],
  };
  await lab.kubectl.apply(
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { word: 'hello' } },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: metadata.labels, ports: [{ port: 8080 }] } },
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas, selector: { matchLabels: metadata.labels }, template: { metadata, spec } },
    },
  );
  await eventually(async () =>
    expect(await lab.kubectl.field('deployment/web', '.status.readyReplicas')).toBe(`${replicas}`),
  );
}

export async function expectWorkload(lab: Lab, from: Host): Promise<void> {
  await eventually(async () => {
    expect(atob(await lab.kubectl.field('secret/web', '.data.word'))).toBe('hello');
    const address = await lab.kubectl.field('service/web', '.spec.clusterIP');
    expect(await from.run(`curl -sS -m 3 http://${address}:8080/word`)).toBe('hello');
  });
}

export interface Plan {
  nodes: { name: string; action: 'add' | 'change' | 'remove'; restarts: string[] }[];
}

/** Changes the lab's bundle, and gives the plan from the old one to the new. */
export async function planOf(lab: Lab, change: () => Promise<unknown>): Promise<Plan> {
  const old = join(lab.folder, 'old-bundle');
  rmSync(old, { recursive: true, force: true });
  cpSync(lab.bundle.folder, old, { recursive: true });
  await change();
  return JSON.parse(await kubeloom('plan', old, lab.bundle.folder, '--json')) as Plan;
}

/** The restarts on these running hosts must be exactly those that the plan announced. */
export async function carryOut(
  plan: Plan,
  hosts: Host[],
  action: () => Promise<unknown>,
): Promise<Record<string, string[]>> {
  const announced = plan.nodes
    .filter(({ action, restarts }) => action === 'change' && restarts.length > 0)
    .map(({ name, restarts }) => [name, [...restarts].sort()] as const);
  const restarts = await restartsDuring(hosts, action);
  expect(restarts).toEqual(Object.fromEntries(announced));
  return restarts;
}

/** One host at a time, each healthy before the next. */
export async function update(lab: Lab, ...hosts: Host[]): Promise<void> {
  for (const host of hosts) await host.install(lab.bundle, '--wait');
}
