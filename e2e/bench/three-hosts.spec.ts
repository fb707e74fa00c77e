/** A benchmark, run by `./dev bench`: it reports times and never fails on them. */
import { test } from '../support/lab';

for (const round of [1, 2, 3]) {
  test(`three stock hosts to all nodes Ready, round ${round}`, async ({ lab }) => {
    const hosts = await lab.boot(['cp1', 'w1', 'w2']);
    const [cp1, w1, w2] = hosts;
    const start = performance.now();
    const elapsed = () => `${((performance.now() - start) / 1000).toFixed(1)} s`;

    await lab.render({ nodes: [cp1.node('control-plane'), w1.node('worker'), w2.node('worker')] });
    await Promise.all(hosts.map((host) => host.install(lab.bundle, '--init')));
    const installed = elapsed();
    await lab.kubectl.nodesReady(...hosts.map((host) => host.name));
    console.log(`rendered and installed after ${installed}, all nodes Ready after ${elapsed()}`);
  });
}
