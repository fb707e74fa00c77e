/** No single slip loses the user's work. */
import { randomBytes } from 'node:crypto';
import { App, PAIR, expect, fragmentOf, test } from './fixtures';

const OTHER = PAIR.replace('demo', 'other');

test.beforeEach(({ app }) => app.editor.fill(PAIR));

test('whatever would replace edited work asks first @main', async ({ app }) => {
  const body = app.page.locator('body');
  for (const slip of [
    () => app.button('Hardened').click(),
    () => app.paste(body, OTHER),
    () => app.paste(body, 'kube_version: 1.36.8\n'),
    () => app.paste(body, `https://example.net/${fragmentOf(OTHER)}`),
    () => app.drop({ name: 'other.yaml', contents: OTHER }),
    () => app.page.evaluate((hash) => (location.hash = hash), fragmentOf(OTHER)),
  ]) {
    await slip();
    await app.page
      .getByRole('dialog', { name: 'Replace your description?' })
      .getByRole('button', { name: 'Cancel' })
      .click();
    await expect(app.editor).toHaveValue(PAIR);
  }
  await app.address();
  await app.page.reload();
  await expect(app.editor).toHaveValue(PAIR);
});

test('an address or a command that is pasted by mistake changes nothing', async ({ app }) => {
  await app.button('Share').click();
  const call = await app.page.getByRole('group', { name: 'as curl' }).innerText();
  await app.page.keyboard.press('Escape');
  const before = await app.text();
  for (const text of ['192.168.1.77', call]) {
    await app.paste(app.page.locator('body'), text);
    await expect(app.page.getByRole('dialog').or(app.notices.locator('.error'))).toBeVisible();
    await app.page.keyboard.press('Escape');
    await expect(app.editor).toHaveValue(before);
  }
});

test('what was replaced comes back after a reload, by Undo or from another tab @main', async ({ app, context }) => {
  await app.button('Single node').click();
  await app.replace();
  await app.address();
  await app.page.reload();
  await app.button('Undo').click();
  await expect(app.editor).toHaveValue(PAIR);

  const other = await new App(await context.newPage()).visit();
  await other.button('Earlier').click();
  await other.page.getByRole('dialog').getByRole('button', { name: 'Open' }).click();
  await expect(other.editor).toHaveValue(PAIR);
});

test('a text too large for a link is not left without a warning, and is kept', async ({ app, context }) => {
  const large = `${PAIR}# ${randomBytes(40_000).toString('hex')}\n`;
  await app.editor.fill(large);
  await expect(app.notices).toContainText('Save it before you leave');
  await app.page.getByRole('heading', { level: 1 }).click();
  const [warning] = await Promise.all([app.page.waitForEvent('dialog'), app.page.close({ runBeforeUnload: true })]);
  expect(warning.type()).toBe('beforeunload');
  await warning.accept();

  const other = await new App(await context.newPage()).visit();
  await other.button('Earlier').click();
  await other.page.getByRole('dialog').getByRole('button', { name: 'Open' }).click();
  await expect(other.editor).toHaveValue(large);
});

test('a text with a secret in it is not left in the browser', async ({ app }) => {
  await app.editor.fill(
    `${PAIR}addons: {manifests: {a: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: hunter2}}}}\n`,
  );
  await expect(app.problems).toContainText('Secret');
  await app.button('Single node').click();
  await app.replace();
  expect(await app.page.evaluate(() => JSON.stringify({ ...localStorage }))).not.toContain('hunter2');
});
