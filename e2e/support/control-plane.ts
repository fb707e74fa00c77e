import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, mkdirSync, mkdtempSync, openSync } from 'node:fs';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Bundle } from './bundle';
import { Kubectl } from './kubectl';
import { eventually } from './process';
import { CACHE, inHost, program, REPOSITORY } from './tools';
import { commandLine, settings } from './unit';

export const CONTROL_PLANE = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

/**
 * One host's files at their real paths, and its addresses, in private namespaces with no way out. Services
 * start from their units' command lines, without systemd and without root.
 */
export class ControlPlane {
  /** With the bundle's admin.kubeconfig. */
  readonly admin: Kubectl;
  private readonly services = new Map<string, ChildProcess>();

  private constructor(
    readonly root: string,
    private readonly init: ChildProcess,
    private readonly pid: string,
  ) {
    this.admin = this.kubectlWith('/admin.kubeconfig');
  }

  /** Nothing runs yet: call `start`, and in the end `stop`. */
  static async create(bundle: Bundle, node: string): Promise<ControlPlane> {
    const root = mkdtempSync(join(tmpdir(), 'kubeloom-host-'));
    layOut(bundle, node, root);
    const namespaces = ['--map-root-user', '--mount', '--net', '--pid', '--fork', '--kill-child'];
    const script = [join(REPOSITORY, 'e2e/lab/private-host.sh'), root, CACHE, ...bundle.rows(node, 'address').flat()];
    const init = spawn('unshare', [...namespaces, ...script], { stdio: ['pipe', 'pipe', 'inherit'] });
    const [pid] = (await Promise.race([once(init.stdout, 'data'), once(init, 'exit')])) as unknown[];
    if (init.exitCode !== null) throw new Error('cannot make private namespaces: are user namespaces allowed here?');
    return new ControlPlane(root, init, String(pid).trim());
  }

  /** The command line that runs a program in this host. */
  command(...args: string[]): string[] {
    const enter = ['nsenter', `--target=${this.pid}`, '--user', '--preserve-credentials', '--mount', '--net', '--pid'];
    const environment = ['env', '-i', 'HOME=/tmp', 'PATH=/usr/local/bin:/usr/sbin:/usr/bin'];
    return [...enter, 'unshare', `--root=${this.root}`, ...environment, ...args];
  }

  kubectlWith(kubeconfig: string, ...args: string[]): Kubectl {
    return new Kubectl(this.command('kubectl', `--kubeconfig=${kubeconfig}`, '--request-timeout=30s', ...args));
  }

  /** Starts a service, such as `kube-scheduler`, and does not wait for it. */
  start(service: string): void {
    const unit = readFileSync(join(this.root, `etc/systemd/system/${service}.service`), 'utf8');
    const [file, ...args] = this.command('env', ...settings(unit, 'Environment').flat(), ...commandLine(unit));
    const log = openSync(join(this.root, `${service}.log`), 'a');
    this.services.set(service, spawn(file, args, { stdio: ['ignore', log, log] }));
    closeSync(log);
  }

  /** Starts the four services in the order of their units, and waits for /readyz. */
  async startAll(): Promise<void> {
    const [etcd, apiserver, ...controllers] = CONTROL_PLANE;
    this.start(etcd);
    await this.until(() => this.logged(etcd, 'ready to serve client requests'));
    this.start(apiserver);
    await this.until(() => this.admin.run('get', '--raw', '/readyz'));
    controllers.forEach((service) => this.start(service));
  }

  /** Like `eventually`, but a service that exits ends the wait, with its log. */
  async until(check: () => unknown): Promise<void> {
    const exited = () => [...this.services].find(([, child]) => child.exitCode !== null || child.signalCode)?.[0];
    await eventually(() => exited() ?? check());
    const service = exited();
    if (service) throw new Error(`${service} exited:\n${this.log(service).slice(-3000)}`);
  }

  log(service: string): string {
    return readFileSync(join(this.root, `${service}.log`), 'utf8');
  }

  async stop(): Promise<void> {
    this.init.stdin?.end();
    await once(this.init, 'exit');
    rmSync(this.root, { recursive: true });
  }

  private logged(service: string, text: string): void {
    if (!this.log(service).includes(text)) throw new Error(`${service} has not said "${text}":\n${this.log(service)}`);
  }
}

function layOut(bundle: Bundle, node: string, root: string): void {
  bundle.copyFiles(node, root);
  cpSync(bundle.path('secrets/admin.kubeconfig'), join(root, 'admin.kubeconfig'));
  writeFileSync(
    join(root, 'etc/hosts'),
    [['127.0.0.1', 'localhost'], ...bundle.rows(node, 'hosts')].map(hostsLine).join(''),
  );
  for (const folder of ['tmp', 'run', 'usr/local']) mkdirSync(join(root, folder), { recursive: true });

  for (const [path, version] of bundle.rows(node, 'binary')) {
    const name = basename(path);
    if (!/^(kube|etcd$)/.test(name)) continue;
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(inHost(program(name === 'etcd' ? name : 'kubernetes', name, version)), join(root, path));
  }
}

const hostsLine = (row: string[]) => `${row.join(' ')}\n`;
