import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { webPod, webService } from '../support/workloads';
import { expectDone, installer, reaches } from './observe';

test('a cluster works behind ufw and firewalld, and leaves no rules behind', { tag: '@full' }, async ({ lab }) => {
  const [cp, w1] = await lab.boot(['cp', 'w1']);
  await Promise.all([cp.addPackages('ufw'), w1.addPackages('firewalld')]);
  await cp.run('ufw logging off; ufw allow 22/tcp; ufw --force enable');
  await w1.run('systemctl start firewalld.service');
  const rules = () =>
    Promise.all([
      cp.run('ufw show added'),
      w1.run('firewall-cmd --permanent --list-all-zones; firewall-cmd --get-policies'),
    ]);
  const before = await rules();
  const bundle = await lab.render({ nodes: [cp.node(['control-plane', 'worker']), w1.node('worker')] });

  for (const [host, kind] of [
    [cp, 'ufw'],
    [w1, 'firewalld'],
  ] as const) {
    await host.ship(bundle);
    expectDone(await installer(host, '--check'), new RegExp(`${kind} is on.*\n.*--firewall ${kind}`));
    await host.install(bundle, '--init', '--firewall', kind);
    await host.run('busybox httpd -p 8000');
    expect(await reaches(lab, host, 8000)).toBe(false);
  }

  await lab.kubectl.nodesReady('cp', 'w1');
  await lab.kubectl.apply(webPod('one', 'cp'), webPod('two', 'w1'), webService('one'), webService('two'));
  await lab.kubectl.podsReady('one', 'two');
  for (const [from, to, host] of [
    ['one', 'two', cp],
    ['two', 'one', w1],
  ] as const) {
    await eventually(async () =>
      expect(await lab.kubectl.exec(from, `wget -qO- -T3 http://${to}`)).toBe(`hello from ${to}`),
    );
    const port = await lab.kubectl.field(`service/${to}`, '.spec.ports[0].nodePort');
    await eventually(async () =>
      expect(await lab.run(`curl -sS -m 20 http://${host.address}:${port}`)).toBe(`hello from ${to}`),
    );
  }

  for (const host of [cp, w1]) expectDone(await installer(host, '--uninstall'));
  expect(await rules()).toEqual(before);
});
