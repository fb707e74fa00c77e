/** `kubeloom open` on booted hosts. The browser runs on the switch, and is worked by the keyboard alone. */
import { chromium as browsers, type Page } from '@playwright/test';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { expectDone } from '../installer/observe';
import { App } from '../page/fixtures';
import { expectAccessibleEverywhere, pressByKeyboard, typeByKeyboard } from '../page/looks';
import { typed } from '../support/commands';
import { expect, forLab, test as withLab } from '../support/lab';
import { Opened } from '../support/open';
import { quote } from '../support/process';
import { chromium } from '../support/tools';

const test = withLab.extend<{ opened: Opened; tab: Page }>({
  opened: async ({ lab }, use) => {
    const command = ['kubeloom', 'open', lab.bundle.folder, '--no-browser', '--timeout', '120'];
    const opened = await Opened.start(lab.command('outside', ...command));
    await use(opened);
    await opened.stop();
  },
  tab: async ({ lab }, use) => {
    const executablePath = join(lab.folder, 'browser');
    const command = lab.command('outside', chromium()!).map(quote).join(' ');
    writeFileSync(executablePath, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
    const browser = await browsers.launch({ executablePath });
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
    await use(await context.newPage());
    await browser.close();
  },
});

test('the page takes an empty folder to Ready nodes, and looks after them', async ({ lab, opened, tab }) => {
  test.setTimeout(25 * 60_000);
  const [cp1, w1] = await lab.boot(['cp1', 'w1']);
  const app = await new App(tab).visit(opened.address);
  const panel = tab.getByRole('dialog');
  const press = (name: string) => pressByKeyboard(app.button(name));
  const see = (view: string) => expectAccessibleEverywhere(tab, view);
  const card = (name: string) => tab.locator('.host').filter({ has: tab.getByRole('heading', { name }) });
  const ends = (words: string) => expect(panel.getByRole('status')).toContainText(words, { timeout: 10 * 60_000 });
  const close = () => pressByKeyboard(panel.getByRole('button', { name: 'Close' }));

  await test.step('a check asks for the host key and the password, and puts problems beside the row', async () => {
    await cp1.run(`echo admin:sesame | chpasswd; echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin`);
    await see('empty');
    await typeByKeyboard(app.editor, stringify(forLab({ nodes: [cp1.node('control-plane')] })));
    await press('Check hosts');
    await expect(panel).toContainText(
      await cp1.run(`ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub | cut -d' ' -f2`),
    );
    await see('host-keys');
    await press('Trust them');
    await typeByKeyboard(panel.getByLabel('Password for sudo'), 'wrong');
    await see('password');
    await press('Use it');
    await expect(app.around('nodes[0].name')).toContainText('sudo wants a password');
    await see('unfit');

    await press('Check hosts');
    await typeByKeyboard(panel.getByLabel('Password for sudo'), 'sesame');
    await press('Use it');
    await ends('Every host is fit');
    await expect(app.around('nodes[0].name')).not.toContainText('sudo');
    expect(existsSync(lab.bundle.path('secrets'))).toBe(false);
  });

  await test.step('a reload neither stops nor repeats the founding', async () => {
    await press('Apply');
    await expect(panel).toContainText('Found the cluster');
    await see('plan');
    await press('Go on');
    await expect(panel.locator('.turns')).toContainText(/cp1\s*at work/);
    await tab.reload();
    await press('Apply');
    await expect(app.notices).toContainText('still at work');
    await press('Show');
    await see('working');
    await ends('The hosts run what cluster.yaml says');
    await expect(panel.getByRole('listitem').filter({ hasText: 'Found the cluster' })).toHaveCount(1);
    await see('done');
    expectDone(
      await typed(lab, await panel.getByRole('group', { name: 'the kubectl command' }).innerText()),
      /cp1 +Ready/,
    );
    await close();
  });

  await test.step('a worker is added in the form', async () => {
    await expect(app.editor).toHaveValue(readFileSync(lab.bundle.path('cluster.yaml'), 'utf8'));
    await press('Add node');
    await typeByKeyboard(app.field('nodes[1].name'), 'w1');
    await typeByKeyboard(app.field('nodes[1].address'), w1.address);
    await press('Apply');
    await press('Trust them');
    await press('Go on');
    await ends('The hosts run');
    await close();
    await expect(app.preview).toContainText('2 of 2 nodes ready, no problems');
    await expect(card('w1')).toContainText(/ready\s*1\.\d+\.\d+\s*certificates to \d{4}-\d\d-\d\d(?!T)/);
    await lab.kubectl.nodesReady('cp1', 'w1');
    await see('healthy');
  });

  await test.step('an edit by hand shows, and a stopped host turns red', async () => {
    await w1.run('echo "# mine" >>/etc/systemd/system/kube-proxy.service');
    await expect(card('w1')).toContainText('differs');
    await w1.powerOff();
    await expect(card('w1')).toContainText('unreachable');
    await expect(app.preview.getByRole('status')).toContainText(/1 of 2 nodes ready.*see w1/);
    await expect(app.notices).not.toContainText('The hosts run');
    await expect(card('w1')).toHaveCSS('border-color', 'rgb(179, 38, 30)');
    await see('stopped');
    await w1.powerOn();
    await expect(app.preview).toContainText('2 of 2 nodes ready');
  });

  await test.step("the doctor's finding stands on its link", async () => {
    await w1.run(`nft 'add table inet mine; add chain inet mine in { type filter hook input priority 0; }
      add rule inet mine in ip saddr ${cp1.address} tcp dport 10250 drop'`);
    await press('Doctor');
    await ends('Found');
    await close();
    await expect(app.preview.locator('.link-ends').first()).toHaveText(/cp1\s*w1/);
    await expect(app.preview).toContainText(':10250');
    await see('broken-link');
    await w1.run('nft delete table inet mine');
  });

  await test.step('a bad change is shown as a diff, and undone', async () => {
    await cp1.write('/etc/broken.yaml', 'not: [a policy');
    await typeByKeyboard(
      app.editor,
      `${await app.text()}apiserver: {extraOpts: {audit-policy-file: /etc/broken.yaml}}\n`,
    );
    await press('Apply');
    await pressByKeyboard(panel.locator('summary').first());
    await expect(panel.locator('.line.changed', { hasText: '--audit-policy-file=/etc/broken.yaml' })).toBeVisible();
    await see('diff');
    await press('Go on');
    await ends('Not all is in order');
    await expect(panel).toContainText(/cp1 was put back[^]*broken\.yaml/);
    await see('undone');
    expect(await cp1.run('cat /etc/systemd/system/kube-apiserver.service')).not.toContain('broken');

    await press('Undo');
    await press('Apply');
    await press('Go on');
    await ends('The hosts run');
    await close();
  });

  await test.step('a backup opens with its passphrase', async () => {
    await press('Back up');
    for (const label of ['Passphrase', 'The same again']) await typeByKeyboard(panel.getByLabel(label), 'words');
    await see('backup');
    await press('Write the backup');
    await ends('The backup is');
    const file = await panel.getByRole('status').locator('code').innerText();
    expect(file).toMatch(/bundle-\d{4}-\d\d-\d\d-1\.age$/);
    const { said } = await typed(lab, `KUBELOOM_PASSPHRASE=words setsid -w kubeloom restore ${file} -o other`);
    expect(said).toContain('This backup of lab');
    await close();
  });

  await test.step('the keys are replaced', async () => {
    const authority = () => readFileSync(lab.bundle.path('secrets/ca/ca.crt'), 'utf8');
    const before = authority();
    await press('Rotate keys');
    await expect(panel).toContainText('restarts the services');
    await see('rotation');
    await press('Replace the keys');
    await ends('The keys are replaced');
    expect(authority()).not.toContain(before);
    await close();
    await expect(app.preview).toContainText('2 of 2 nodes ready, no problems');
  });

  await test.step('a host leaves only when the word is typed', async () => {
    await press('Remove w1');
    for (const [word, ending] of [
      ['yes', 'Nothing was changed'],
      ['remove', 'The hosts run'],
    ]) {
      await press('Apply');
      await press('Go on');
      await typeByKeyboard(panel.getByLabel('Type remove to agree'), word);
      await press('Remove');
      await ends(ending);
    }
    expect(await lab.kubectl.field('nodes', '.items[*].metadata.name')).toBe('cp1');
  });
});
