/** Gives one host's rendered flags and configuration to the real programs, and stops each once it has taken them. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bundle } from '../support/bundle';
import { ControlPlane } from '../support/control-plane';
import { run } from '../support/process';
import { inHost, program } from '../support/tools';
import { commandLine } from '../support/unit';

/** The first thing that each program says after it has validated all that it is given. */
export const PAST_VALIDATION: Record<string, RegExp> = {
  etcd: /starting etcd server/,
  'kube-apiserver': /validating admission controller\(s\) successfully|Using reconciler/,
  // These two go on to ask the apiserver, which the trial does not run.
  'kube-controller-manager': /Serving securely on|unable to load configmap based/,
  'kube-scheduler': /Serving securely on|unable to load configmap based/,
  // There is no container runtime to talk to, and no apiserver.
  kubelet: /validate service connection/,
  'kube-proxy': /Failed to retrieve node info|failed to list \*v1\.Node|Waiting for caches to sync/,
};

/** For this host's network only: low ports, which the units grant, and addresses that a real host may have too. */
const NETWORK_SETTINGS = `cd /proc/sys/net && echo 0 >ipv4/ip_unprivileged_port_start &&
  echo 1 >ipv4/ip_nonlocal_bind && echo 1 >ipv6/ip_nonlocal_bind`;

/** Real root could change the machine's sysctls and cgroups, even from inside a user namespace. */
function unprivileged(host: ControlPlane, command: string[]): string[] {
  if (process.getuid?.() !== 0) return host.command(...command);
  const target = host.command().filter((word) => word.startsWith('--target='));
  const enter = ['nsenter', ...target, '--mount', '--net', '--pid'];
  const nobody = ['chroot', '--userspec=65534:65534', '--groups=65534', host.root];
  return [...enter, ...nobody, 'env', '-i', 'HOME=/tmp', ...command];
}

/**
 * The apiserver waits for etcd before it sets up admission, and the description's may be on other hosts.
 * This one ends with the host.
 */
function startSpareEtcd(host: ControlPlane): string {
  const url = 'http://127.0.0.2:23790';
  const urls = [
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    '--listen-peer-urls=unix:///tmp/etcd-peer',
  ];
  const etcd = [inHost(program('etcd', 'etcd')), '--data-dir=/tmp/etcd', '--unsafe-no-fsync', ...urls];
  const [enter, ...args] = unprivileged(host, etcd);
  spawn(enter, args, { stdio: 'ignore' });
  return url;
}

/** The unit's command line, less what depends on the world outside the trial. */
function commandOf(host: ControlPlane, service: string): string[] {
  const words = commandLine(readFileSync(join(host.root, `etc/systemd/system/${service}.service`), 'utf8'));
  // A host's cgroups are for the installer to check, and this machine's may be of version 1.
  if (service === 'kubelet') return [...words, '--fail-cgroupv1=false'];
  if (service !== 'kube-apiserver') return words;
  const url = startSpareEtcd(host);
  return words.map((word) => word.replace(/(?<=^--etcd-servers=).*/, url));
}

/** What the program printed if it gave up, and nothing if it took all that it was given. */
async function refusal(host: ControlPlane, service: string): Promise<string | undefined> {
  const command = ['GOGC=off', 'GOMAXPROCS=1', 'ETCD_INITIAL_CLUSTER_STATE=new', ...commandOf(host, service)];
  const [enter, ...args] = unprivileged(host, command);
  const child = spawn(enter, args, { detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let log = '';
  let isTaken = false;
  const stop = () => child.exitCode ?? child.signalCode ?? process.kill(-Number(child.pid), 'SIGKILL');
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      log += text;
      if (!isTaken && (isTaken = PAST_VALIDATION[service].test(log))) stop();
    });
  }
  const stuck = setTimeout(stop, 300_000);
  await once(child, 'close');
  clearTimeout(stuck);
  return isTaken ? undefined : log;
}

/** A host with the bundle's files, and with the user's own files from `own` at /srv/own. */
export async function withHost<T>(bundle: Bundle, node: string, own: string, use: (host: ControlPlane) => Promise<T>) {
  const host = await ControlPlane.create(bundle, node);
  try {
    cpSync(own, join(host.root, 'srv/own'), { recursive: true });
    await run(['chmod', '-R', 'a+rwX', host.root]);
    await run(host.command('sh', '-c', NETWORK_SETTINGS));
    // Its progress is followed in its log.
    const etcd = join(host.root, 'etc/systemd/system/etcd.service');
    const quiet = /--log-level=(warn|error|panic|fatal)/;
    if (existsSync(etcd)) writeFileSync(etcd, readFileSync(etcd, 'utf8').replace(quiet, '--log-level=info'));
    return await use(host);
  } finally {
    await host.stop();
  }
}

/** The log of each of `services` that refused to start. */
export async function refusals(host: ControlPlane, services: string[]): Promise<Record<string, string>> {
  const found: Record<string, string> = {};
  for (const service of services) {
    const log = await refusal(host, service);
    if (log !== undefined) found[service] = log;
  }
  return found;
}

export function servicesOf(bundle: Bundle, node: string): string[] {
  const units = bundle.rows(node, 'unit').flat();
  return Object.keys(PAST_VALIDATION).filter((service) => units.includes(`${service}.service`));
}
