/** systemd itself reads the values back from a unit. A stand-in for containerd records what it is started with. */
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';

const PIECES = ['%', '%n', '$', '$HOME', '${PATH}', '"', "'", '\\', '\\n', '\\x41', ';', ' ', '#', '=', 'é', 'a'];
const RECORDER = `#!/bin/sh
cat /proc/$$/environ >/run/environment
cat /proc/$$/cmdline >/run/next && mv /run/next /run/arguments
exec sleep infinity
`;

/** The same on every run. Blanks at either end are left out, since an option's value is trimmed. */
function values(count: number, pieces: string[]): string[] {
  return Array.from({ length: count }, (_, seed) => {
    const [length, ...bytes] = createHash('sha256').update(String(seed)).digest();
    const chosen = bytes.slice(0, 1 + (length % 12)).map((byte) => pieces[byte % pieces.length]);
    return chosen.join('').trim() || ';';
  });
}

for (const debian of [12, 13] as const) {
  test(`values reach a process as typed, in flags and in its environment, on Debian ${debian}`, async ({ lab }) => {
    const [host] = await lab.boot(['solo'], { debian });
    const flags = values(100, [...PIECES, '\t', '\n']).map((value, index) => [`value-${100 + index}`, value]);
    // Spaces and semicolons part its entries.
    const inEntries = PIECES.filter((piece) => !' ;'.includes(piece));
    const noProxy = [...new Set(values(30, inEntries))];
    await lab.render({
      containerd: { extraOpts: Object.fromEntries(flags) as object },
      httpProxy: { http: 'http://proxy.lab:3128', noProxy },
      nodes: [host.node(['control-plane', 'worker'])],
    });
    const unit = 'etc/systemd/system/containerd.service';
    await host.write(join('/', unit), lab.bundle.read('nodes/solo/rootfs', unit));
    await host.write('/usr/local/bin/containerd', RECORDER, '755');
    await host.run('systemctl daemon-reload; systemctl start --no-block containerd');

    const words = (await eventually(() => host.run('cat /run/arguments'))).split('\0');
    expect(words.filter((word) => word.startsWith('--value-'))).toEqual(
      flags.map(([name, value]) => `--${name}=${value}`),
    );
    const environment = (await host.run('cat /run/environment')).split('\0');
    const ending = `,${noProxy.join(',')}`;
    expect(environment.find((entry) => entry.startsWith('NO_PROXY='))?.slice(-ending.length)).toBe(ending);
  });
}
