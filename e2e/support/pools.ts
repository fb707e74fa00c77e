/** Clusters with pools, and the user data by which hosts join them. */
import type { Description } from './bundle';
import { apply } from './commands';
import type { Host } from './host';
import { publishFlannel } from './internet';
import type { Lab } from './lab';
import { eventually } from './process';

export const NEW_KEYS = '--accept-new-host-keys';
/** The lab's own network, which also has its listed hosts. */
export const LAN = '10.77.0.0/24';

/** A pool cannot have `routes`. Gives what later descriptions start from. */
export async function foundWithPools(lab: Lab, options: Description): Promise<Description> {
  const description = { podNetwork: 'flannel', dns: { mode: 'host' }, ...options };
  await publishFlannel(lab, await lab.render(description));
  await apply(lab, description, NEW_KEYS);
  return description;
}

export async function userData(lab: Lab, pool: string, format = 'script'): Promise<string> {
  return `${await lab.run(`kubeloom join ~/bundle --pool ${pool} --format ${format}`)}\n`;
}

export const tokenOf = (text: string) => /Bearer (\S+)/.exec(text)![1];

export const runUserData = (host: Host, input: string) => host.run('sh', { input });

/** Until each has cleared up after itself, and is Ready. */
export async function joined(lab: Lab, hosts: Host[], seconds = 300): Promise<void> {
  const check =
    'test -f /var/lib/kubeloom/install.tsv -a ! -e /var/lib/kubeloom-join || { journalctl -u kubeloom-join -n 20; false; }';
  for (const host of hosts) await eventually(() => host.run(check), { seconds, pause: 3000 });
  await lab.kubectl.nodesReady(...hosts.map((host) => host.name));
}
