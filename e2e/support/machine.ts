import { Host } from './host';
import { SWITCH } from './internet';
import { bash, eventually, quote } from './process';

/** A host with a kernel of its own, under emulation. It is reached only by SSH, and is fast enough for a worker. */
export class Machine extends Host {
  override command(script: string): string[] {
    const ssh = ['ssh', '-o', 'ConnectTimeout=60', `${this.options.userData ? 'debian' : 'admin'}@${this.address}`];
    return this.lab.command('outside', ...ssh, 'sudo', ...bash(script).map(quote));
  }

  /** cloud-init reads these, all of them YAML, from a disk of their own. */
  protected override files(): Record<string, string> {
    const admin = { name: 'admin', shell: '/bin/bash', sudo: 'ALL=(ALL) NOPASSWD:ALL' };
    const users = [{ ...admin, ssh_authorized_keys: [this.lab.publicKey] }];
    const lan = {
      match: { name: 'e*' },
      addresses: [`${this.address}/24`],
      routes: [{ to: 'default', via: SWITCH }],
      nameservers: { addresses: [SWITCH] },
    };
    const { userData } = this.options;
    const own = { users, ssh_genkeytypes: ['ed25519'], manage_etc_hosts: 'localhost' };
    const keys = userData ? { 'public-keys': [this.lab.publicKey] } : {};
    return {
      'seed/meta-data': JSON.stringify({ 'instance-id': this.name, 'local-hostname': this.name, ...keys }),
      'seed/user-data': userData ?? `#cloud-config\n${JSON.stringify(own)}`,
      'seed/network-config': JSON.stringify({ version: 2, ethernets: { lan } }),
    };
  }

  protected override async booted(): Promise<void> {
    await eventually(() => this.run('true'), { seconds: 900, pause: 5000 });
  }
}
