import { expect } from '@playwright/test';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { test as base } from '../support/bundle';
import { bash, run } from '../support/process';
import { Server, sized } from '../support/server';

const test = base.extend<{ server: Server }>({
  server: async ({}, use) => {
    const server = await Server.start();
    await use(server);
    server.process.kill('SIGKILL');
  },
});

/** Sends the start of a request, and no more. */
async function stall(server: Server, start: string): Promise<Socket> {
  const socket = connect(Number(new URL(server.url).port), '127.0.0.1');
  await once(socket, 'connect');
  socket.on('error', () => undefined).write(start);
  return socket;
}

const LARGE_UPLOAD = 'POST /render HTTP/1.1\r\nHost: a\r\nContent-Length: 1000000\r\n\r\nname';

test('curl gets the bundle that the CLI writes, without keys', async ({ server, bundle }) => {
  await bundle.render(sized(3), '--no-secrets');
  const script = `curl -fsSOJ --data-binary @bundle.yaml ${server.url}/render && unzip -q demo.zip && diff -r demo bundle && test -x demo/install.sh && ls demo`;
  expect(await run(bash(script), { cwd: bundle.path('..') })).not.toMatch(/secrets|cluster\.lock/);
});

test('keys are made only on request, never logged, and not at all if the operator says so', async ({
  server,
  bundle,
}) => {
  const script = `curl -fsSOJ --data-binary @- '${server.url}/render?secrets=new' && unzip -q demo.zip && cd demo/secrets &&
    openssl verify -CAfile ca/ca.crt nodes/n1/kubelet.crt && stat -c %a . ca/ca.key`;
  const printed = await run(bash(script), { cwd: bundle.folder.replace(/bundle$/, ''), input: sized(2) });
  expect(printed).toBe('nodes/n1/kubelet.crt: OK\n700\n600');
  await expect.poll(() => server.log).toContain('path="/render" status=200');
  expect(server.log).not.toMatch(/KEY|172\.16/);

  const strict = await Server.start(['--no-secrets']);
  expect((await strict.post('/render?secrets=new', sized(2))).status).toBe(403);
  await strict.stop();
});

test('every error is a problem document', async ({ server }) => {
  const cases: [Promise<Response>, number][] = [
    [server.post('/render', 'nodes: ['), 422],
    [server.post('/render?secrets=maybe', sized(1)), 400],
    [fetch(`${server.url}/render`), 405],
    [fetch(`${server.url}/..%2fCargo.toml`), 404],
  ];
  for (const [request, status] of cases) {
    const response = await request;
    expect([response.status, response.headers.get('content-type')]).toEqual([status, 'application/problem+json']);
    expect(await response.json()).toMatchObject({ status });
  }
  for (const framing of ['', "-H 'Transfer-Encoding: chunked'"]) {
    const upload = `head -c 9000000 /dev/zero | curl -s ${framing} --data-binary @- ${server.url}/render || true`;
    expect(JSON.parse(await run(bash(upload)))).toMatchObject({ status: 413, diagnostics: [{ code: 'too-large' }] });
  }
});

test('/check and a refused /render give the same diagnostics', async ({ server }) => {
  const description = sized(2, 'serviceCidr: 10.128.0.0/16');
  const expected = { diagnostics: [{ code: 'cidr-overlap', path: 'serviceCidr', line: 3, column: 14 }] };
  const checked = await server.post('/check', description);
  expect(checked.status).toBe(200);
  expect(await checked.json()).toMatchObject(expected);
  expect(await (await server.post('/render', description)).json()).toMatchObject(expected);
});

test('every documented route answers, with security headers, and is counted', async ({ server }) => {
  const { paths } = (await (await fetch(`${server.url}/openapi.json`)).json()) as { paths: Record<string, object> };
  expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/', '/render', '/check', '/schema.json', '/healthz']));
  for (const [path, methods] of Object.entries(paths)) {
    const response = await ('post' in methods ? server.post(path, sized(1)) : fetch(server.url + path));
    expect(response.status, path).toBe(200);
    expect(response.headers.get('content-security-policy')).toContain("default-src 'none'");
    expect(response.headers.get('x-content-type-options')).toBe('nosniff');
  }
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  expect(metrics).toContain('kubeloom_requests_total{route="/render",status="200"} 1');
});

const LARGE = `${sized(1)}#${'x'.repeat(60_000)}`;

test('clients that stall while they send hold up nobody, and are dropped', async ({ server }) => {
  const stalled = await Promise.all(Array.from({ length: 200 }, () => stall(server, LARGE_UPLOAD)));
  stalled.push(await stall(server, 'GET / HT'));
  const dropped = Promise.all(stalled.map((socket) => once(socket.resume(), 'close').catch(() => undefined)));
  expect((await server.post('/check', LARGE)).status).toBe(200);
  await dropped;
});

test('past its bound it answers 503, and small requests go on', async ({ server }) => {
  const most = `POST /check HTTP/1.1\r\nHost: a\r\nContent-Length: 8000001\r\n\r\n${'#'.repeat(8_000_000)}`;
  const stalled = await Promise.all(Array.from({ length: 8 }, () => stall(server, most)));
  const large = LARGE + 'x'.repeat(4_000_000);
  const retryAfter = async () =>
    (await server.post('/check', large).catch(() => undefined))?.headers.get('retry-after');
  await expect.poll(retryAfter).toBe('5');
  expect((await server.post('/render', sized(2))).status).toBe(200);
  stalled.forEach((socket) => socket.destroy());
  await expect.poll(retryAfter).toBeNull();
});

test('a client that does not read its zip holds up no other', async ({ server }) => {
  const unread = await server.post('/render', sized(1500));
  expect((await server.post('/check', LARGE)).status).toBe(200);
  expect(server.log).not.toContain('abandoned');
  await unread.body?.cancel();
});

test('a vanished client takes its work with it', async ({ server }) => {
  await (await server.post('/render', sized(2000))).body?.cancel();
  await expect.poll(() => server.log).toContain('a download was abandoned');
});

test('on SIGTERM it finishes the download under way', async ({ server, bundle }) => {
  const response = await server.post('/render', sized(100));
  const stopped = server.stop();
  writeFileSync(`${bundle.folder}.zip`, Buffer.from(await response.arrayBuffer()));
  await run(['unzip', '-tq', `${bundle.folder}.zip`]);
  expect(await stopped).toBe(0);
});

test('a zip of more than 65,535 entries opens in unzip and in Python, with its modes', async ({ server, bundle }) => {
  const zip = `${bundle.folder}.zip`;
  await run(['curl', '-fsS', '--data-binary', '@-', '-o', zip, `${server.url}/render`], { input: sized(1900) });
  await run(['unzip', '-tq', zip]);
  const program = `import sys, zipfile
z = zipfile.ZipFile(sys.argv[1])
modes = [oct(z.getinfo("demo/" + name).external_attr >> 16) for name in ("install.sh", "nodes/n1899/firewall.nft")]
print(len(z.namelist()) > 65535, z.testzip(), *modes)`;
  expect(await run(['python3', '-c', program, zip])).toBe('True None 0o100755 0o100644');
});
