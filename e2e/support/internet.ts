/** What stands in for the internet, on the lab's own switch: a download mirror, a package archive and a registry. */
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bundle } from './bundle';
import type { Lab } from './lab';
import { eventually, quote } from './process';
import { CACHE, cached } from './tools';

/** The switch's own address: the hosts' dead-end gateway, and where `lab.run` runs. */
export const SWITCH = '10.77.0.1';
export const MIRROR = `http://${SWITCH}/downloads`;
export const REGISTRY = `http://${SWITCH}:5000`;

/** Where the mirror's files are. Each is a link into the cache, which a test may replace. */
export const mirrorPath = (lab: Lab, ...parts: string[]) => join(lab.folder, 'www/downloads', ...parts);

/** A second registry, for `containerd.registryMirrors`. With --full it has the add-ons' programs. */
export async function startAddonRegistry(lab: Lab): Promise<string> {
  const [config, url] = [join(lab.folder, 'addon-registry.yaml'), `http://${SWITCH}:5002`];
  writeFileSync(config, registryConfig(cached('addon-images/registry'), { addr: `${SWITCH}:5002` }));
  lab.serve(cached('registry/bin/docker-registry'), 'serve', config);
  await eventually(() => lab.run(`curl -fsSI ${url}/v2/`), { pause: 100 });
  return url;
}

export async function startInternet(lab: Lab): Promise<void> {
  await lab.run(`mkdir -p ~/www/downloads
    for project in ${quote(CACHE)}/mirror-*/; do cp -rs "$project"* ~/www/downloads; done
    ln -s ${quote(CACHE)}/debian-13/archive ~/www/trixie
    ln -s ${quote(CACHE)}/debian-12/archive ~/www/bookworm`);
  const registry = join(lab.folder, 'registry.yaml');
  writeFileSync(registry, registryConfig(cached('images/registry'), { addr: `${SWITCH}:5000` }));
  lab.serve(cached('debian-13/root/usr/bin/busybox'), 'httpd', '-f', '-p', `${SWITCH}:80`, '-h', `${lab.folder}/www`);
  lab.serve(cached('registry/bin/docker-registry'), 'serve', registry);
  await eventually(() => lab.run(`curl -fsSI http://${SWITCH}/trixie/Packages ${REGISTRY}/v2/`), { pause: 100 });
}

/** A name server that knows no name, and says so. */
export function startNameServer(lab: Lab): void {
  const script = `const socket = require('dgram').createSocket('udp4');
    socket.on('message', (query, from) => socket.send(query.fill(0x81, 2, 3).fill(0x83, 3, 4), from.port, from.address));
    socket.bind(53, '${SWITCH}')`;
  lab.serve(process.execPath, '-e', script);
}

export function registryConfig(rootdirectory: string, http: object, more: object = {}): string {
  const maintenance = { readonly: { enabled: true }, uploadpurging: { enabled: false } };
  return JSON.stringify({ version: 0.1, storage: { filesystem: { rootdirectory }, maintenance }, http, ...more });
}

export function publish(lab: Lab, path: string, contents: string | Buffer): void {
  mkdirSync(mirrorPath(lab, path, '..'), { recursive: true });
  writeFileSync(mirrorPath(lab, path), contents);
}

/** Files of a release on GitHub, with its record of their digests. */
export function publishRelease(lab: Lab, project: string, version: string, files: Record<string, string | Buffer>) {
  const folder = `github.com/${project}/releases/download/v${version}`;
  const assets = Object.entries(files).map(([name, contents]) => {
    publish(lab, `${folder}/${name}`, contents);
    const digest = `sha256:${createHash('sha256').update(contents).digest('hex')}`;
    return { name, uploader: { login: 'a' }, digest, browser_download_url: `https://${folder}/${name}` };
  });
  publish(lab, `api.github.com/repos/${project}/releases/tags/v${version}`, JSON.stringify({ assets }, null, 2));
}

/** No package registry has flanneld, so the tests that need the real one run only when this names it. */
export const FLANNELD = process.env.FLANNELD;
/** For a test of pods' traffic, which the stand-in cannot carry. */
export const POD_NETWORK = FLANNELD ? 'flannel' : 'routes';

/** Does what flanneld does towards its unit and the files in /run/flannel, but carries no traffic. */
const STAND_IN = `#!/bin/bash
set -eu
for argument; do [[ $argument != --kubeconfig-file=* ]] || export KUBECONFIG=\${argument#*=}; done
subnet=$(kubectl get node "$NODE_NAME" --output='jsonpath={.spec.podCIDR}')
mkdir -p /run/flannel
printf '%s\\n' FLANNEL_NETWORK=10.244.0.0/16 "FLANNEL_SUBNET=\${subnet%.0/24}.1/24" FLANNEL_MTU=1450 FLANNEL_IPMASQ=true \\
  >/run/flannel/subnet.env
exec python3 -c 'import os, signal, socket
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
signal.pause()'
`;

/** Publishes that flanneld or else the stand-in, and the lab's CNI plugin, as the versions that a bundle wants, if any. */
export async function publishFlannel(
  lab: Lab,
  bundle: Bundle,
  flanneld: string | Buffer = FLANNELD ? readFileSync(FLANNELD) : STAND_IN,
) {
  const binaries = bundle.nodes().flatMap((node) => bundle.rows(node, 'binary'));
  const [version, plugin] = ['flanneld', 'flannel'].map((name) => binaries.find(([path]) => path.endsWith(name))?.[1]);
  if (!version || !plugin) return;
  publishRelease(lab, 'flannel-io/flannel', version, {
    'flanneld-amd64.docker': 'an image',
    'flanneld-amd64': flanneld,
    'flanneld-arm64': '',
  });

  const archive = `cni-plugin-flannel-linux-amd64-v${plugin.split('-')[0]}.tgz`;
  await lab.run(`mkdir -p ${mirrorPath(lab, `github.com/flannel-io/cni-plugin/releases/download/v${plugin}`)}; cd "$_"
    tar -czf ${archive} -C ${quote(cached('flannel-plugin/usr/lib/cni'))} --transform 's,$,-amd64,' flannel
    sha256sum ${archive} >${archive}.sha256`);
}
