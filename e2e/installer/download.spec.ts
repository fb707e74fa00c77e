import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Options } from '../support/bundle';
import { BUNDLE } from '../support/host';
import { mirrorPath, publishFlannel } from '../support/internet';
import { expect, test } from '../support/lab';
import { eventually } from '../support/process';
import { defaultVersion, NEWEST } from '../support/tools';
import { answerTo, diskState, expectDone, expectRefused, installer, restartsDuring } from './observe';

const CONTAINERD = `github.com/containerd/containerd/releases/download/v${defaultVersion('containerd')}`;

test('every download is verified, and a bad one changes nothing', async ({ lab }) => {
  const [w1] = await lab.boot(['w1']);
  await w1.addPackages('iptables');
  const ship = async (checksums: Options = {}) => {
    const nodes = [{ name: 'cp', address: '10.77.0.99', roles: 'control-plane' }, w1.node('worker')];
    await w1.ship(await lab.render({ podNetwork: 'flannel', downloads: { checksums }, nodes }));
  };
  await ship();
  await publishFlannel(lab, lab.bundle, '#!/bin/sh\n');
  const before = await diskState(w1);
  /** The mirror's files are links into the cache, so one is moved aside and never written to. */
  const withFile = async (path: string, contents: string | undefined, words: RegExp) => {
    const file = mirrorPath(lab, path);
    await lab.run(`mv ${file} ~/aside; ${contents === undefined ? '' : `cat >${file}`}`, { input: contents });
    expectRefused(await installer(w1), words);
    await lab.run(`mv -f ~/aside ${file}`);
    expect(await diskState(w1)).toBe(before);
  };

  await test.step('a corrupt file, and a missing checksum', async () => {
    const kubelet = `dl.k8s.io/release/v${NEWEST}/bin/linux/amd64/kubelet`;
    await withFile(kubelet, 'corrupt', /kubelet does not match its checksum[^]*Nothing was changed/);
    await withFile(`${kubelet}.sha256`, undefined, /cannot download \S*kubelet\.sha256[^]*Nothing was changed/);
  });

  await test.step("flanneld is held to GitHub's record of its release, and never runs without one", async () => {
    const version = lab.bundle.rows('w1', 'binary').find(([path]) => path.endsWith('flanneld'))![1];
    const record = `api.github.com/repos/flannel-io/flannel/releases/tags/v${version}`;
    const asset = `github.com/flannel-io/flannel/releases/download/v${version}/flanneld-amd64`;
    const withoutDigest = JSON.parse(readFileSync(mirrorPath(lab, record), 'utf8')) as { assets: Options[] };
    withoutDigest.assets[1].digest = null;
    await withFile(asset, 'corrupt', /flanneld-amd64 does not match its checksum/);
    await withFile(record, JSON.stringify(withoutDigest), /holds no SHA-256 for flanneld-amd64.*downloads\.checksums/);
    await withFile(record, undefined, /flanneld-amd64 cannot be verified/);
  });

  await test.step('a given checksum counts under the name of any program of its archive', async () => {
    await ship({ 'ctr-amd64': '0'.repeat(64) });
    expectRefused(await installer(w1), /containerd-static.* does not match its checksum: expected 0{64}/);
  });

  await test.step("one for another architecture leaves this one's in force", async () => {
    await ship({ 'runc-arm64': '0'.repeat(64) });
    const runc = `github.com/opencontainers/runc/releases/download/v${defaultVersion('runc')}/runc.amd64`;
    await withFile(runc, 'corrupt', /runc\.amd64 does not match its checksum/);
  });

  await test.step('a mirror may lack crictl, and a checksum that the description gives', async () => {
    const archive = mirrorPath(lab, CONTAINERD, `containerd-static-${defaultVersion('containerd')}-linux-amd64.tar.gz`);
    await ship({ 'ctr-amd64': createHash('sha256').update(readFileSync(archive)).digest('hex') });
    await lab.run(`rm ${archive}.sha256sum; mv ${mirrorPath(lab, 'github.com/kubernetes-sigs')} ~/aside`);
    expectDone(await installer(w1), 'warning: there is no crictl');
    await lab.run(`mv ~/aside ${mirrorPath(lab, 'github.com/kubernetes-sigs')}`);
    expect((await installer(w1)).said.match(/downloading.*/g)).toEqual([expect.stringContaining('crictl')]);
    expect((await installer(w1)).said).not.toContain('downloading');
  });
});

test('a host is installed from a folder, with no mirror and no registry', async ({ lab }) => {
  const [host] = await lab.boot(['solo']);
  const nodes = [host.node(['control-plane', 'worker'])];
  const bundle = await lab.render({ containerd: { registryMirrors: {} }, nodes });
  await host.ship(bundle);
  await host.addPackages('iptables', 'nftables');

  await test.step('an ordinary user fills it', async () => {
    await host.run(`cp -r ${BUNDLE} /tmp/bundle; chown -R nobody /tmp/bundle; install -d -o nobody /srv/offline`);
    const asUser = 'cd /tmp; setpriv --reuid nobody --regid nogroup --clear-groups bash bundle/install.sh';
    expect(await answerTo(host, `${asUser} solo`)).toEqual({ status: 2, said: expect.stringContaining('as root') });
    expectDone(await answerTo(host, `${asUser} --download /srv/offline`), '/srv/offline/amd64 holds');
    expectRefused(await answerTo(host, `${asUser} --download /srv/offline --arch arm64`), 'linux/arm64/kubelet');
    expect(await host.run('ls -A /srv/offline')).toBe('amd64');
  });

  await test.step('programs of another release, or missing ones, are refused', async () => {
    const before = await diskState(host);
    await host.write('/root/other/kubelet', '#!/bin/sh\necho Kubernetes v1.33.4\n', '755');
    const answer = await installer(host, '--check', '--binaries', '/root/other');
    expectRefused(answer, /kubelet is version 1\.33\.4/);
    expectRefused(answer, /error: there is no kube-apiserver/);
    expectRefused(answer, /warning: there is no crictl/);
    expect(await diskState(host)).toBe(before);
  });

  expect(await host.install(bundle, '--init', '--binaries', '/srv/offline')).not.toContain('downloading');
  await lab.kubectl.nodesReady('solo');

  await test.step('the same programs from another source restart nothing, and images reach a running node', async () => {
    expectDone(await installer(host, '--wait', '--binaries', '/srv/offline'));
    expectRefused(await installer(host, '--status'), "No server of the cluster's DNS is ready");
    await host.run(
      'mv /srv/offline/amd64 /srv/moved; mkdir /srv/moved/images; cp /opt/lab/images/*.tar /srv/moved/images',
    );
    expect(await restartsDuring([host], () => host.install(bundle, '--binaries', '/srv/moved'))).toEqual({});
    expect(await host.run('ctr -n k8s.io images list')).toMatch(
      /registry.k8s.io\/pause:.*io.cri-containerd.pinned=pinned/,
    );
    await eventually(() =>
      lab.kubectl.run('rollout', 'status', '-n', 'kube-system', 'deployment/coredns', '--timeout=20s'),
    );
  });
});
