import { expect } from '@playwright/test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Bundle, Options } from './bundle';
import type { Lab } from './lab';
import { attempt, bash, eventually, quote, run, type Outcome, type RunOptions } from './process';
import { cached } from './tools';

export interface HostOptions {
  /** Debian 12 has systemd 252, and Debian 13 has 257. */
  debian?: 12 | 13;
  /** Folders of the cache that are laid under the disk, as if their packages were installed. */
  layers?: string[];
  /** All that an emulated machine's cloud-init is to do. Its cloud still gives the image's own user a key. */
  userData?: string;
}

/** Where `ship` puts a host's part of the bundle. */
export const BUNDLE = '/root/bundle';

/** A stock Debian host with its own systemd. It sees the tool cache, read-only, at /opt/lab. */
export class Host {
  readonly address: string;
  readonly address6: string;

  constructor(
    protected readonly lab: Lab,
    readonly name: string,
    number: number,
    protected readonly options: HostOptions = {},
  ) {
    this.address = `10.77.0.${number}`;
    this.address6 = `fd77::${number}`;
    const addresses = `02:77:00:00:00:${number} ${this.address} ${this.address6}\n`;
    for (const [file, text] of Object.entries({ addresses, ...this.files() })) {
      const path = join(lab.folder, 'hosts', name, file);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
    }
  }

  /** What lab.sh needs in the host's folder. */
  protected files(): Record<string, string> {
    const { debian = 13, layers = [] } = this.options;
    return {
      layers: [`debian-${debian}/root`, ...layers].map((layer) => cached(layer)).join(':'),
      'disk/etc/hostname': `${this.name}\n`,
      'disk/etc/hosts': `127.0.0.1 localhost\n::1 localhost\n127.0.1.1 ${this.name}\n`,
      'disk/etc/resolv.conf': 'nameserver 10.77.0.1\n',
      'disk/etc/ssh/keys/admin': this.lab.publicKey,
      'disk/etc/ssh/keys/root': this.lab.publicKey,
      'disk/etc/ssh/sshd_config.d/keys.conf': 'AuthorizedKeysFile /etc/ssh/keys/%u\n',
    };
  }

  /** This host's entry in a description's `nodes`. */
  node(roles: string | string[], options: Options = {}): Options {
    return { name: this.name, address: this.address, roles: [roles].flat(), ...options };
  }

  /** The command line that runs a bash script in this host. */
  command(script: string): string[] {
    return this.lab.command('exec', this.name, ...bash(script));
  }

  /** Runs a bash script that must succeed, and gives its output. */
  run(script: string, options?: RunOptions): Promise<string> {
    return run(this.command(script), options);
  }

  attempt(script: string, options?: RunOptions): Promise<Outcome> {
    return attempt(this.command(script), options);
  }

  async write(path: string, input: string | Buffer, mode = '644'): Promise<void> {
    await this.run(`mkdir -p ${quote(dirname(path))}; cat >${quote(path)}; chmod ${mode} ${quote(path)}`, { input });
  }

  /** Copies entries of one of this machine's folders into a folder of the host. */
  async copy(from: string, entries: string[], to: string): Promise<void> {
    const unpack = this.command(`mkdir -p ${quote(to)}; tar -x --no-same-owner -C ${quote(to)}`);
    await run(bash(`${['tar', '-C', from, '-c', ...entries].map(quote).join(' ')} | ${unpack.map(quote).join(' ')}`));
  }

  /** Gives the host its part of the bundle, and nothing of the other hosts' or of the administrator's. */
  async ship(bundle: Bundle): Promise<void> {
    const own = `-o -path ./nodes/${this.name} -o -path ./secrets/nodes/${this.name}`;
    const find = `find . -mindepth 1 -maxdepth 1 ! -name nodes ! -name secrets; find . -false ${own}`;
    await this.run(`rm -rf ${BUNDLE}`);
    await this.copy(bundle.folder, (await run(bash(find), { cwd: bundle.folder })).split('\n'), BUNDLE);
  }

  /** The script that runs the shipped install.sh. */
  installScript(...args: string[]): string {
    return `bash ${BUNDLE}/install.sh ${[this.name, ...args].map(quote).join(' ')}`;
  }

  /** Ships and installs, and gives all that install.sh said. */
  async install(bundle: Bundle, ...args: string[]): Promise<string> {
    await this.ship(bundle);
    return this.run(`${this.installScript(...args)} 2>&1`);
  }

  /** From the lab's archive, which e2e/lab/build-rootfs.sh fills. */
  async addPackages(...names: string[]): Promise<void> {
    await this.run(`export DEBIAN_FRONTEND=noninteractive; apt-get update; apt-get install -y ${names.join(' ')}`);
  }

  /** One property of a unit, such as ActiveState, or InvocationID, which changes at each start. */
  property(unit: string, name: string): Promise<string> {
    return this.run(`systemctl show --value --property=${name} ${quote(unit)}`);
  }

  journal(unit: string): Promise<string> {
    return this.run(`journalctl --quiet --output=cat --unit=${quote(unit)}`);
  }

  async powerOn(): Promise<void> {
    await run(this.lab.command('on', this.name));
    await this.booted();
  }

  /** The host falls silent at once. Its disk stays. */
  async powerOff(): Promise<void> {
    await run(this.lab.command('off', this.name));
  }

  async reboot(): Promise<void> {
    const bootId = () => this.run('cat /proc/sys/kernel/random/boot_id');
    const before = await bootId();
    await this.attempt('systemctl reboot');
    await eventually(async () => expect(await bootId()).not.toBe(before));
    await this.booted();
  }

  /** Not the end of the boot: an installed host may wait there for others. */
  protected async booted(): Promise<void> {
    await eventually(() => this.run('systemctl is-active ssh.service'), { pause: 300 });
  }
}
