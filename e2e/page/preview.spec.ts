import { PAIR, clusterOf, expect, test } from './fixtures';

test('the files and lines that the last edit changed are marked @main', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.search('scheduler.verbosity');
  await app.field('scheduler.verbosity').fill('4');
  await expect(app.preview.locator('.line.changed')).toHaveText([/--v=4/]);
  await expect(app.tree.getByRole('button', { name: '(changed)' })).toHaveText([
    /^All hosts/,
    /^cp1/,
    /^kube-scheduler.service/,
  ]);
  await app.search('scheduler.port');
  await app.field('scheduler.port').pressSequentially('7259');
  await expect(app.preview.locator('.line.removed')).toHaveText([/--secure-port=10259/]);
  await app.button('Reset scheduler.port').click();
  await expect(app.preview.locator('.line.removed')).toHaveText([/--secure-port=7259/]);
});

test('a flag leads back to the field that sets it', async ({ app }) => {
  await app.editor.fill(PAIR.replace('[control-plane]', '[control-plane], apiserver: {extraOpts: --event-ttl=2h}'));
  await app.showFile('cp1', '/kube-apiserver.service');
  for (const [flag, path] of [
    ['--secure-port', 'apiserver.securePort'],
    ['--service-cluster-ip-range', 'serviceCidr'],
    ['--event-ttl', 'nodes[0].apiserver.extraOpts'],
  ]) {
    await app.preview.getByRole('button', { name: flag }).click();
    await expect(app.field(path)).toBeFocused();
  }
});

test('a file is coloured, and can be copied', async ({ app, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await expect(app.preview.locator('.token-heading').first()).toHaveText('[Unit]');
  await app.button('Copy this file').click();
  await expect(app.button('Copy this file')).toHaveText('Copied');
  expect(await app.page.evaluate(() => navigator.clipboard.readText())).toBe((await app.shownFile()).contents);
});

test('a host is found among many', async ({ app }) => {
  await app.editor.fill(clusterOf(100));
  await app.page.getByLabel('Find a host').fill('n77');
  await app.showFile('n77', '/kubelet.service');
  expect((await app.shownFile()).path).toMatch(/^nodes\/n77\//);
});

test('the topology shows what runs where, and how many failures it survives', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.page.getByRole('tab', { name: 'Topology' }).click();
  await expect(app.preview.locator('.host', { hasText: 'cp1' })).toContainText('kube-apiserver');
  await expect(app.preview.locator('.host', { hasText: 'w1' })).not.toContainText('etcd');
  await expect(app.preview).toContainText('1 etcd memberSurvives no failure');
  await app.button('Duplicate cp1').click();
  await expect(app.preview).toContainText('2 control planesSurvives no failure');
  await app.button('Duplicate cp1').click();
  await expect(app.preview).toContainText('3 etcd membersSurvives 1 failure');
});

test('the address map shows capacity and overlap', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.page.getByRole('tab', { name: 'Addresses' }).click();
  await expect(app.preview).toContainText('Room for 256 nodes');
  await expect(app.preview).toContainText('Room for 65,534 Services');
  await expect(app.preview.locator('.clash')).toHaveCount(0);
  await app.field('clusterCidr').fill('10.0.0.0/8');
  await expect(app.preview.locator('.pods-range')).toContainText('overlaps services');
  await app.field('clusterCidr').fill('192.168.0.0/16');
  await expect(app.preview.locator('.pods-range')).toContainText('overlaps hosts');
});
