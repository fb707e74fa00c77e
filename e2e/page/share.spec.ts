import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { bash, quote, run } from '../support/process';
import { KUBELOOM } from '../support/tools';
import { PAIR, Zip, clusterOf, expect, fragmentOf, test } from './fixtures';

test('the address bar follows each edit, and a reload loses nothing @main', async ({ app, visitor }) => {
  const name = 'a-name-typed-faster-than-a-browser-lets-the-address-change';
  await app.field('name').clear();
  await app.field('name').pressSequentially(name);
  await app.page.reload();
  await expect(app.field('name')).toHaveValue(name);
  await expect((await visitor(await app.address())).field('name')).toHaveValue(name);
});

test('a reload loses nothing when the browser asks for an address that is out of date', async ({ app }) => {
  const outdated = await app.address();
  await app.field('name').fill('newer');
  await app.address();
  await app.page.addInitScript((address) => history.replaceState(null, '', address), outdated);
  await app.page.reload();
  await expect(app.field('name')).toHaveValue('newer');
});

test('a reload keeps the edits that the worker has yet to make', async ({ app }) => {
  await app.open({ name: 'large.yaml', contents: clusterOf(1000) });
  await expect(app.field('nodes[1].name')).toHaveValue('n1');
  await app.page.evaluate(() => {
    Worker.prototype.postMessage = () => undefined;
  });
  await app.field('name').fill('given');
  await app.field('nodes[1].name').fill('waiting');
  await app.page.reload();
  await expect(app.field('name')).toHaveValue('given');
  await expect(app.field('nodes[1].name')).toHaveValue('waiting');
});

test('an earlier link opens as it was, whatever the tab has left since', async ({ app }) => {
  await app.field('name').fill('earlier');
  const earlier = await app.address();
  await app.field('name').fill('later');
  await app.address();
  await app.page.goto('about:blank');
  await app.visit(earlier);
  await expect(app.field('name')).toHaveValue('earlier');
});

test("a link that is reloaded before the page has started is not taken for the tab's own", async ({ app }) => {
  await app.page.goto('about:blank');
  await app.page.route('./', (route) => route.fulfill({ contentType: 'text/html', body: 'not started' }), { times: 1 });
  await app.page.goto(`./${fragmentOf(PAIR)}`);
  await expect(app.page.locator('body')).toHaveText('not started');
  await app.page.reload();
  await expect(app.editor).toHaveValue(PAIR);
});

test('a link that arrives in an open tab is opened, and can be undone', async ({ app }) => {
  const preset = await app.editor.inputValue();
  await app.page.goto(fragmentOf(PAIR));
  await expect(app.editor).toHaveValue(PAIR);
  await app.button('Undo').click();
  await expect(app.editor).toHaveValue(preset);
});

test('a link opens as mail left it', async ({ visitor }) => {
  const fragment = fragmentOf(PAIR);
  await expect((await visitor(`${fragment.slice(0, 30)} ${fragment.slice(30)}>`)).editor).toHaveValue(PAIR);
});

test('Share says so when errors keep it from pinning', async ({ app }) => {
  await app.field('nodes[0].address').fill('192.168.');
  await app.button('Share').click();
  await expect(app.page.getByRole('dialog')).toContainText('could not be pinned');
});

test('a cut, damaged or newer link gets a clear message', async ({ visitor }) => {
  const fragment = fragmentOf(PAIR);
  for (const [broken, message] of [
    [fragment.slice(0, -20), 'cut short'],
    [fragment.replace('v1.e', 'v1.X'), 'damaged'],
    [fragment.replace('v1', 'v2'), 'newer kubeloom'],
    [fragmentOf(' '.repeat(9 << 20)), '8 MiB'],
  ]) {
    const app = await visitor(broken);
    await expect(app.notices).toContainText(message);
    await app.page.reload();
    await expect(app.notices).toContainText(message);
  }
});

test("a link's sensitive settings are shown before anything is downloaded", async ({ visitor }) => {
  const app = await visitor(fragmentOf(`${PAIR}downloads: {mirror: "https://mirror.example.net"}\n`));
  await app.page.reload();
  const posts: string[] = [];
  app.page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText(/downloads.mirror.*https:\/\/mirror.example.net/);
  expect(posts).toEqual([]);
  expect((await app.download('I trust these settings')).name).toMatch(/^demo-/);
});

test('a cluster too large for a link is offered as a file', async ({ app }) => {
  await app.editor.fill(`${PAIR}# ${randomBytes(40_000).toString('hex')}\n`);
  await app.button('Share').click();
  await expect(app.page.getByRole('dialog')).toContainText('too large for a link');
  expect(new URL(await app.address()).hash).toBe('');
  expect((await app.saved('Save demo.yaml')).contents.toString()).toContain('name: cp1');
});

test('the link, the curl call and the command line work as shown', async ({ app, visitor }, info) => {
  await app.editor.fill(`${PAIR}# it's $(not run), nor is\n# EOF\n`);
  await app.button('Share').click();
  const shown = (label: string) => app.page.getByRole('group', { name: label }).innerText();
  await expect((await visitor(await shown('the link'))).editor).toHaveValue(/schema: 2/);

  const path = `PATH=${quote(dirname(KUBELOOM))}:$PATH`;
  await run(bash(`${path}\n${await shown('the command line')}\n${await shown('as curl')}`), { cwd: info.outputPath() });
  const { files } = new Zip('demo.zip', readFileSync(info.outputPath('demo.zip')));
  const unit = 'nodes/w1/rootfs/etc/systemd/system/kubelet.service';
  expect(readFileSync(info.outputPath('demo', unit), 'utf8')).toBe(files[unit]);
});
