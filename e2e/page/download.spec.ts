import { zipSync, unzipSync } from 'fflate';
import { PAIR, expect, test, type Zip } from './fixtures';

const authority = (zip: Zip) => zip.files['secrets/nodes/cp1/ca.crt'];

test.beforeEach(({ app }) => app.editor.fill(PAIR));

test('a download shows progress, then where the keys are and the next commands', async ({ app }) => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await app.page.route('**/render', (route) => held.then(() => route.continue()));
  const download = app.download();
  await expect(app.panel.getByRole('progressbar')).toBeVisible();
  release();
  expect((await download).name).toBe('demo.zip');
  await expect(app.panel).toContainText('in this browser, and exist nowhere else');
  await expect(app.panel).toContainText('new CA');
  await expect(app.panel).toContainText('cp1 --init');
});

test('a description with errors is not downloaded', async ({ app }) => {
  await app.field('nodes[1].address').fill('192.168.1.10');
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText('nothing was downloaded');
  await app.panel.getByRole('button', { name: 'nodes[1].address' }).click();
  await expect(app.field('nodes[1].address')).toBeFocused();
});

test('a second download keeps the keys, and after a reload the page warns that it cannot', async ({ app }) => {
  const first = await app.download();
  await app.button('Add node').click();
  const second = await app.download();
  expect(authority(second)).toBe(authority(first));
  expect(second.files).toHaveProperty(['secrets/nodes/w2/kubelet.key']);
  expect(authority(await app.download('Make new keys, for another cluster'))).not.toBe(authority(first));

  await app.page.reload();
  await expect(app.notices).toContainText('the next download has a new CA');
  const stored = await app.page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  expect(stored).not.toContain('PRIVATE KEY');
});

test('an earlier bundle gives its description and keeps its keys, after a plan', async ({ app, visitor }) => {
  const earlier = await app.download();
  const later = await visitor();
  await later.drop(earlier);
  await expect(later.field('name')).toHaveValue('demo');
  await later.search('apiserver.extraSANs');
  await later.field('apiserver.extraSANs').fill('k8s.example.net');
  await later.search('scheduler.verbosity');
  await later.field('scheduler.verbosity').fill('4');

  await later.button('Download bundle').click();
  await later.panel.locator('summary', { hasText: 'cp1' }).click();
  await expect(later.panel).toContainText('This changes 1 host.');
  await expect(later.panel).toContainText(/Restarts:.*kube-scheduler.service/);
  await expect(later.panel.locator('.line.changed', { hasText: '--v=4' })).toBeVisible();

  const { files } = await later.download('Go on with this plan');
  const changed = Object.keys(files).filter(
    (path) => path.startsWith('secrets/') && !path.endsWith('checksums.txt') && files[path] !== earlier.files[path],
  );
  expect(changed).toContain('secrets/nodes/cp1/apiserver.crt');
  expect(changed.filter((path) => !path.startsWith('secrets/nodes/cp1/apiserver.'))).toEqual([]);
});

test("the user's own files and edits in an earlier bundle are carried over", async ({ app }) => {
  const own = { 'demo/notes.txt': Buffer.from('mine'), 'demo/README.md': Buffer.from('edited') };
  const contents = Buffer.from(zipSync({ ...unzipSync((await app.download()).contents), ...own }));
  await app.drop({ name: 'demo.zip', contents });
  await app.button('Add node').click();
  await app.button('Download bundle').click();
  const { files } = await app.download('Go on with this plan');
  expect(files).toMatchObject({ 'notes.txt': 'mine', 'replaced/README.md': 'edited' });
  await expect(app.panel).toContainText('replaced/README.md');
});

test('a change that would break the running cluster is refused', async ({ app }) => {
  await app.drop(await app.download());
  await expect(app.notices).toContainText('keeps the keys');
  await app.field('serviceCidr').fill('10.50.0.0/16');
  await app.button('Download bundle').click();
  await expect(app.panel.locator('.note.error')).toContainText('10.96.0.0/16');
  await expect(app.button('Go on with this plan')).toHaveCount(0);
});

test('a bundle that has lost its keys never gets a new CA in their place', async ({ app }) => {
  const { contents } = await app.download();
  const stripped = zipSync(unzipSync(contents, { filter: ({ name }) => !name.includes('/secrets/') }));
  await app.drop({ name: 'demo.zip', contents: Buffer.from(stripped) });
  await expect(app.notices).toContainText('keeps the keys');
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText(/Nothing was downloaded.*secrets/);
});

test('a zip that is no bundle, or is cut, is refused', async ({ app }) => {
  const other = Buffer.from(zipSync({ 'notes.txt': new Uint8Array(9) }));
  await app.drop({ name: 'other.zip', contents: other });
  await expect(app.notices).toContainText('holds no bundle');
  await app.drop({ name: 'cut.zip', contents: other.subarray(0, 40) });
  await expect(app.notices).toContainText('invalid Zip');
  await expect(app.editor).toHaveValue(PAIR);
});
