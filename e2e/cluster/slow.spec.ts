import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '../support/lab';
import { eventually, run } from '../support/process';

test(
  'a machine so slow that its apiserver needs minutes to start still comes up',
  { tag: '@full' },
  async ({ lab }) => {
    test.setTimeout(45 * 60_000);
    const [host] = await lab.boot(['solo']);
    // Unpacking is not what is tested, so the services are held back until the host is slow.
    await host.write(
      '/run/systemd/system/kube-apiserver.service.d/held.conf',
      '[Unit]\nConditionPathExists=/run/released\n',
    );
    await host.install(await lab.render({ nodes: [host.node(['control-plane', 'worker'])] }), '--init');
    await eventually(() => host.run('systemctl is-active etcd'));
    await host.run('touch /run/released; systemctl start --no-block kube-apiserver');
    // Whatever this machine's speed, the start outlasts systemd's usual limit of 90 seconds.
    await run(lab.command('throttle', host.name, '1'));
    await sleep(95_000);
    await run(lab.command('throttle', host.name, '5'));

    await eventually(
      async () =>
        expect(await lab.kubectl.field('node/solo', '.status.conditions[?(@.type=="Ready")].status')).toBe('True'),
      {
        seconds: 2400,
        pause: 10_000,
      },
    );
    await run(lab.command('throttle', host.name, '200'));
    const journal = await host.run('journalctl --quiet --output=cat _PID=1');
    expect(journal).not.toContain('timed out');
    const [began, ended] = await Promise.all(
      ['ExecMainStart', 'ActiveEnter'].map((event) => host.property('kube-apiserver', `${event}TimestampMonotonic`)),
    );
    expect(Number(ended) - Number(began), 'the host was slow enough to show it').toBeGreaterThan(90e6);
  },
);
