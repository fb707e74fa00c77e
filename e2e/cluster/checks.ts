/** What every working cluster does. Each check is a step, so that one booted cluster serves many. */
import type { Host } from '../support/host';
import { expect, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { webPod, webService } from '../support/workloads';

export const DNS_ADDRESS = '10.96.0.10';
const GREETING = 'hello from server';

const url = (address: string, port: string | number) =>
  `http://${address.includes(':') ? `[${address}]` : address}:${port}`;
const greets = (request: () => Promise<string>) => eventually(async () => expect(await request()).toBe(GREETING));
const fetchFromPod = (lab: Lab, pod: string, target: string) => lab.kubectl.exec(pod, `wget -T 3 -qO- ${target}`);
const curl = (target: string) => `curl -gfsS --max-time 3 ${target}`;

/** Starts the pods `client` and `server`, and the Service `server`, which the other checks use. */
export async function startWorkloads(lab: Lab, client: Host, server: Host) {
  await test.step('pods are scheduled and start', async () => {
    const service = webService('server', { ipFamilyPolicy: 'PreferDualStack' });
    await lab.kubectl.apply(webPod('client', client.name), webPod('server', server.name), service);
    await lab.kubectl.podsReady('client', 'server');
  });
  await test.step('logs and exec reach the kubelet', async () => {
    await greets(() => lab.kubectl.run('logs', 'server'));
    expect(await lab.kubectl.exec('client', 'hostname')).toBe('client');
  });
}

/** In each address family that the pods and the Service have. */
export async function checkTraffic(lab: Lab, hosts: Host[]) {
  const podAddresses = (await lab.kubectl.field('pod/server', '.status.podIPs[*].ip')).split(' ');
  const serviceAddresses = (await lab.kubectl.field('service/server', '.spec.clusterIPs[*]')).split(' ');
  const nodePort = await lab.kubectl.field('service/server', '.spec.ports[0].nodePort');

  await test.step('a pod, and every host, reaches a pod', async () => {
    for (const target of podAddresses.map((address) => url(address, 8080))) {
      await greets(() => fetchFromPod(lab, 'client', target));
      for (const host of hosts) await greets(() => host.run(curl(target)));
    }
  });
  await test.step('a ClusterIP answers pods, its own pod and every host', async () => {
    for (const target of serviceAddresses.map((address) => url(address, 80))) {
      for (const pod of ['client', 'server']) await greets(() => fetchFromPod(lab, pod, target));
      for (const host of hosts) await greets(() => host.run(curl(target)));
    }
  });
  await test.step('a NodePort answers on every host', async () => {
    for (const host of hosts) {
      const addresses = serviceAddresses.map((address) => (address.includes(':') ? host.address6 : host.address));
      for (const address of addresses) await greets(() => lab.run(curl(url(address, nodePort))));
    }
  });
}

/** The NixOS module's DNS test. */
export async function checkDns(lab: Lab, hosts: Host[], { domain = 'cluster.local', server = DNS_ADDRESS } = {}) {
  await test.step("a Service's name resolves in a pod and on every host", async () => {
    const address = await lab.kubectl.field('service/server', '.spec.clusterIP');
    await greets(() => fetchFromPod(lab, 'client', 'http://server'));
    const lookup = `busybox nslookup -type=${address.includes(':') ? 'aaaa' : 'a'} server.default.svc.${domain} ${server}`;
    for (const host of hosts) {
      await eventually(async () => expect(await host.run(lookup)).toContain(`Address: ${address}\n`));
    }
  });
}

/** The NixOS module's RBAC test: kubectl in a pod, with the pod's own token, through the API's Service. */
export async function checkRbac(lab: Lab, host: Host) {
  await test.step('a pod that may only read pods can list them, and cannot create or delete one', async () => {
    await lab.kubectl.run('create', 'serviceaccount', 'reader');
    await lab.kubectl.run('create', 'role', 'reader', '--verb=get,list,watch', '--resource=pods');
    await lab.kubectl.run('create', 'rolebinding', 'reader', '--role=reader', '--serviceaccount=default:reader');

    // The image has no kubectl, so the pod borrows the host's, with the C library that it may need.
    const borrowed = Object.entries({ programs: '/usr/local/bin', lib: '/lib', lib64: '/lib64' });
    const volumes = borrowed.map(([name, path]) => ({ name, hostPath: { path } }));
    const pod = webPod('reader', host.name, { serviceAccountName: 'reader', volumes });
    const volumeMounts = borrowed.map(([name]) => ({ name, mountPath: `/${name}`, readOnly: true }));
    Object.assign(pod.spec.containers[0], { volumeMounts });
    await lab.kubectl.apply(pod);
    await lab.kubectl.podsReady('reader');

    const kubectl = (args: string) => lab.kubectl.exec('reader', `/programs/kubectl ${args} 2>&1 || true`);
    await eventually(async () => expect(await kubectl('get pods --output=name')).toContain('pod/server'));
    await eventually(async () =>
      expect(await kubectl('run other --image=x')).toContain('cannot create resource "pods"'),
    );
    await eventually(async () => expect(await kubectl('delete pod server')).toContain('cannot delete resource "pods"'));
  });
}

/** A service may restart while it waits for another host, so only its final state counts. */
export async function checkUnits(lab: Lab, hosts: Host[]) {
  await test.step('every unit runs, and systemd found no fault in any', async () => {
    for (const host of hosts) {
      const units = lab.bundle.rows(host.name, 'unit').flat();
      await eventually(async () => {
        for (const unit of units)
          expect(await host.property(unit, 'ActiveState'), `${host.name}: ${unit}`).toBe('active');
        expect(await host.run('systemctl list-units --failed --no-legend; systemctl list-jobs --no-legend')).toBe('');
      });
      const journal = await host.run('journalctl --quiet --output=cat _PID=1');
      expect(journal).not.toMatch(/^\/etc\/systemd\/.*:\d+: .*|.*ordering cycle.*/m);
      expect(await host.run('journalctl --quiet --output=cat')).not.toMatch(
        /.*(has been deprecated|strict decoding error).*/,
      );
    }
  });
}

/** Closes all that the bundle's firewall closes. Whatever passes afterwards shows that its ports suffice. */
export async function closeFirewalls(lab: Lab, hosts: Host[]) {
  await Promise.all(hosts.map((host) => host.install(lab.bundle, '--firewall', 'nftables')));
}
