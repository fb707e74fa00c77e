/** What the day-two scenarios share: something to lose, a client to disappoint, and plan's promises to keep. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PKI, restartsDuring } from '../installer/observe';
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

/** Every write must succeed, and be there in the end. */
export async function underWrites(host: Host, action: () => Promise<void>) {
  // The host renews this one, and has it anew in each round of a rotation.
  const kubectl =
    'kubectl --kubeconfig /etc/kubernetes/addon-manager.kubeconfig --server https://127.0.0.1:6444 --request-timeout 20s';
  const state = { isDone: false, written: [] as string[], failures: [] as string[] };
  const writer = (async () => {
    for (let count = 0; !state.isDone; count++) {
      const input = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: `write-${count}` } });
      // Like any client of a balancer, it tries again when its connection was to a server that has just stopped.
      const script = `object=$(cat); put() { ${kubectl} apply --server-side --validate=false -f - <<<"$object"; }
        put || { sleep 2; put; } || { sleep 5; put; }`;
      const { status, stderr } = await host.attempt(script, { input });
      if (status === 0) state.written.push(`write-${count}`);
      else state.failures.push(stderr);
      await sleep(1000);
    }
  })();
  try {
    await action();
  } finally {
    state.isDone = true;
    await writer;
  }
  expect(state.failures).toEqual([]);
  expect(state.written.length).toBeGreaterThan(20);
  const stored = await eventually(() => host.run(`${kubectl} get configmaps -o 'jsonpath={.items[*].metadata.name}'`));
  expect(stored.split(' ')).toEqual(expect.arrayContaining(state.written));
}

/** Prints the longest time for which writes to the API, and each other command, did not succeed. It judges no time. */
export async function measuringGaps(host: Host, others: Record<string, string>, action: () => Promise<unknown>) {
  const write = `curl -fsS -m 2 --cacert ${PKI}/ca.crt --cert ${PKI}/addon-manager.crt --key ${PKI}/addon-manager.key -X PATCH \
    -H 'Content-Type: application/merge-patch+json' -d '{"data": {"at": "'$EPOCHREALTIME'"}}' \
    https://127.0.0.1:6444/api/v1/namespaces/default/configmaps/gaps`;
  await host.run('touch measuring; kubectl create configmap gaps');
  const measures = Object.entries({ 'the API': write, ...others }).map(async ([name, command]) => {
    const output = await host.run(
      `while [ -e measuring ]; do ${command} &>/dev/null && echo $EPOCHREALTIME; sleep 0.3; done; echo $EPOCHREALTIME`,
    );
    const times = output.split('\n').map(Number);
    const longest = Math.max(...times.slice(1).map((time, index) => time - times[index]));
    console.log(`longest gap in ${name}: ${longest.toFixed(1)} s, among ${times.length} answers`);
    return times.length;
  });
  try {
    await action();
  } finally {
    await host.run('rm measuring');
  }
  expect(Math.min(...(await Promise.all(measures)))).toBeGreaterThan(100);
}
