/** One cluster in which little is at its default, beside a host that plays the rest of a company's network. */
import { generateKeyPairSync, sign } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { Host } from '../support/host';
import { REGISTRY as OPEN_REGISTRY, registryConfig } from '../support/internet';
import { expect, test, type Lab } from '../support/lab';
import { eventually } from '../support/process';
import { webPod } from '../support/workloads';
import { checkDns, checkTraffic, checkUnits, startWorkloads } from './checks';

const REGISTRY = 'registry.lab:5000';
const LOGIN = 'puller:secret';
const TOKEN = 'a-static-token';
const OWN_NETWORK = { cniVersion: '1.0.0', name: 'own', type: 'bridge', isDefaultGateway: true, hairpinMode: true };

test('a cluster with its own folders, ports, balancer, network, registry and logins', async ({ lab }) => {
  const [host, company] = await lab.boot(['solo', 'company']);
  await startBalancer(company, `${host.address}:443`);
  await company.run(`perl -e 'print "puller:", crypt("secret", q($2b$04$) . "." x 22)' >htpasswd`);
  const auth = { htpasswd: { realm: 'lab', path: '/root/htpasswd' } };
  await company.write('/root/registry.yaml', registryConfig('/opt/lab/images/registry', { addr: ':80' }, { auth }));
  await company.run('systemd-run /opt/lab/registry/bin/docker-registry serve /root/registry.yaml');
  const issuer = await startIssuer(company);

  // What an external network plugin would have put there.
  const ipam = { type: 'host-local', subnet: '172.20.0.0/25' };
  await host.write('/etc/cni/net.d/05-own.conf', JSON.stringify({ ...OWN_NETWORK, ipam }));
  await host.write('/opt/cni/bin/tuning', 'its own', '755');
  await host.write('/etc/company/issuer.crt', issuer.certificate);

  mkdirSync(lab.bundle.path('secrets/user'), { recursive: true });
  writeFileSync(lab.bundle.path('secrets/user/tokens.csv'), `${TOKEN},alice,1\n`);
  writeFileSync(
    lab.bundle.path('secrets/user/registry.json'),
    JSON.stringify({ auths: { [REGISTRY]: { auth: btoa(LOGIN) } } }),
  );

  await lab.createCluster({
    binDir: '/opt/kubernetes/bin',
    dataDir: '/srv/kubernetes',
    secretsPath: '/etc/cluster-keys',
    clusterCidr: '172.20.0.0/20',
    serviceCidr: '172.21.0.128/25',
    nodeCidrMaskSize: 25,
    podNetwork: 'external',
    apiserverAddress: `https://${company.address}:8443`,
    etcd: { dataDir: '/srv/etcd', clientPort: 12379, peerPort: 12380 },
    apiserver: {
      securePort: 443,
      nodePorts: { first: 20000, last: 20100 },
      authorizationMode: ['Node', 'RBAC', 'ABAC'],
      authorizationPolicy: [{ user: 'alice', namespace: '*', resource: 'pods', readonly: true }],
      tokenAuthFile: 'secrets/user/tokens.csv',
      oidc: { issuerUrl: issuer.url, clientId: 'lab', usernamePrefix: 'company:', caFile: '/etc/company/issuer.crt' },
    },
    containerd: {
      registryMirrors: { _default: [OPEN_REGISTRY], [REGISTRY]: [`http://${company.address}`] },
      // With this binDir, containerd passes over the lab host's wrapper around runc.
      extraConfig: { plugins: { 'io.containerd.cri.v1.runtime': { restrict_oom_score_adj: true } } },
    },
    kubelet: { port: 11250, cgroupDriver: 'cgroupfs', registryCredentials: 'secrets/user/registry.json' },
    dns: { domain: 'company.internal', port: 53, replicas: 1 },
    nodes: [host.node(['control-plane', 'worker'])],
  });

  await startWorkloads(lab, host, host);
  await checkTraffic(lab, [host]);
  await checkDns(lab, [host], { domain: 'company.internal', server: '172.21.0.138' });
  expect(await lab.kubectl.field('node/solo', '.spec.podCIDR')).toBe(ipam.subnet);
  expect(await host.run('ls /etc/cni/net.d')).toBe('05-own.conf');
  expect(await host.run('ls /opt/cni/bin')).toMatch(/bandwidth[^]*macvlan[^]*portmap/);
  expect(await host.run('cat /opt/cni/bin/tuning')).toBe('its own');
  await host.run('kubectl get nodes; etcdctl endpoint health; crictl ps');

  await test.step("an image comes from the mirror, with the kubelet's login", async () => {
    const pod = webPod('pulled');
    Object.assign(pod.spec.containers[0], { image: `${REGISTRY}/library/busybox:lab`, imagePullPolicy: 'Always' });
    await lab.kubectl.apply(pod);
    await lab.kubectl.podsReady('pulled');
  });
  await test.step('a static token gets what the ABAC policy grants', async () => {
    expect(await withToken(lab, TOKEN).run('get', '--raw', '/api/v1/pods')).toContain('PodList');
    expect((await withToken(lab, TOKEN).attempt('get', '--raw', '/api/v1/secrets')).stderr).toContain('Forbidden');
  });
  await test.step("the OIDC issuer's token is a login", async () => {
    const whoami = () => withToken(lab, issuer.token('bob')).run('auth', 'whoami');
    await eventually(async () => expect(await whoami()).toContain('company:bob'));
  });
  await checkUnits(lab, [host]);
});

function withToken(lab: Lab, token: string) {
  const server = `--server=${lab.bundle.fact('solo', 'apiEndpoint')}`;
  const authority = `--certificate-authority=${lab.bundle.path('secrets/ca/ca.crt')}`;
  return lab.kubectlWith('/dev/null', server, authority, `--token=${token}`);
}

async function startBalancer(host: Host, server: string) {
  await host.addPackages('haproxy');
  await host.write('/root/haproxy.cfg', `listen api\n  mode tcp\n  bind :8443\n  server only ${server}\n`);
  await host.run('systemd-run haproxy -db -f /root/haproxy.cfg');
}

/** An OIDC issuer is two documents behind TLS, and a key that signs tokens. */
async function startIssuer(host: Host) {
  const url = `https://${host.address}:9443`;
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  await host.write('/root/issuer/keys', JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] }));
  await host.write(
    '/root/issuer/.well-known/openid-configuration',
    JSON.stringify({ issuer: url, jwks_uri: `${url}/keys` }),
  );
  await host.run(`
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=issuer \\
      -addext subjectAltName=IP:${host.address} -keyout issuer.key -out issuer.crt
    systemd-run --working-directory=/root/issuer openssl s_server -WWW -port 9443 -key /root/issuer.key -cert /root/issuer.crt`);

  const token = (sub: string) => {
    const claims = { iss: url, aud: 'lab', sub, exp: Math.floor(Date.now() / 1000) + 3600 };
    const text = [{ alg: 'RS256' }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    return `${text}.${sign('sha256', Buffer.from(text), privateKey).toString('base64url')}`;
  };
  return { url, token, certificate: await host.run('cat issuer.crt') };
}
