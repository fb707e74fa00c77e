/** Booted hosts for a test. `test` here is Playwright's, with a `lab` that is removed afterwards. */
import { test as base, type TestInfo } from '@playwright/test';
import { spawn, type ChildProcess, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Bundle, type Description, type Options } from './bundle';
import { Host, type HostOptions } from './host';
import { MIRROR, REGISTRY, startInternet } from './internet';
import { Kubectl } from './kubectl';
import { Machine } from './machine';
import { attempt, bash, quote, run, type Outcome, type RunOptions } from './process';
import { KUBELOOM, kubernetesProgram, REPOSITORY } from './tools';

export { expect } from '@playwright/test';

const LOGS = `journalctl --no-hostname; systemctl list-units --all 'kube*' 'etcd*'; tail -v -n 30 /var/log/containers/*`;

/** What a description must say to suit the lab. Lab hosts have this machine's cgroups, which may be v1, and add-ons only on request. */
const LAB_OPTIONS: Options = {
  schema: 1,
  name: 'lab',
  podNetwork: 'routes',
  ssh: { user: 'admin' },
  downloads: { mirror: MIRROR },
  containerd: { registryMirrors: { _default: [REGISTRY] } },
  kubelet: { allowCgroupV1: true },
};

/** A description with the lab's options under it, merged section by section. */
export function forLab(description: Description): Description {
  const merged = { ...LAB_OPTIONS, ...description };
  for (const [key, section] of Object.entries(LAB_OPTIONS)) {
    if (typeof section === 'object') merged[key] = { ...section, ...(description[key] as Options | undefined) };
  }
  return merged;
}

export class Lab {
  readonly folder = mkdtempSync('/var/tmp/kubeloom-lab-');
  readonly hosts: Host[] = [];
  readonly bundle = new Bundle(join(this.folder, 'bundle'));
  /** The administrator's laptop: kubectl on the switch, with the bundle's admin.kubeconfig. */
  readonly kubectl = this.kubectlWith(this.bundle.path('secrets/admin.kubeconfig'));
  private readonly servers: ChildProcess[] = [];
  private readonly switch: ChildProcessWithoutNullStreams;

  /** The switch removes the lab when its input ends, which it also does when this process is killed. */
  private constructor() {
    const [program, ...args] = this.command('switch');
    this.switch = spawn(program, args, { detached: true });
    this.switch.stderr.pipe(process.stderr);
  }

  static async start(): Promise<Lab> {
    if (process.getuid?.() !== 0) throw new Error('the lab needs root');
    const lab = new Lab();
    await Promise.race([once(lab.switch.stdout, 'data'), once(lab.switch, 'exit')]);
    if (lab.switch.exitCode !== null) throw new Error('the switch did not start');
    await Promise.all([lab.equipOperator(), startInternet(lab)]);
    return lab;
  }

  /** Programs on the switch find kubeloom, kubectl, and an ssh that has a key for the hosts. */
  private async equipOperator(): Promise<void> {
    const config = `IdentityFile ${this.folder}/key
      UserKnownHostsFile ${this.folder}/known-hosts
      StrictHostKeyChecking accept-new
      BatchMode yes
      LogLevel error\n`;
    writeFileSync(join(this.folder, 'ssh-config'), config);
    await this.run(`ssh-keygen -q -t ed25519 -N '' -f ~/key
      printf '#!/bin/sh\\nexec %s -F ~/ssh-config "$@"\\n' "$(command -v ssh)" >~/ssh
      install -Dt ~/bin ~/ssh
      ln -st ~/bin ${quote(KUBELOOM)} ${quote(kubernetesProgram('kubectl'))}`);
  }

  get publicKey(): string {
    return readFileSync(join(this.folder, 'key.pub'), 'utf8').trim();
  }

  /** Runs one of this machine's programs on the switch, until the lab or this process ends. */
  serve(...command: string[]): void {
    const [program, ...args] = this.command('outside', 'setpriv', '--pdeathsig', 'KILL', ...command);
    this.servers.push(spawn(program, args, { stdio: 'ignore' }));
  }

  async stop(): Promise<void> {
    this.servers.forEach((server) => server.kill('SIGKILL'));
    this.switch.stdin.end();
    await once(this.switch, 'exit');
  }

  /** A command line of lab.sh. */
  command(...args: string[]): string[] {
    return [join(REPOSITORY, 'e2e/lab/lab.sh'), this.folder, ...args];
  }

  /** Boots stock hosts. They get 10.77.0.11 and fd77::11 onwards, in the order of their creation. */
  async boot(names: string[], options: HostOptions = {}): Promise<Host[]> {
    const hosts = names.map((name, index) => new Host(this, name, 11 + this.hosts.length + index, options));
    this.hosts.push(...hosts);
    await Promise.all(hosts.map((host) => host.powerOn()));
    return hosts;
  }

  async bootMachine(name: string, userData?: string): Promise<Machine> {
    const machine = new Machine(this, name, 11 + this.hosts.length, { userData });
    this.hosts.push(machine);
    await machine.powerOn();
    return machine;
  }

  /** Renders into `bundle`, with the lab's options filled in. */
  render(description: Description, ...args: string[]): Promise<Bundle> {
    return this.bundle.render(forLab(description), ...args);
  }

  /** Renders a new cluster, installs all its hosts at once, and waits until its nodes are Ready. */
  async createCluster(description: Description): Promise<void> {
    await this.render(description);
    const hosts = this.hosts.filter((host) => description.nodes.some((node) => node.name === host.name));
    await Promise.all(hosts.map((host) => host.install(this.bundle, '--init')));
    const nodes = hosts.filter((host) => this.bundle.rows(host.name, 'unit').flat().includes('kubelet.service'));
    await this.kubectl.nodesReady(...nodes.map((host) => host.name));
  }

  /** Runs a bash script with this machine's files and programs, on the lab's network. */
  run(script: string, options?: RunOptions): Promise<string> {
    return run(this.command('outside', ...bash(script)), options);
  }

  attempt(script: string, options?: RunOptions): Promise<Outcome> {
    return attempt(this.command('outside', ...bash(script)), options);
  }

  kubectlWith(kubeconfig: string, ...args: string[]): Kubectl {
    const kubectl = [kubernetesProgram('kubectl'), `--kubeconfig=${kubeconfig}`, '--request-timeout=30s', ...args];
    return new Kubectl(this.command('outside', ...kubectl));
  }

  async attachLogs(testInfo: TestInfo): Promise<void> {
    const attach = async (name: string, { stdout, stderr }: Omit<Outcome, 'status'>) => {
      const path = testInfo.outputPath(`${name}.log`);
      writeFileSync(path, stdout + stderr);
      await testInfo.attach(name, { path });
    };
    for (const host of this.hosts) {
      const { stdout } = await host.attempt(LOGS);
      await attach(host.name, {
        stdout,
        stderr: readFileSync(join(this.folder, 'hosts', host.name, 'console'), 'utf8'),
      });
    }
    await attach('objects', await this.kubectl.attempt('get', 'nodes,pods,events', '-A', '-o', 'wide'));
  }

  /** Keeps a failed lab for a person to look into. */
  async hold(): Promise<void> {
    const marker = join(this.folder, 'held');
    writeFileSync(marker, '');
    console.log(`Enter a host: ${this.command('exec', 'HOST', 'bash').join(' ')}\nWhen done:    rm ${marker}`);
    while (existsSync(marker)) await sleep(1000);
  }
}

export const test = base.extend<{ lab: Lab }>({
  lab: [
    async ({}, use, testInfo) => {
      const lab = await Lab.start();
      await use(lab);
      try {
        if (testInfo.status === 'failed' || testInfo.status === 'timedOut') {
          await lab.attachLogs(testInfo);
          if (process.env.KUBELOOM_HOLD) await lab.hold();
        }
      } finally {
        await lab.stop();
      }
    },
    { timeout: process.env.KUBELOOM_HOLD ? 0 : 300_000 },
  ],
});
