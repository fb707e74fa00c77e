import { zipSync, unzipSync } from 'fflate';
import { parse } from 'yaml';
import type { Description } from '../support/bundle';
import { PAIR, clusterOf, expect, test, type Zip } from './fixtures';

const authority = (zip: Zip) => zip.files['secrets/nodes/cp1/ca.crt'];

test.beforeEach(({ app }) => app.editor.fill(PAIR));

test('a download shows progress, then where the keys are and the next commands', async ({ app }) => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  await app.page.route('**/render', (route) => held.then(() => route.continue()));
  const download = app.download();
  await expect(app.panel.getByRole('progressbar')).toBeVisible();
  release();
  const { name } = await download;
  expect(name).toMatch(/^demo-\d{8}-\d{6}\.zip$/);
  await expect(app.panel).toContainText(`unzip -qn ${name}`);
  await expect(app.panel).toContainText('in this browser, and exist nowhere else');
  await expect(app.panel).toContainText('new CA');
  await expect(app.panel).toContainText('cp1 --init');
});

test('a description with errors is not downloaded', async ({ app }) => {
  await app.field('nodes[1].address').fill('192.168.1.10');
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText('nothing was downloaded');
  await app.panel.getByRole('button', { name: 'w1: address' }).click();
  await expect(app.field('nodes[1].address')).toBeFocused();
});

test('a second download keeps the keys, and after a reload the page warns that it cannot @main', async ({ app }) => {
  const first = await app.download();
  await app.button('Add node').click();
  await app.button('Download bundle').click();
  const second = await app.download('None: nothing is installed yet');
  expect(second.name).not.toBe(first.name);
  await expect(app.panel).toContainText('cp1 --init');
  expect(authority(second)).toBe(authority(first));
  expect(second.files).toHaveProperty(['secrets/nodes/w2/kubelet.key']);
  expect(authority(await app.download('Make new keys, for another cluster'))).not.toBe(authority(first));

  await app.page.reload();
  await expect(app.notices).toContainText('the next download has a new CA');
  const stored = await app.page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  expect(stored).not.toContain('PRIVATE KEY');
});

test('an earlier bundle gives its description and keeps its keys, after a plan @main', async ({ app, visitor }) => {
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
  const own = {
    'demo/notes.txt': Buffer.from('mine'),
    'demo/README.md': Buffer.from('edited'),
    'demo/secrets/.DS_Store': Buffer.from([0, 0xff, 0xfe]),
    '__MACOSX/demo/._install.sh': Buffer.from([0]),
  };
  const contents = Buffer.from(zipSync({ ...unzipSync((await app.download()).contents), ...own }));
  await app.drop({ name: 'demo.zip', contents });
  await expect(app.notices).toContainText('keeps the keys');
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
  await app.download('It was never installed: go on anyway');
  await expect(app.panel).toContainText('cp1 --init');
});

test('the plan starts from the bundle that is installed, however many were downloaded since', async ({ app }) => {
  await app.field('kubernetesVersion').fill('1.35');
  const installed = await app.download();
  await app.field('kubernetesVersion').fill('1.36');
  await app.planFrom(installed);
  await app.download('Go on with this plan');

  await app.planFrom(installed);
  await expect(app.panel).toContainText('This changes 2 hosts.');
  const again = await app.download('Go on with this plan');
  const commands = await app.commands();
  expect(commands[0]).toContain(installed.name);
  expect(again.files['STEPS.md'].split('\n')).toEqual(expect.arrayContaining(commands));

  await app.field('kubernetesVersion').fill('1.37');
  await app.planFrom(installed);
  await expect(app.panel.locator('.note.error').first()).toContainText('Upgrade to 1.36 first');
  await app.planFrom(again);
  await app.download('Go on with this plan');
  await app.button('Download bundle').click();
  const { files } = await app.download('None: nothing is installed yet');
  expect(Object.keys(files).filter((path) => /STEPS|replaced/.test(path))).toEqual([]);
});

test("a large upgrade's steps are all there, and can be told apart", async ({ app }) => {
  await app.editor.fill(`kubernetesVersion: "1.36"\n${clusterOf(49)}`);
  const installed = await app.download();
  await app.field('kubernetesVersion').fill('1.37');
  await app.planFrom(installed);
  await app.download('Go on with this plan');
  expect((await app.commands()).at(-1)).toContain('--uncordon n48');
  const last = app.panel.locator('.steps pre').last();
  expect(await last.evaluate((box) => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight)).toBe(
    true,
  );
});

test("a bundle's keys stay with its description", async ({ app, visitor }) => {
  const earlier = await app.download();
  const later = await visitor();
  await later.button('Add node').click();
  await later.drop(earlier);
  await later.replace();
  await expect(later.editor).toHaveValue(earlier.files['cluster.yaml']);

  await later.field('name').fill('other');
  await expect(later.notices).toContainText('has a new CA');
  await later.button('Home lab').click();
  await later.replace();
  await later.field('name').fill('demo');
  expect(authority(await later.download())).not.toBe(authority(earlier));

  while ((await later.text()) !== earlier.files['cluster.yaml']) await later.button('Undo').click();
  await expect(later.notices).toContainText(`keeps the keys of ${earlier.name}`);
});

test('edits that were made before the bundle was opened can go on with its keys', async ({ app }) => {
  const earlier = await app.download();
  await app.page.reload();
  await app.button('Add node').click();
  await app.drop(earlier);
  await app.button('Keep mine, as a change to that cluster').click();
  await app.button('Download bundle').click();
  const next = await app.download('Go on with this plan');
  expect(authority(next)).toBe(authority(earlier));
  expect(next.files).toHaveProperty(['nodes/w2/install.tsv']);
});

test('what is saved after a download has the subnets that the nodes got', async ({ app }) => {
  await app.button('Air-gapped').click();
  await app.replace();
  const subnet = (text: string) => (parse(text) as Description).nodes.find(({ name }) => name === 'worker2')!.podNet;
  const first = await app.download();
  await app.button('Remove worker1').click();
  await app.planFrom(first);
  await app.download('Go on with this plan');
  expect(subnet((await app.saved('Save')).contents.toString())).toBe(subnet(first.files['cluster.yaml']));
});

test('a zip that never had keys gets no plan', async ({ app, request }) => {
  const contents = await (await request.post('render', { data: PAIR })).body();
  await app.drop({ name: 'bare.zip', contents });
  await app.replace();
  await expect(app.notices).toContainText('never had keys');
  expect((await app.download()).files).not.toHaveProperty(['STEPS.md']);
  await expect(app.panel).toContainText('cp1 --init');
});

test('a server that hangs is given up on, and no older text is saved for the new', async ({ app }) => {
  const first = await app.download();
  await app.page.clock.install();
  await app.page.route('**/render', () => {}, { times: 3 });
  const hang = async () => {
    await app.button('Download bundle').click();
    await Promise.all([app.page.waitForRequest('**/render'), app.button('None: nothing is installed yet').click()]);
  };
  await hang();
  await app.button('Cancel').click();
  await expect(app.panel).toContainText(`kubeloom plan ${first.name} demo.yaml`);
  await hang();
  await app.page.clock.runFor(31_000);
  await expect(app.panel).toContainText('sent nothing for 30 seconds');
  await hang();
  await app.field('nodes[1].name').fill('newer');
  await expect(app.panel).toContainText('The description changed');
  await app.button('Try again').click();
  expect((await app.download('None: nothing is installed yet')).files).toHaveProperty(['nodes/newer/install.tsv']);
});

test('a bundle that has lost its keys never gets a new CA in their place', async ({ app }) => {
  const { contents } = await app.download();
  const stripped = zipSync(unzipSync(contents, { filter: ({ name }) => !name.includes('/secrets/') }));
  await app.drop({ name: 'demo.zip', contents: Buffer.from(stripped) });
  await expect(app.notices).toContainText('has lost its secrets/');
  await app.button('Download bundle').click();
  await expect(app.panel).toContainText(/Nothing was downloaded.*secrets/);
});

test('a zip that is no bundle, or is cut, is refused', async ({ app }) => {
  const other = Buffer.from(zipSync({ 'notes.txt': new Uint8Array(9) }));
  await app.drop({ name: 'other.zip', contents: other });
  await expect(app.notices).toContainText('Nothing could be imported from other.zip');
  await app.drop({ name: 'cut.zip', contents: other.subarray(0, 40) });
  await expect(app.notices).toContainText('invalid Zip');
  await expect(app.editor).toHaveValue(PAIR);
});
