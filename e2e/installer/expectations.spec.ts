/** What a description asks of a host that the host does not have. Nothing is installed here. */
import type { Options } from '../support/bundle';
import { expect, test } from '../support/lab';
import { quote } from '../support/process';
import { answerTo, expectDone, expectRefused } from './observe';

const kubelet = (extraConfig: Options, more: Options = {}) => ({ kubelet: { extraConfig, ...more } });
const runtimes = (containerd: Options) => ({
  containerd: { extraConfig: { plugins: { 'io.containerd.cri.v1.runtime': { containerd } } } },
});
const write = (path: string, text: string) => `install -D <(printf '%s\\n' ${quote(text)}) ${path}`;
const cover = (...folders: string[]) => folders.map((folder) => `mount -m -t tmpfs tmpfs ${folder}`).join('; ');
/** A kernel whose modules are listed, and are not loaded. */
const without = (module: string) =>
  `${cover('/sys/module', '/lib/modules/$(uname -r)', '/usr/local/sbin')}
  ${write('/usr/local/sbin/modprobe', `#!/bin/bash\n[[ $* != *${module} ]]`)}`;
const STATIC_CPUS = { cpuManagerPolicy: 'static', kubeReserved: { cpu: '100m' } };

/** The options, what makes the host unfit for them, and what the installer must say. */
const CASES: [Options, string, RegExp][] = [
  [
    {},
    `${cover('/sys/fs/cgroup', '/boot')}; ${write('/boot/firmware/cmdline.txt', '')}
    ${write('/sys/fs/cgroup/cgroup.controllers', 'cpuset cpu io pids')}`,
    /memory cgroup, which is off.*\n.*cgroup_enable=memory to the one line of \/boot\/firmware\/cmdline\.txt/,
  ],
  [{ podNetwork: 'external' }, without('br_netfilter'), /pod network needs the kernel module br_netfilter/],
  [{}, without('xt_conntrack'), /kube-proxy needs the kernel module xt_conntrack.*\n.*kernel-modules-extra-/],
  [
    { podNetwork: 'flannel', flannel: { backend: 'wireguard' } },
    without('wireguard'),
    /flannel\.backend needs .* wireguard/,
  ],
  [{ proxy: { mode: 'ipvs', extraConfig: { ipvs: { scheduler: 'sh' } } } }, without('ip_vs_sh'), /module ip_vs_sh/],
  [{ podNetwork: 'flannel', flannel: { iface: 'bond0' } }, '', /interface bond0.*\n.*eth0/],
  [
    { proxy: { mode: 'nftables' } },
    `${cover('/usr/local/sbin')}; ${write('/usr/local/sbin/nft', '#!/bin/sh\n[ "$1" != --version ] || echo nftables v0.9.8')}`,
    /needs nft 1\.0\.1, and this host has 0\.9\.8/,
  ],
  [
    kubelet({ protectKernelDefaults: true }),
    `${cover('/etc/sysctl.d')}; ${write('/etc/sysctl.d/99-site.conf', 'kernel.panic = 60')}`,
    /protectKernelDefaults needs kernel\.panic=10, and \/etc\/sysctl\.d\/99-site\.conf sets it to 60/,
  ],
  [{}, 'mount --bind -o ro /proc/sys/kernel/panic{,}', /kubelet needs kernel\.panic=10, and this host may not set it/],
  [
    kubelet({ memorySwap: { swapBehavior: 'LimitedSwap' } }),
    cover('/sys/fs/cgroup'),
    /memorySwap\.swapBehavior needs cgroup v2/,
  ],
  [kubelet({ reservedSystemCPUs: '0,4000-4001' }), '', /needs the CPUs 0,4000-4001, and this host has 0/],
  [kubelet({ kubeReserved: { cpu: 3000 } }), '', /set aside 3000000 thousandths of a CPU/],
  [kubelet({}, { extraOpts: '--system-reserved=memory=100Ti' }), '', /set aside 109951162777600 bytes of memory/],
  [kubelet({ systemReserved: { 'ephemeral-storage': '1P' } }), '', /bytes of the disk of \/var\/lib\/kubelet/],
  [
    kubelet({ ...STATIC_CPUS, topologyManagerPolicy: 'restricted' }),
    `${cover('/sys/devices/system/node')}; ${write('/sys/devices/system/node/online', '0-11')}`,
    /at most 8 NUMA nodes/,
  ],
  [
    kubelet({
      memoryManagerPolicy: 'Static',
      kubeReserved: { memory: '100Mi' },
      reservedMemory: [{ numaNode: 63, limits: { memory: '200Mi' } }],
    }),
    '',
    /reservedMemory needs the NUMA node 63/,
  ],
  [
    kubelet(STATIC_CPUS),
    `${cover('/var/lib/kubelet')}; ${write('/var/lib/kubelet/cpu_manager_state', '{"policyName":"none"}')}`,
    /cpuManagerPolicy is static.*cpu_manager_state says none/,
  ],
  [
    {},
    `${cover('/usr/local/sbin')}; ${write('/usr/local/sbin/getsubids', '#!/bin/sh\necho 0: kubelet 100000 65536')}
    cp /etc/passwd /tmp/passwd; echo kubelet:x:999:999::/:/bin/false >>/tmp/passwd; mount --bind /tmp/passwd /etc/passwd`,
    /range of ids for the user kubelet.*\n.*kubelet:16777216:7208960/,
  ],
  [{ kubelet: { resolvConf: '/etc/pods.conf' } }, '', /resolvConf needs \/etc\/pods\.conf/],
  [{ kubelet: { nodeIp: '10.77.0.200' } }, '', /kubelet\.nodeIp needs the address 10\.77\.0\.200/],
  [kubelet({ shutdownGracePeriod: '1m' }), cover('/run/dbus'), /shutdownGracePeriod needs \/run\/dbus/],
  [
    { containerd: { root: '/srv/containerd' } },
    '',
    /snapshotter, overlayfs, cannot work on overlayfs, where \/srv\/ is/,
  ],
  [
    runtimes({ default_runtime_name: 'kata', runtimes: { kata: { runtime_type: 'io.containerd.kata.v2' } } }),
    '',
    /error: a runtime .* needs the program containerd-shim-kata-v2/,
  ],
  [
    runtimes({ runtimes: { runc: { base_runtime_spec: '/etc/base.json' } } }),
    '',
    /base_runtime_spec needs \/etc\/base/,
  ],
];

test('each thing that a setting expects of the host is checked, with its remedy', async ({ lab }) => {
  const [host] = await lab.boot(['solo']);
  const check = async (options: Options, change: string) => {
    await host.ship(await lab.render({ ...options, nodes: [host.node(['control-plane', 'worker'])] }, '--force'));
    // The change is undone with its mount namespace.
    return answerTo(host, `unshare --mount bash -ec ${quote(`${change}\n${host.installScript('--check')}`)}`);
  };
  const fit = await check(kubelet({ ...STATIC_CPUS, reservedSystemCPUs: '0', protectKernelDefaults: true }), '');
  expectDone(fit, 'fit to be solo');
  expect(fit.said).not.toContain('warning');

  for (const [options, change, words] of CASES) {
    await test.step(words.source, async () => expectRefused(await check(options, change), words));
  }

  const bundled = { runc: { options: { BinaryName: '/usr/local/bin/runc' } } };
  expectDone(await check(runtimes({ runtimes: bundled }), ''));
  const unprivileged = 'mount --bind -o ro /proc/sys/kernel/panic{,}; bash() { unshare --map-root-user bash "$@"; }';
  expectDone(await check({}, unprivileged));
  expectRefused(await check({ kubernetesVersion: '1.36' }, unprivileged), 'kubelet needs kernel.panic=10');

  const nvidia = {
    runtime_type: 'io.containerd.runc.v2',
    options: { BinaryName: '/usr/bin/nvidia-container-runtime' },
  };
  expectDone(await check(runtimes({ runtimes: { nvidia } }), ''), /warning: .*nvidia-container-runtime/);
});
