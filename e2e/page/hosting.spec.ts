import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { chromium } from '../support/tools';
import { App, clusterOf, expect, test as base } from './fixtures';

const HOST = 'kubeloom.test';
const PREFIX = '/tools/k8s';

interface Gateway {
  url: string;
  paths: string[];
  upstream: 'up' | 'refusing' | 'gone';
}

/** A reverse proxy on loopback, under a name that the browser does not take for a secure context. */
const test = base.extend<{ gateway: Gateway }>({
  gateway: async ({ server }, use) => {
    const gateway: Gateway = { url: '', paths: [], upstream: 'up' };
    const listener = createServer((incoming, outgoing) => {
      const { url = '', method, headers } = incoming;
      gateway.paths.push(url);
      if (gateway.upstream === 'gone') return incoming.socket.destroy();
      if (gateway.upstream === 'refusing' || !url.startsWith(`${PREFIX}/`)) return outgoing.writeHead(502).end();
      const forwarded = request(new URL(url.slice(PREFIX.length), server), { method, headers }, (answer) =>
        answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
      );
      incoming.pipe(forwarded);
    });
    await new Promise<void>((resolve) => listener.listen(0, '127.0.0.1', resolve));
    gateway.url = `http://${HOST}:${(listener.address() as AddressInfo).port}${PREFIX}/`;
    await use(gateway);
    listener.close().closeAllConnections();
  },
  app: async ({ page, gateway }, use) => use(await new App(page).visit(gateway.url)),
});

test.use({
  launchOptions: {
    executablePath: chromium(),
    args: [`--host-resolver-rules=MAP ${HOST} 127.0.0.1`, '--no-proxy-server'],
  },
});

test('under a sub-path and over plain HTTP, it copies and downloads', async ({ app, gateway }) => {
  expect(await app.page.evaluate(() => isSecureContext)).toBe(false);
  expect((await app.download()).files).toHaveProperty(['secrets/admin.kubeconfig']);

  await app.button('Share').click();
  await expect(app.page.getByRole('group', { name: 'as curl' })).toContainText(`${gateway.url}render`);
  await app.button('Copy the link').click();
  await app.page.keyboard.press('Escape');
  await app.page.getByLabel('Search options').press('Control+v');
  await expect(app.page.getByLabel('Search options')).toHaveValue(await app.address());
  expect(gateway.paths.filter((path) => !path.startsWith(`${PREFIX}/`))).toEqual([]);
});

test('the first load comes from one origin, under a strict policy, and leaves the worker out', async ({
  page,
  gateway,
}) => {
  const urls: string[] = [];
  page.context().on('request', (request) => urls.push(request.url()));
  const response = await page.goto(gateway.url, { waitUntil: 'networkidle' });
  await expect(new App(page).button('Download bundle')).toBeVisible();
  expect(response?.headers()['content-security-policy']).toMatch(/^default-src 'none'(?!.*'unsafe-)/);
  expect(urls.filter((url) => !url.startsWith(gateway.url) || url.includes('worker'))).toEqual([]);
});

test('with the server down, editing goes on and the download says what happened', async ({ app, gateway }) => {
  gateway.upstream = 'gone';
  await app.editor.fill(clusterOf(500));
  await app.field('name').fill('offline');
  await expect(app.editor).toHaveValue(/name: offline/);
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText('The server could not be reached');

  await app.button('Single node').click();
  await app.replace();
  gateway.upstream = 'refusing';
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText('The server answered 502');
  gateway.upstream = 'up';
  expect((await app.download('Try again')).files).toHaveProperty(['cluster.lock']);
});
