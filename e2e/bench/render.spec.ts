/** Each figure is measured beside its baseline, in one run. docs/benchmarks.md has the results. */
import { readFileSync, rmSync, mkdirSync, writeFileSync } from 'node:fs';
import { test } from '../support/bundle';
import { bash, run } from '../support/process';
import { sized } from '../support/server';
import { KUBELOOM, kubernetesProgram } from '../support/tools';

/** The median wall time in seconds, and the peak memory in MB, of a command that writes to `out`. */
async function measure(folder: string, script: string, runs: number) {
  const seconds = [];
  for (let round = 0; round < runs; round++) {
    for (const name of ['out', 'out.zip']) rmSync(`${folder}/${name}`, { recursive: true, force: true });
    const timed = `start=$EPOCHREALTIME; /usr/bin/time -o memory -f %M ${script} >log 2>&1; echo $start $EPOCHREALTIME`;
    const [start, end] = (await run(bash(timed), { cwd: folder })).split(' ').map(Number);
    seconds.push(end - start);
  }
  const median = seconds.sort((a, b) => a - b)[Math.floor(runs / 2)];
  return {
    seconds: median,
    text: `${median.toFixed(3)} s, ${Math.round(Number(readFileSync(`${folder}/memory`, 'utf8')) / 1024)} MB`,
  };
}

const KUBEADM_CONFIG = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 172.16.0.1}
nodeRegistration: {name: n0, criSocket: "unix:///none.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
encryptionAlgorithm: ECDSA-P256
`;

test('render three nodes with all keys, beside kubeadm', async ({ bundle: { folder } }) => {
  mkdirSync(`${folder}/root`, { recursive: true });
  writeFileSync(`${folder}/three.yaml`, sized(3));
  writeFileSync(`${folder}/root/kubeadm.yaml`, KUBEADM_CONFIG);
  const phases = ['certs all', 'kubeconfig all', 'control-plane all', 'etcd local'];
  const kubeadm = phases.map(
    (phase) =>
      `${kubernetesProgram('kubeadm', '1.34.3')} --rootfs $PWD/root init phase ${phase} --config /kubeadm.yaml`,
  );
  writeFileSync(`${folder}/kubeadm.sh`, ['set -e', 'rm -rf root/etc', 'ip link set lo up', ...kubeadm].join('\n'));
  // In namespaces of its own, kubeadm can change its root, and can reach nothing.
  const baseline = await measure(folder, 'unshare -Urn sh kubeadm.sh', 11);
  for (const output of ['out', 'out.zip']) {
    const ours = await measure(folder, `${KUBELOOM} render three.yaml -o ${output}`, 11);
    console.log(
      `3 nodes to ${output}: ${ours.text}; kubeadm ${baseline.text}; ${(baseline.seconds / ours.seconds).toFixed(1)} times faster`,
    );
  }
});

test('render 5,000 nodes, beside zip and beside 500 nodes', async ({ bundle: { folder } }) => {
  mkdirSync(folder);
  const render = (nodes: number, options: string, flags: string) => {
    writeFileSync(`${folder}/cluster.yaml`, sized(nodes, options));
    return measure(folder, `${KUBELOOM} render cluster.yaml -o out.zip ${flags}`, 3);
  };
  const ours = await render(5000, '', '--no-secrets');
  await run(['unzip', '-q', 'out.zip'], { cwd: folder });
  const baseline = await measure(folder, 'zip -qr out.zip demo', 1);
  console.log(
    `5,000 nodes without keys: ${ours.text}; zip -qr ${baseline.text}; ${(baseline.seconds / ours.seconds).toFixed(1)} times faster`,
  );
  for (const options of ['podNetwork: flannel', 'podNetwork: routes']) {
    const [small, large] = [await render(500, options, ''), await render(5000, options, '')];
    console.log(
      `with keys, ${options}: 500 nodes ${small.text}; 5,000 nodes ${large.text}; ${(large.seconds / small.seconds).toFixed(1)} times as long`,
    );
  }
});
