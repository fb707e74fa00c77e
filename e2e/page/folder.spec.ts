/** `kubeloom open`: its folder and its guards. It finds no ssh here, so it reaches no host. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Opened } from '../support/open';
import { attempt, run } from '../support/process';
import { KUBELOOM } from '../support/tools';
import { App, PAIR, expect, fragmentOf, test as base } from './fixtures';
import { expectAccessibleEverywhere } from './looks';

interface Fixtures {
  folder: string;
  open: (flags?: string[]) => Promise<Opened>;
  /** Puts a script on the PATH of `open`. Gives a reader of what it writes to `$LOG`. */
  standIn: (program: string, script: string) => () => string;
}

const test = base.extend<Fixtures>({
  folder: ({}, use, info) => use(info.outputPath('homelab')),
  standIn: ({}, use, info) =>
    use((program, script) => {
      const log = info.outputPath(`${program}.log`);
      writeFileSync(log, '');
      mkdirSync(info.outputPath('bin'), { recursive: true });
      writeFileSync(info.outputPath('bin', program), `#!/bin/sh\nLOG='${log}'\n${script}\n`, { mode: 0o755 });
      return () => readFileSync(log, 'utf8');
    }),
  open: async ({ folder }, use, info) => {
    const all: Opened[] = [];
    await use(async (flags = ['--no-browser']) => {
      const env = { PATH: info.outputPath('bin'), HOME: info.outputPath(), KUBELOOM_SUDO_PASSWORD: 'sesame' };
      all.unshift(await Opened.start([KUBELOOM, 'open', folder, ...flags], env));
      return all[0];
    });
    await Promise.all(all.map((opened) => opened.stop()));
  },
});

const stored = (folder: string) => readFileSync(join(folder, 'cluster.yaml'), 'utf8');

function store(folder: string, text: string | Buffer) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'cluster.yaml'), text);
}

/** Unlike a browser, this sends whichever Host and Origin it is given. */
function ask(url: string, headers: Record<string, string | undefined>, body?: unknown) {
  const given = Object.entries({ 'content-type': 'application/json', ...headers }).filter(([, value]) => value);
  return new Promise<{ status?: number; headers: IncomingHttpHeaders; text: string }>((resolve, reject) => {
    const options = { method: body === undefined ? 'GET' : 'POST', headers: Object.fromEntries(given) };
    const sent = request(url, options, (answer) => {
      let text = '';
      answer.on('data', (chunk: Buffer) => (text += chunk.toString()));
      answer.on('end', () => resolve({ status: answer.statusCode, headers: answer.headers, text }));
    });
    sent.on('error', reject).end(body === undefined ? undefined : JSON.stringify(body));
  });
}

const ROUTES: Record<string, unknown> = {
  scene: undefined,
  description: { text: PAIR, revision: '' },
  run: { errand: 'apply', revision: '' },
  answer: { id: 1, fields: [] },
  kubeconfig: null,
};

test('a new folder gets its description when it is saved, and not before @main', async ({ page, folder, open }) => {
  const opened = await open();
  const app = await new App(page).visit(opened.address);
  expect(await app.address()).toBe(`${opened.origin}/`);
  await app.field('nodes[0].name').fill('first');
  await expect(page.getByText('Not saved')).toBeVisible();
  expect(existsSync(folder)).toBe(false);

  await app.button('Save').click();
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
  expect(stored(folder)).toBe(await app.text());
  await expect(app.button('Single node')).toBeHidden();
  await page.reload();
  await expect(app.field('nodes[0].name')).toHaveValue('first');

  await opened.stop();
  await expect(app.notices).toContainText('does not answer');
});

test('what an editor or another tab wrote is followed, and never written over', async ({ page, folder, open }) => {
  store(folder, Buffer.from(`\uFEFF# mine\n${PAIR}`.replaceAll('\n', '\r\n'), 'utf16le'));
  const opened = await open();
  const app = await new App(page).visit(opened.address);
  await expect(app.editor).toHaveValue(`# mine\n${PAIR}`);
  store(folder, PAIR.replace('w1', 'edited'));
  await expect(app.field('nodes[1].name')).toHaveValue('edited');

  const other = await new App(await page.context().newPage()).visit(opened.address);
  await app.field('name').fill('mine');
  await other.field('name').fill('theirs');
  await other.page.keyboard.press('Control+S');
  await expect(app.notices).toContainText('was changed elsewhere');
  for (const button of ['Save', 'Apply']) {
    await app.button(button).click();
    await expect(app.notices).toContainText('has changed since the page read it');
    await app.button('Dismiss').click();
  }
  expect(stored(folder)).toContain('name: theirs');
  await expectAccessibleEverywhere(page, 'conflict');
  expect((await app.saved('Download mine')).contents.toString()).toContain('name: mine');

  await app.button('Load the file').click();
  await expect(app.field('name')).toHaveValue('theirs');
  await app.button('Undo').click();
  await expect(app.field('name')).toHaveValue('mine');

  rmSync(join(folder, 'cluster.yaml'));
  await expect(app.button('Single node')).toBeVisible();
  await app.button('Save').click();
  await expect(other.field('name')).toHaveValue('mine');
});

test('a file that was opened and not yet saved counts as an edit', async ({ page, folder, open }) => {
  store(folder, PAIR);
  const app = await new App(page).visit((await open()).address);
  await app.open({ name: 'other.yaml', contents: PAIR.replace('w1', 'opened') });
  await expect(app.field('nodes[1].name')).toHaveValue('opened');
  store(folder, PAIR.replace('w1', 'edited'));
  await expect(app.notices).toContainText('was changed elsewhere');
  await expect(app.field('nodes[1].name')).toHaveValue('opened');
});

test('a host that was saved and never applied gets no login unasked', async ({ page, folder, open, standIn }) => {
  store(folder, PAIR);
  await run([KUBELOOM, 'render', join(folder, 'cluster.yaml'), '-o', folder]);
  store(folder, stored(folder).replace('192.168.1.10', '192.168.1.99'));
  const calls = standIn('ssh', 'echo "$*" >>"$LOG"; exit 255');
  const app = await new App(page).visit((await open()).address);
  await expect(app.preview).toContainText('0 of 2 nodes ready');
  expect(calls()).toContain('192.168.1.10');
  expect(calls()).not.toContain('192.168.1.99');
});

test('a password that sudo refused is never tried again, and the next is asked for', async ({
  page,
  folder,
  open,
  standIn,
}) => {
  store(folder, PAIR);
  await run([KUBELOOM, 'render', join(folder, 'cluster.yaml'), '-o', folder]);
  const tried = standIn('ssh', 'echo @kubeloom password; read -r it && echo "$it" >>"$LOG"; echo Sorry, try again.');
  const app = await new App(page).visit((await open()).address);
  await expect(app.preview).toContainText('sudo wants your password');
  await expect(app.preview).not.toContainText('unreachable');

  await app.button('Look now').click();
  await page.getByLabel('Password for sudo').fill('second');
  await app.button('Use it').click();
  await expect(page.getByRole('dialog')).toContainText('has not got the right one');
  await page.keyboard.press('Escape');
  await app.button('Look now').click();
  await expect(page.getByLabel('Password for sudo')).toBeVisible();
  expect(tried()).toBe('sesame\nsecond\n');
});

test('--binaries is read anew by each run that installs, and by no other', async ({ page, folder, open }, info) => {
  store(folder, PAIR);
  await run([KUBELOOM, 'render', join(folder, 'cluster.yaml'), '-o', folder]);
  const binaries = info.outputPath('offline');
  mkdirSync(binaries);
  const app = await new App(page).visit((await open(['--no-browser', '--binaries', binaries])).address);
  rmSync(binaries, { recursive: true });
  await app.button('Look now').click();
  await expect(page.getByRole('dialog')).toContainText('ssh cannot be run');
  await page.keyboard.press('Escape');
  await app.button('Apply').click();
  await expect(page.getByRole('dialog')).toContainText(/offline: No such file/);
});

test('a run that has begun is not said to be unstarted when the next answer is lost', async ({
  page,
  folder,
  open,
}) => {
  store(folder, PAIR);
  const app = await new App(page).visit((await open()).address);
  await page.route('**/folder/scene', (route) => route.fulfill({ json: 'garbled' }));
  await Promise.all([page.waitForResponse('**/folder/run'), app.button('Check hosts').click()]);
  // One of these may answer a poll from before the run.
  await page.waitForResponse('**/folder/scene');
  await page.waitForResponse('**/folder/scene');
  await page.unroute('**/folder/scene');
  await expect(page.getByRole('dialog')).toContainText('ssh cannot be run');
  await expect(app.notices).not.toContainText('Nothing was started');
});

test("another bundle's folder is refused unread", async ({ page, folder, open }, info) => {
  store(folder, PAIR);
  const other = info.outputPath('other');
  await run([KUBELOOM, 'render', join(folder, 'cluster.yaml'), '-o', other]);
  const app = await new App(page).visit((await open()).address);
  await page.evaluate(() => (File.prototype.arrayBuffer = () => Promise.reject(new Error('a file was read'))));
  await page.locator('[webkitdirectory]').setInputFiles(other);
  await expect(app.notices).toContainText('This is another bundle');
});

test('--port is the port, and one that is taken is named', async ({ open }) => {
  const first = await open();
  const { port } = new URL(first.origin);
  const onPort = () => open(['--no-browser', '--port', port]);
  await expect(onPort()).rejects.toThrow(`cannot listen on 127.0.0.1:${port}`);
  await first.stop();
  expect((await onPort()).origin).toBe(first.origin);
});

test("a host's problems stand beside its row, and errors start nothing", async ({ page, folder, open }) => {
  store(folder, PAIR);
  const app = await new App(page).visit((await open()).address);
  await app.field('nodes[1].address').fill('192.168.1.10');
  await app.button('Apply').click();
  await expect(app.notices).toContainText('Fix the errors first');
  expect(stored(folder)).toBe(PAIR);

  await app.button('Undo').click();
  await app.button('Check hosts').click();
  await expect(app.around('nodes[1].name')).toContainText('ssh cannot be run');
  expect(readdirSync(folder)).toEqual(['cluster.yaml']);
});

test('no key reaches the browser but the kubeconfig that is asked for', async ({ page, folder, open }) => {
  store(folder, PAIR);
  await run([KUBELOOM, 'render', join(folder, 'cluster.yaml'), '-o', folder]);
  const answers: Promise<string>[] = [];
  page.on('response', (answer) => answer.url().includes('/folder/') && answers.push(answer.text()));
  const opened = await open();
  const app = await new App(page).visit(opened.address);
  await expect(app.preview).toContainText('0 of 2 nodes ready');
  await app.button('Apply').click();
  await expect(page.getByRole('dialog')).toContainText('Nothing was changed');
  await page.keyboard.press('Escape');
  expect((await Promise.all(answers)).join()).not.toMatch(/PRIVATE KEY|client-key/);
  for (const path of ['secrets/ca/ca.key', 'cluster.lock', `..%2F..%2F${folder}/cluster.lock`]) {
    expect((await ask(`${opened.origin}/${path}`, {})).status, path).toBe(404);
  }

  const { contents } = await app.saved('Get kubeconfig');
  expect(contents).toEqual(readFileSync(join(folder, 'secrets/admin.kubeconfig')));
});

test('each route wants the secret of this start, our Host and our Origin', async ({ folder, open }) => {
  const [earlier, { origin, secret }] = [await open(), await open()];
  const { port } = new URL(origin);
  const right = { origin, authorization: `Bearer ${secret}` };
  const rebound = { host: `evil.example:${port}`, origin: `http://evil.example:${port}` };
  const wrong = [
    [401, { authorization: undefined }],
    [401, { authorization: 'Bearer ' }],
    [401, { authorization: `Bearer ${earlier.secret}` }],
    [403, rebound],
    [403, { host: rebound.host }],
    [403, { origin: rebound.origin }],
    [403, { origin: earlier.origin }],
    [403, { origin: 'null' }],
  ] as const;
  for (const [route, body] of Object.entries(ROUTES)) {
    for (const [status, headers] of wrong) {
      const answer = await ask(`${origin}/folder/${route}`, { ...right, ...headers }, body);
      expect(answer.status, `${route} with ${JSON.stringify(headers)}`).toBe(status);
    }
    const unsigned = await ask(`${origin}/folder/${route}`, { ...right, origin: undefined }, body);
    expect(unsigned.status, route).toBe(body === undefined ? 200 : 403);
  }
  expect((await ask(`${origin}/`, { host: rebound.host })).status).toBe(403);
  expect(existsSync(folder)).toBe(false);

  const write = () => ask(`${origin}/folder/description`, right, ROUTES.description);
  expect([(await write()).status, (await write()).status]).toEqual([200, 409]);
  expect((await ask(`${origin}/folder/run`, right, ROUTES.run)).status).toBe(409);
  expect((await ask(`${origin}/folder/answer`, right, ROUTES.answer)).status).toBe(409);
  const listening = await run(['ss', '-Hltn', `sport = :${port}`]);
  expect(listening.split('\n').map((line) => line.split(/\s+/)[3])).toEqual([`127.0.0.1:${port}`]);
});

test('another site can neither frame the page nor post to it', async ({ page, folder, open }) => {
  const { origin, address, secret } = await open();
  const site = createServer((_, answer) => answer.setHeader('content-type', 'text/html').end('<p>Another site'));
  await new Promise<void>((resolve) => site.listen(0, '127.0.0.1', resolve));
  // The fixture's page fails on any report of the policy.
  const other = await page.context().newPage();
  await other.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
  site.close();

  const refusal = other.waitForEvent('console', (message) => message.text().includes('frame-ancestors'));
  await other.evaluate(
    (src) => document.body.append(Object.assign(document.createElement('iframe'), { src })),
    address,
  );
  await refusal;
  const posted = other.evaluate(
    ([url, authorization, body]) => fetch(url, { method: 'POST', headers: { authorization }, body }),
    [`${origin}/folder/description`, `Bearer ${secret}`, JSON.stringify(ROUTES.description)],
  );
  await expect(posted).rejects.toThrow('Failed to fetch');
  expect(existsSync(folder)).toBe(false);
});

test('a share link is never saved or applied', async ({ page, folder, open }) => {
  store(folder, PAIR);
  const { origin, address } = await open();
  const link = `${origin}/${fragmentOf(PAIR.replace('demo', 'foreign'))}`;
  const app = new App(page);
  await page.goto(link);
  await expect(app.notices).toContainText('Open the whole address');
  await expectAccessibleEverywhere(page, 'without-secret');
  await app.visit(address);
  await app.visit(link);
  await expect(app.field('name')).toHaveValue('demo');

  await app.paste(page.locator('body'), link);
  await expect(app.field('name')).toHaveValue('foreign');
  await app.field('nodes[1].name').fill('edited');
  for (const button of ['Save', 'Check hosts', 'Apply']) {
    await app.button(button).click();
    await expect(app.notices).toContainText('came by link');
    await app.button('Dismiss').click();
  }
  expect(stored(folder)).toBe(PAIR);
});

test('kubeloom serve has none of these routes', async ({ server }) => {
  for (const [route, body] of Object.entries(ROUTES)) {
    expect((await ask(`${server}folder/${route}`, {}, body)).status, route).toBe(404);
  }
});

test('the browser gets the secret by a private file, which goes with the server', async ({ open, standIn }) => {
  const given = standIn('xdg-open', 'printf %s "$KUBELOOM_SUDO_PASSWORD$*" >"$LOG"');
  const opened = await open([]);
  await expect.poll(given).toMatch(/\.html$/);
  const file = given();
  expect(file).not.toMatch(new RegExp(`${opened.secret}|sesame`));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).toContain(opened.address);
  await opened.stop();
  expect(existsSync(file)).toBe(false);
});

test("a folder of other people's files is left alone", async ({ folder }) => {
  mkdirSync(folder);
  writeFileSync(join(folder, 'thesis.tex'), '');
  const { status, stderr } = await attempt([KUBELOOM, 'open', folder, '--no-browser']);
  expect([status, stderr]).toEqual([1, expect.stringContaining('is not a kubeloom bundle')]);
});
