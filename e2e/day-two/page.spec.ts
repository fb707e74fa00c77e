/** The page's bundles and the commands that it prints, on booted hosts. */
import { mergeTests } from '@playwright/test';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { test as withPage, type Zip } from '../page/fixtures';
import { restartsDuring } from '../installer/observe';
import { expect, forLab, test as withLab } from '../support/lab';
import { chromium } from '../support/tools';

const test = mergeTests(withLab, withPage);

test.use({ launchOptions: { executablePath: chromium() } });

test("the page's bundle is installed, and then changed, by the commands that it shows", async ({ app, lab }) => {
  const [cp1, w1, w2] = await lab.boot(['cp1', 'w1', 'w2']);
  const follow = (zip: Zip, commands: string[]) => {
    writeFileSync(join(lab.folder, zip.name), zip.contents);
    return lab.run(['set -e; cd; exec 2>&1', ...commands].join('\n'));
  };
  await app.editor.fill(stringify(forLab({ nodes: [cp1.node(['control-plane', 'worker']), w1.node('worker')] })));
  const first = await app.download();
  // The last command watches the nodes, and never ends.
  await follow(first, (await app.commands()).slice(0, -1));
  symlinkSync(join(lab.folder, first.name.replace(/\.zip$/, ''), 'lab'), lab.bundle.folder);
  await lab.kubectl.nodesReady('cp1', 'w1');

  await app.button('Remove w1').click();
  await app.paste(app.page.locator('body'), `${w2.address} w2`);
  await app.button('Add 1 node').click();
  await app.search('scheduler.verbosity');
  await app.field('scheduler.verbosity').fill('3');
  await app.planFrom(first);
  const second = await app.download('Go on with this plan');
  const commands = await app.commands();
  const { cp1: restarted } = await restartsDuring([cp1], () => follow(second, commands));

  expect(restarted).toContain('kube-scheduler.service');
  expect(restarted).not.toContain('kube-apiserver.service');
  await lab.kubectl.nodesReady('cp1', 'w2');
  expect(await lab.kubectl.field('nodes', '.items[*].metadata.name')).toBe('cp1 w2');
  expect((await w1.attempt('test -e /etc/kubernetes/pki/kubelet.key')).status).toBe(1);
});
