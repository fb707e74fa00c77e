/** A node that reaches nothing but a proxy with a login, and behind it a registry that asks for all it can. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { expectRefused, installer } from '../installer/observe';
import type { Host } from '../support/host';
import { registryConfig, SWITCH } from '../support/internet';
import { expect, test } from '../support/lab';
import { eventually, quote } from '../support/process';
import { defaultVersion } from '../support/tools';
import { webPod } from '../support/workloads';

const REGISTRY = 'registry.lab:5000';
const PASSWORD = `p@ss: "w$rd" \\é%41`;
const PROXY_PASSWORD = 'through-the.proxy';

for (const [version, tag] of Object.entries({ [defaultVersion('containerd')]: [], '1.7.24': ['@full'] })) {
  test(`containerd ${version} pulls every image with a CA, a certificate and two logins`, { tag }, async ({ lab }) => {
    const [host, company] = await lab.boot(['solo', 'company']);
    await startCompany(company);
    await host.run(`sed -i s/${SWITCH}/files.lab/ /etc/apt/sources.list`);
    const own = {
      'ca.crt': await company.run('cat ca.crt'),
      'client.crt': await company.run('cat client.crt'),
      'client.key': await company.run('cat client.key'),
      // As Notepad saves it.
      'registry-login': `\uFEFFpuller:${PASSWORD}\r\n`,
      'proxy-login': 'no colon',
    };
    const save = (files: Record<string, string>) =>
      Object.entries(files).forEach(([name, text]) => writeFileSync(lab.bundle.path('secrets/user', name), text));
    mkdirSync(lab.bundle.path('secrets/user'), { recursive: true });
    save(own);
    const description = {
      downloads: { mirror: 'http://files.lab/downloads' },
      httpProxy: { http: `http://${company.address}:3128`, loginFile: 'secrets/user/proxy-login' },
      containerd: {
        version,
        pauseImage: `${REGISTRY}/pause:3.10`,
        registryMirrors: { 'docker.io': [`https://${REGISTRY}`] },
        registries: {
          [REGISTRY]: {
            caFile: 'secrets/user/ca.crt',
            certFile: 'secrets/user/client.crt',
            keyFile: 'secrets/user/client.key',
            loginFile: 'secrets/user/registry-login',
          },
        },
      },
      nodes: [host.node(['control-plane', 'worker'])],
    };

    await host.ship(await lab.render(description));
    expectRefused(await installer(host, '--init'), /needs a login in secrets\/.*proxy-login.*\n.*USER:PASSWORD/);
    save({ 'proxy-login': `walker:${PROXY_PASSWORD}` });
    await lab.createCluster(description);

    await test.step('images come from the registry by its name, and as the mirror of another', async () => {
      const named = webPod('named');
      named.spec.containers[0].image = `${REGISTRY}/library/busybox:lab`;
      await lab.kubectl.apply(named, webPod('mirrored'));
      await lab.kubectl.podsReady('named', 'mirrored');
    });

    await test.step('no login is in a log, in a unit, or in a file that others can read', async () => {
      const encoded = Buffer.from(PROXY_PASSWORD).toString('hex').replace(/../g, '%$&');
      const basic = Buffer.from(`puller:${PASSWORD}`).toString('base64');
      const input = [PASSWORD, PROXY_PASSWORD, encoded, basic].join('\n');
      await host.run('journalctl --all >/tmp/journal; systemctl show containerd >/tmp/unit');
      const search = (as: string) =>
        host.attempt(`${as} grep -rlF -D skip -f - /etc /run/kubeloom /tmp /var/lib/kubeloom /var/log`, { input });
      expect((await search('')).stdout).toContain('/run/kubeloom/containerd.toml');
      expect((await search('setpriv --reuid nobody --regid nogroup --clear-groups')).stdout).toBe('');
    });

    await test.step('a changed login takes effect', async () => {
      const pull = () => host.attempt(`crictl pull ${REGISTRY}/pause:3.10.2`);
      expect((await pull()).status).toBe(0);
      save({ 'registry-login': 'puller:wrong' });
      await host.install(await lab.render(description), '--wait');
      expect((await pull()).stderr).toMatch(/401|unauthorized/i);
    });

    await test.step('so does another proxy', async () => {
      const httpProxy = { ...description.httpProxy, http: `http://${company.address}:3129` };
      await host.install(await lab.render({ ...description, httpProxy }), '--wait');
      expect((await host.attempt(`crictl pull ${REGISTRY}/pause:3.10.2`)).stderr).toMatch(/proxyconnect.*:3129/);
    });
  });
}

/** Only this host knows the names `registry.lab` and `files.lab`, so whoever uses them has gone through its proxy. */
async function startCompany(host: Host) {
  const tls = { certificate: '/root/server.crt', key: '/root/server.key', clientcas: ['/root/ca.crt'] };
  const auth = { htpasswd: { realm: 'lab', path: '/root/htpasswd' } };
  await host.write('/root/registry.yaml', registryConfig('/opt/lab/images/registry', { addr: ':5000', tls }, { auth }));
  await host.write('/root/proxy.conf', `Port 3128\nTimeout 60\nBasicAuth walker ${PROXY_PASSWORD}\n`);
  await host.addPackages('tinyproxy');
  await host.run(`printf '127.0.0.1 registry.lab\\n${SWITCH} files.lab\\n' >>/etc/hosts
    new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc'
    $new -subj /CN=company -keyout ca.key -out ca.crt
    for name in server client; do
      $new -subj /CN=$name -keyout $name.key -out $name.crt -CA ca.crt -CAkey ca.key \\
        -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:registry.lab
    done
    perl -e 'print "puller:", crypt($ARGV[0], q($2b$04$) . "." x 22)' ${quote(PASSWORD)} >htpasswd
    systemd-run /opt/lab/registry/bin/docker-registry serve /root/registry.yaml
    systemd-run tinyproxy -d -c /root/proxy.conf`);
  await eventually(async () => expect(await host.run('ss -Hltn')).toMatch(/(?=[^]*:5000)(?=[^]*:3128)/));
}
