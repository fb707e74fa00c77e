import { setTimeout as sleep } from 'node:timers/promises';
import type { Host } from '../support/host';
import { Kubectl } from '../support/kubectl';
import { expect, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { checkUnits, closeFirewalls, DNS_ADDRESS } from './checks';

const VIRTUAL_ADDRESS = '10.77.0.100';

test('three control planes behind HAProxy survive the loss of each', async ({ lab }) => {
  const controlPlanes = await lab.boot(['cp1', 'cp2', 'cp3']);
  const [worker] = await lab.boot(['w1']);
  await lab.createCluster({
    nodes: [...controlPlanes.map((host) => host.node('control-plane')), worker.node('worker')],
  });
  await closeFirewalls(lab, lab.hosts);

  // The administrator's identity, at the address that the worker's own services use.
  await worker.write('/root/admin.kubeconfig', lab.bundle.read('secrets/admin.kubeconfig'), '600');
  const server = await worker.run(`sed -n 's/.*server: *//p' /etc/kubernetes/kubelet.kubeconfig | tr -d '"'`);
  expect(server).toContain('127.0.0.1');
  const options = ['--kubeconfig=/root/admin.kubeconfig', `--server=${server}`, '--request-timeout=10s'];
  const client = new Kubectl(lab.command('exec', worker.name, 'kubectl', ...options));

  await cutEachInTurn(lab, controlPlanes, client, async (down) => {
    // Without a shared address, a laptop has one context for each control plane.
    const contexts = (await lab.kubectl.run('config', 'get-contexts', '--output=name')).split('\n');
    for (const host of controlPlanes.filter((other) => other !== down)) {
      const context = contexts.find((name) => name.endsWith(host.name));
      await eventually(() => lab.kubectl.run(`--context=${context}`, 'get', 'nodes'));
    }
  });
});

test('three control planes at a virtual address survive the loss of each', async ({ lab }) => {
  const hosts = await lab.boot(['cp1', 'cp2', 'cp3']);
  await lab.createCluster({
    keepalived: { virtualAddress: VIRTUAL_ADDRESS },
    dns: { mode: 'host' },
    // One answers its health check, and the others turn it away.
    nodes: hosts.map((host, index) => ({
      ...host.node('control-plane'),
      apiserver: { extraOpts: `--anonymous-auth=${String(index === 0)}` },
    })),
  });
  await closeFirewalls(lab, hosts);
  expect(lab.bundle.read('secrets/admin.kubeconfig')).toContain(VIRTUAL_ADDRESS);

  const holder = (running: Host[]) =>
    eventually(async () => {
      const held = await Promise.all(running.map((host) => host.run(`ip -brief address show to ${VIRTUAL_ADDRESS}`)));
      const holders = running.filter((_, index) => held[index]);
      expect(holders.map((host) => host.name)).toHaveLength(1);
      return holders[0];
    });

  await test.step('the address leaves a host whose apiserver has stopped', async () => {
    const first = await holder(hosts);
    await first.run('systemctl stop kube-apiserver');
    await eventually(async () => expect((await holder(hosts)).name).not.toBe(first.name));
    await first.run('systemctl start kube-apiserver');
  });

  await test.step('someone holds it while no apiserver answers', async () => {
    const signal = (name: string) =>
      Promise.all(hosts.map((host) => host.run(`systemctl kill -s ${name} kube-apiserver`)));
    await eventually(() => Promise.all(hosts.map((host) => apiserverReady(lab, host))));
    const since = (await hosts[0].run('date +@%s')).trim();
    await signal('STOP');
    for (const host of hosts) {
      await eventually(() => host.run(`journalctl -u kube-keepalived --since ${since} | grep 'Script(ready) failed'`));
    }
    await holder(hosts);
    await signal('CONT');
  });

  const first = await holder(hosts);
  const order = [first, ...hosts.filter((host) => host !== first)];
  const client = lab.kubectlWith(lab.bundle.path('secrets/admin.kubeconfig'), '--request-timeout=10s');
  await cutEachInTurn(lab, order, client, async (down) => {
    const running = hosts.filter((host) => host !== down);
    await holder(running);
    // With one server in three dead, twenty lookups in a row would hardly succeed.
    const lookup = `timeout 1 busybox nslookup -type=a kubernetes.default.svc.cluster.local ${DNS_ADDRESS}`;
    await eventually(() => running[0].run(`for _ in {1..20}; do ${lookup}; done`));
  });
});

/** Cuts each host's power while `client` writes, and in the end finds every acknowledged write. */
async function cutEachInTurn(lab: Lab, hosts: Host[], client: Kubectl, whileDown: (host: Host) => Promise<unknown>) {
  const acknowledged: string[] = [];
  let writing = true;
  const writer = (async () => {
    for (let count = 0; writing; count++) {
      const { status } = await client.attempt('create', 'configmap', `write-${count}`);
      if (status === 0) acknowledged.push(`write-${count}`);
      await sleep(300);
    }
  })();
  const writesGoOn = () => {
    const before = acknowledged.length;
    return eventually(() => expect(acknowledged.length).toBeGreaterThan(before + 5));
  };

  try {
    for (const host of hosts) await apiserverReady(lab, host);
    await writesGoOn();
    for (const host of hosts) {
      await test.step(`the API takes writes without ${host.name}, which then rejoins`, async () => {
        await host.powerOff();
        await writesGoOn();
        await whileDown(host);
        await host.powerOn();
        await apiserverReady(lab, host);
      });
    }
  } finally {
    writing = false;
    await writer;
  }

  const stored = await eventually(() => client.field('configmaps', '.items[*].metadata.name'));
  expect(stored.split(' ')).toEqual(expect.arrayContaining(acknowledged));
  await eventually(() => client.run('wait', '--for=condition=Ready', 'nodes', '--all'));
  await checkUnits(lab, lab.hosts);
}

/** Its etcd member too, since systemd calls that active only once it has caught up with the others. */
async function apiserverReady(lab: Lab, host: Host) {
  await eventually(() => host.run('systemctl is-active etcd'));
  await eventually(() => lab.kubectl.run(`--server=https://${host.address}:6443`, 'get', '--raw', '/readyz'));
}
