import { zipSync } from 'fflate';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from './fixtures';

const INVENTORY = `[kube_control_plane]
m1 ansible_host=10.1.0.10 ansible_password=hunter2
[kube_node]
n1 ansible_host=10.1.0.21
`;

const KUBEADM = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
networking: {serviceSubnet: 10.77.0.0/16}
`;

test('dropped files of other tools merge into a description, and stay in the browser', async ({ app }) => {
  const methods = new Set<string>();
  app.page.context().on('request', (request) => methods.add(request.method()));
  await app.drop({ name: 'hosts.ini', contents: INVENTORY }, { name: 'kubeadm.yaml', contents: KUBEADM });
  await expect(app.field('serviceCidr')).toHaveValue('10.77.0.0/16');
  await expect(app.field('nodes[1].address')).toHaveValue('10.1.0.21');
  await expect(app.notices).toContainText(/hosts.ini:2.*ansible_password/);
  expect(await app.page.content()).not.toContain('hunter2');
  expect([...methods]).toEqual(['GET']);
});

test('pasted text is imported, and what is missing shows as a problem @main', async ({ app }) => {
  await app.paste(app.page.locator('body'), KUBEADM);
  await expect(app.field('serviceCidr')).toHaveValue('10.77.0.0/16');
  await expect(app.problems).toContainText('no nodes');
});

test('a file of another kind is told so, and nothing is lost', async ({ app }) => {
  const before = await app.editor.inputValue();
  await app.drop({ name: 'photo.png', contents: Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]) });
  await expect(app.notices).toContainText('Nothing could be imported from photo.png');
  await expect(app.editor).toHaveValue(before);
});

const FOLDER = {
  'site/hosts.ini': INVENTORY,
  'site/group_vars/kube_node/main.yml': "node_taints: ['gpu:NoExecute']\n",
  'site/group_vars/all/all.yml': 'a: 1\nb: 2\nc: 3\nkube_oidc_auth: true\n',
  'site/.git/config': '[core]\n',
};

for (const way of ['picked', 'dropped', 'zipped']) {
  test(`an inventory's folder is ${way}, and its remarks can be read and copied`, async ({ app, context }, info) => {
    for (const [path, text] of Object.entries(FOLDER)) {
      mkdirSync(dirname(info.outputPath(path)), { recursive: true });
      writeFileSync(info.outputPath(path), text);
    }
    if (way === 'picked') {
      const [chooser] = await Promise.all([app.page.waitForEvent('filechooser'), app.button('Open folder').click()]);
      await chooser.setFiles(info.outputPath('site'));
    } else if (way === 'dropped') {
      // Only the browser's own drag has folders in it.
      const browser = await context.newCDPSession(app.page);
      const data = { items: [], files: [info.outputPath('site')], dragOperationsMask: 1 };
      for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
        await browser.send('Input.dispatchDragEvent', { type, x: 400, y: 300, data });
    } else {
      const files = Object.entries(FOLDER).map(([path, text]) => [path, Buffer.from(text)] as const);
      await app.drop({ name: 'site.zip', contents: Buffer.from(zipSync(Object.fromEntries(files))) });
    }
    await expect(app.field('nodes[1].name')).toHaveValue('n1');
    const description = await app.description();
    expect(description.nodes[1]).toHaveProperty('kubelet.taints', ['gpu:NoExecute']);
    expect(description).not.toHaveProperty('kubelet');

    await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    await app.button('Read all 5').click();
    await app.button('Copy the list').click();
    await expect(app.button('Copy the list')).toHaveText('Copied');
    expect(await app.page.evaluate(() => navigator.clipboard.readText())).toMatch(
      /^\S*all.yml:4: `kube_oidc_auth`(.*\n){5}$/,
    );
  });
}
