import { X509Certificate, createPrivateKey } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bash, run } from '../support/process';
import { KUBELOOM } from '../support/tools';
import { PAIR, expect, test, type App } from './fixtures';

/** The preview has neither what the download adds, nor what every bundle has alike. */
const UNPREVIEWED = [
  /^secrets\/|^cluster\.lock$|checksums\.txt$/,
  /^(install\.sh|pack\.sh|cluster\.schema\.json|\.git\w+)$|^common\/(installer|helpers)\//,
  /^ansible\/(tasks\/|install|update|upgrade|remove)/,
];

async function previewedFiles(app: App): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const branch of await app.tree.locator('[aria-expanded]').all()) {
    if ((await branch.getAttribute('aria-expanded')) === 'false') await branch.dispatchEvent('click');
    await expect(branch).toHaveAttribute('aria-expanded', 'true');
    for (const leaf of await app.tree.locator('[aria-current]').all()) {
      await leaf.dispatchEvent('click');
      const { path, contents } = await app.shownFile();
      files[path] = contents;
    }
  }
  return files;
}

test('from the form, by a link, to a bundle whose keys the server never saw @main', async ({
  app,
  visitor,
  browserName,
}) => {
  const requests: string[] = [];
  await app.page.waitForLoadState('networkidle');
  app.page.context().on('request', (request) => requests.push(request.url()));

  await app.field('serviceCidr').fill('10.244.0.0/20');
  await expect(app.field('serviceCidr')).toHaveAttribute('aria-invalid', 'true');
  await expect(app.problems).toContainText('overlap');
  await app.field('serviceCidr').fill('10.50.0.0/16');
  await app.field('nodes[0].address').fill('192.168.7.7');
  await expect(app.field('serviceCidr')).not.toHaveAttribute('aria-invalid');
  await expect(app.problems.getByText('No problems')).toBeVisible();
  expect(requests).toEqual([]);

  const other = await visitor(await app.address());
  await expect(other.editor).toHaveValue(await app.text());
  await expect(other.field('serviceCidr')).toHaveValue('10.50.0.0/16');

  const sent: string[] = [];
  other.page.context().on('request', (request) => {
    sent.push([request.method(), request.url(), JSON.stringify(request.headers()), request.postData()].join(' '));
  });
  const previewed = await previewedFiles(other);
  const { files } = await other.download();

  const isUnseen = (path: string) => UNPREVIEWED.some((pattern) => pattern.test(path));
  expect(Object.fromEntries(Object.entries(files).filter(([path]) => !isUnseen(path)))).toEqual(previewed);
  expect(Object.values(previewed).join()).toContain('--service-cluster-ip-range=10.50.0.0/16');

  const host = `secrets/nodes/${await other.field('nodes[0].name').inputValue()}`;
  const certificate = new X509Certificate(files[`${host}/apiserver.crt`]);
  expect(certificate.verify(new X509Certificate(files[`${host}/ca.crt`]).publicKey)).toBe(true);
  expect(certificate.checkPrivateKey(createPrivateKey(files[`${host}/apiserver.key`]))).toBe(true);
  expect(certificate.checkIP('192.168.7.7')).toBeDefined();

  const posts = sent.filter((request) => !request.startsWith('GET '));
  expect(posts).toEqual([expect.stringMatching(/^POST \S+\/render /)]);
  // Playwright sees no request's body in Firefox.
  expect(posts[0].endsWith(await other.editor.inputValue())).toBe(browserName !== 'firefox');
  const keyLines = Object.entries(files).flatMap(([path, pem]) => (path.endsWith('.key') ? [pem.split('\n')[2]] : []));
  expect(keyLines.length).toBeGreaterThan(10);
  for (const secret of ['PRIVATE KEY', ...keyLines]) expect(sent.join()).not.toContain(secret);
});

test('the zip unpacks with private modes, and the command line takes it for its own @main', async ({ app }, info) => {
  const zip = await app.download();
  writeFileSync(info.outputPath(zip.name), zip.contents);
  await run(['unzip', '-q', zip.name], { cwd: info.outputPath() });
  const folder = info.outputPath('homelab');
  expect(statSync(join(folder, 'secrets')).mode & 0o777).toBe(0o700);
  expect(await run(['find', 'secrets', '-type', 'f', '-perm', '/077'], { cwd: folder })).toBe('');

  await run([KUBELOOM, 'render', 'cluster.yaml', '-o', folder], { cwd: folder });
  for (const path of Object.keys(zip.files).filter((path) => path !== 'cluster.lock')) {
    expect(readFileSync(join(folder, path), 'utf8'), path).toBe(zip.files[path]);
  }
});

test("the next command unpacks the zip, and that folder comes back with its keys and the user's files", async ({
  app,
  visitor,
}, info) => {
  await app.editor.fill(PAIR);
  const first = await app.download();
  writeFileSync(info.outputPath(first.name), first.contents);
  const command = await app.panel.getByRole('group', { name: 'the next command' }).innerText();
  const said = await run(bash(`kubeloom() { echo "$1"; realpath "$2"; }; ${command}`), { cwd: info.outputPath() });
  const [verb, folder] = said.split('\n');
  expect([verb, folder]).toEqual(['open', info.outputPath(first.name.replace(/\.zip$/, ''), 'demo')]);
  writeFileSync(join(folder, 'NOTES.md'), 'mine');
  await run(['git', 'init', '-q', folder]);

  const later = await visitor();
  const [chooser] = await Promise.all([later.page.waitForEvent('filechooser'), later.button('Open folder').click()]);
  await chooser.setFiles(folder);
  await expect(later.notices).toContainText('keeps the keys of demo/');
  await later.button('Remove w1').click();
  await later.field('nodes[0].roles').nth(1).check();
  await later.button('Download bundle').click();
  const second = await later.download('Go on with this plan');
  expect(second.files['secrets/ca/ca.key']).toBe(first.files['secrets/ca/ca.key']);
  expect(
    Object.keys(second.files)
      .filter((path) => !(path in first.files) && !/^(secrets\/)?nodes\//.test(path))
      .sort(),
  ).toEqual(['NOTES.md', 'STEPS.md']);

  writeFileSync(join(folder, '..', second.name), second.contents);
  const moves = (await later.commands()).filter((line) => line.startsWith('cd '));
  const places = await run(bash(moves.map((line) => `${line}; pwd`).join('\n')), { cwd: join(folder, '..') });
  expect(places.split('\n')).toEqual([folder, join(folder, '..', second.name.replace(/\.zip$/, ''), 'demo')]);
});
