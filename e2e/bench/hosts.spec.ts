/** The commands that reach hosts, each beside its baseline. They report times and never fail on them. */
import { apply, APPLY, describe, knowHosts } from '../support/commands';
import { BUNDLE } from '../support/host';
import { expect, test, type Lab } from '../support/lab';
import { playbook } from '../support/operator';

const AT_HAND = ['--binaries', '/srv/programs'];

async function timed(what: string, work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  console.log(`${what}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
}

/** A control plane and workers, with their packages installed. */
async function bareHosts(lab: Lab, count: number) {
  const hosts = await lab.boot(Array.from({ length: count }, (_, index) => `n${index}`));
  await Promise.all([knowHosts(lab), ...hosts.map((host) => host.addPackages('iptables', 'nftables'))]);
  return { nodes: hosts.map((host, index) => host.node(index === 0 ? 'control-plane' : 'worker')) };
}

for (const way of ['install.sh', 'apply', 'install.sh again', 'apply again']) {
  test(`three bare hosts to Ready, by ${way}`, async ({ lab }) => {
    const description = await bareHosts(lab, 3);
    await lab.render(description);
    for (const host of lab.hosts) {
      await host.ship(lab.bundle);
      await host.run(`bash ${BUNDLE}/install.sh ${host.name} --download ${AT_HAND[1]}`);
    }
    const install = () =>
      way.startsWith('apply')
        ? lab.run(`cd; ${APPLY} --binaries-on-hosts ${AT_HAND[1]}`)
        : Promise.all(lab.hosts.map((host) => host.install(lab.bundle, '--init', ...AT_HAND)));
    await Promise.all([
      timed(`${way}, until the nodes are Ready`, () => lab.kubectl.nodesReady(...lab.hosts.map((host) => host.name))),
      timed(`${way}, until it returns`, install),
    ]);
  });
}

for (const count of [3, 30]) {
  test(`nothing to change on ${count} hosts`, async ({ lab }) => {
    test.setTimeout(60 * 60_000);
    await apply(lab, await bareHosts(lab, count));
    await expect.poll(async () => (await lab.attempt('kubeloom status ~/bundle')).status).toBe(0);
    for (const command of ['apply', 'status', 'apply', 'status']) await measure(lab, `${count} hosts`, command);
    await timed(`${count} hosts, update.yaml`, () => playbook(lab, 'update'));
  });
}

test('status of 30 and of 300 bare nodes, which one sshd answers for', async ({ lab }) => {
  const [host] = await lab.boot(['all']);
  // It gets what would be spread over all hosts.
  await host.write('/etc/ssh/sshd_config.d/many.conf', 'MaxStartups 400\nPerSourcePenalties no\n');
  await host.run('systemctl restart ssh');
  await host.run('ip route add local 10.78.0.0/16 dev lo');
  await lab.run(`ip route add 10.78.0.0/16 via ${host.address}`);
  for (const count of [30, 300]) {
    const node = (_: unknown, index: number) => ({
      name: `n${index}`,
      address: `10.78.${1 + (index >> 7)}.${1 + (index % 128)}`,
      roles: index === 0 ? 'control-plane' : 'worker',
    });
    describe(lab, {
      clusterCidr: '10.128.0.0/12',
      nodes: Array.from({ length: count }, node),
    });
    await lab.run('cd; kubeloom render bundle/cluster.yaml -o bundle --force');
    await lab.attempt('kubeloom status ~/bundle --accept-new-host-keys');
    const said = await measure(lab, `${count} bare nodes`, 'status');
    expect(said.match(/nothing is installed/g)?.length, said).toBe(count);
  }
});

/** The memory is that of the largest process on the operator's side. */
async function measure(lab: Lab, what: string, command: string): Promise<string> {
  const { stdout } = await lab.attempt(`cd; /usr/bin/time -qo cost -f '%e s, %M kB' kubeloom ${command} bundle 2>&1`);
  console.log(`${what}, ${command}: ${await lab.run('cat ~/cost')}`);
  return stdout;
}
