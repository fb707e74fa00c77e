/** Every host of every example, read by the programs that its files are for. Nothing is started. */
import { join } from 'node:path';
import { Bundle, examples } from '../support/bundle';
import type { Host } from '../support/host';
import { expect, test } from '../support/lab';
import { quote } from '../support/process';

/** The most exposure, out of 100, that `systemd-analyze security` may find in a service that needs no root. */
const EXPOSURE = 25;
const SANDBOXED = /\/(etcd|coredns|kube-(apiserver|controller-manager|scheduler|haproxy))\.service$/;

for (const debian of [12, 13] as const) {
  test(`Debian ${debian}'s programs accept the files of every example`, async ({ lab }) => {
    const [host] = await lab.boot(['reader'], { debian });
    await host.addPackages('nftables', 'haproxy', 'keepalived');
    for (const example of examples()) {
      const bundle = await new Bundle(join(lab.folder, example.name)).render(example.text);
      for (const node of bundle.nodes()) {
        await test.step(`${example.name}: ${node}`, async () => {
          const root = join(lab.folder, `${example.name}-${node}`);
          bundle.copyFiles(node, root);
          const files = bundle
            .rows(node, 'file')
            .filter(([, , , source]) => bundle.has(source))
            .map(([path]) => path);
          const programs = bundle.rows(node, 'binary').map(([path]) => path);
          await host.copy(
            root,
            files.map((path) => path.slice(1)),
            '/',
          );
          await host.run(programs.map((path) => `install -D /usr/bin/true ${quote(path)}`).join('\n'));
          await read(host, files, bundle.read('nodes', node, 'firewall.nft'));
          await host.run(`rm ${[...files, ...programs].map(quote).join(' ')}`);
        });
      }
    }
  });
}

async function read(host: Host, files: string[], firewall: string) {
  const matching = (pattern: RegExp) => files.filter((path) => pattern.test(path)).map(quote);
  const silently = async (script: string, input?: string) =>
    expect.soft(await host.attempt(script, { input }), script).toEqual({ status: 0, stdout: '', stderr: '' });

  // Without --recursive-errors=no, a misspelt key would pass.
  const units = matching(/^\/etc\/systemd\/system\/[^/]+$/);
  expect(units).not.toEqual([]);
  await silently(`systemd-analyze verify --recursive-errors=no --man=no ${units.join(' ')}`);
  for (const unit of matching(SANDBOXED)) {
    await silently(`systemd-analyze security --offline=true --threshold=${EXPOSURE} ${unit} >report || cat report`);
  }

  await silently('SYSTEMD_LOG_LEVEL=warning systemd-sysusers /etc/sysusers.d/kubernetes.conf');
  await silently('systemd-tmpfiles --create /etc/tmpfiles.d/kubernetes.conf');
  await silently('nft --check --file -', firewall);
  for (const file of matching(/haproxy\.cfg$/)) await silently(`haproxy -c -q -dW -f ${file}`);
  for (const file of matching(/keepalived\.conf$/)) {
    // The unit writes the included file when it starts.
    await host.run(
      `for path in $(sed -n 's/^ *include //p' ${file}); do install -D -m 644 <(echo interface eth0) "$path"; done`,
    );
    await silently(`keepalived --config-test --use-file=${file}`);
  }
}
