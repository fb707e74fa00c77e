import { test } from '../support/lab';
import { KUBERNETES_VERSIONS } from '../support/tools';
import { checkDns, checkRbac, checkTraffic, checkUnits, startWorkloads } from './checks';

/** Each release, taking the systems, proxy modes and DNS modes in turn from the newest on. */
const CASES = KUBERNETES_VERSIONS.toReversed().map((kubernetesVersion, index) => ({
  kubernetesVersion,
  debian: index % 3 === 0 ? (12 as const) : (13 as const),
  proxy: index % 2 === 0 ? 'nftables' : 'iptables',
  dns: index % 4 === 0 ? 'host' : 'addon',
  tag: index === 0 ? [] : ['@full'],
}));

for (const { kubernetesVersion, debian, proxy, dns, tag } of CASES) {
  test(`one node: ${kubernetesVersion}, Debian ${debian}, ${proxy}, ${dns} DNS`, { tag }, async ({ lab }) => {
    const [host] = await lab.boot(['solo'], { debian });
    // An air-gapped host, on which CoreDNS must start though it has nowhere to forward to.
    await host.write('/etc/resolv.conf', '');
    await lab.createCluster({
      kubernetesVersion,
      proxy: { mode: proxy },
      dns: { mode: dns },
      nodes: [host.node(['control-plane', 'worker'])],
    });
    await startWorkloads(lab, host, host);
    await checkTraffic(lab, [host]);
    await checkDns(lab, [host]);
    await checkRbac(lab, host);
    await checkUnits(lab, [host]);
  });
}
