import { PAIR, clusterOf, expect, test } from './fixtures';

test.beforeEach(({ app }) => app.editor.fill(PAIR));

test('nodes are added, duplicated and removed @main', async ({ app }) => {
  await app.button('Add node').click();
  await expect(app.field('nodes[2].name')).toBeFocused();
  await app.button('Duplicate cp1').click();
  await app.button('Remove w1').click();
  await app.around('nodes[1].name').getByLabel('worker').check();
  expect((await app.description()).nodes).toEqual([
    { name: 'cp1', address: '192.168.1.10', roles: ['control-plane'] },
    { name: 'cp2', address: '192.168.1.11', roles: ['control-plane', 'worker'] },
    { name: 'w2', address: '192.168.1.22', roles: ['worker'] },
  ]);
  await expect(app.field('nodes[2].name')).toHaveValue('w2');
});

test('a double click removes one node', async ({ app }) => {
  await app.button('Add node').click();
  await app.button('Remove w1').dblclick({ delay: 60 });
  expect((await app.description()).nodes).toMatchObject([{ name: 'cp1' }, { name: 'w2' }]);
});

test('a range of nodes is added', async ({ app }) => {
  await app.button('Add a range').click();
  await app.page.getByLabel('Names').fill('worker-[01-20]');
  await expect(app.button('Add')).toBeDisabled();
  await app.page.getByLabel('First address').fill('10.0.0.21');
  await app.button('Add 20 nodes').click();
  const { nodes } = await app.description();
  expect(nodes).toHaveLength(22);
  expect(nodes[21]).toEqual({ name: 'worker-20', address: '10.0.0.40', roles: ['worker'] });
});

test('rows from a spreadsheet are pasted into the table, or into its dialog @main', async ({ app }) => {
  await app.paste(app.field('nodes[1].name'), 'w2\t192.168.1.22\tworker\r\nw3\t192.168.1.23\tworker\r\n');
  await app.button('Add 2 nodes').click();
  await expect(app.field('nodes[3].address')).toHaveValue('192.168.1.23');
  await expect(app.field('nodes[1].name')).toHaveValue('w1');

  await app.button('Paste rows').click();
  await app.page.getByRole('textbox', { name: 'Rows' }).fill('Role;IP;Hostname\nworker;192.168.1.24;w4\n');
  await app.button('Add 1 node').click();
  expect((await app.description()).nodes[4]).toEqual({ name: 'w4', address: '192.168.1.24', roles: ['worker'] });
});

test('rows that are pasted beside the table are shown as they were read, and then added', async ({ app }) => {
  const rows = Array.from({ length: 20 }, (_, row) => `192.168.1.${101 + row} node${row + 1}\n`);
  await app.paste(app.page.locator('.node-head'), `127.0.0.1 localhost\n192.168.1.10 cp1\n${rows.join('')}`);
  const table = app.page.getByRole('group', { name: 'As it was read' });
  await expect(table.getByRole('row', { name: 'cp1' })).toContainText('already the node cp1');
  await expect(app.page.getByLabel('Role for the 20 rows without one')).toHaveValue('worker');
  await expect(app.editor).toHaveValue(PAIR);
  await app.button('Add 20 nodes').click();
  await expect(app.problems.getByText('No problems')).toBeVisible();
  expect((await app.description()).nodes.at(-1)).toEqual({
    name: 'node20',
    address: '192.168.1.120',
    roles: ['worker'],
  });
  await app.button('Undo').click();
  await expect(app.editor).toHaveValue(PAIR);
});

test("a column's meaning is corrected before its rows take the table's place", async ({ app }) => {
  await app.drop({ name: 'hosts.csv', contents: 'alpha,sn-1,10.0.0.1,edge,master\nbeta,sn-2,10.0.0.2,edge,worker\n' });
  await app.page.getByLabel('Column 1').selectOption('name');
  await expect(app.page.getByLabel('Column 2')).toHaveValue('');
  await app.page.getByLabel('Column 4').selectOption('groups');
  await app.page.getByLabel('Remove the 2 nodes').check();
  await app.button('Add 2 nodes').click();
  expect(await app.description()).toEqual({
    name: 'demo',
    groups: { edge: {} },
    nodes: [
      { name: 'alpha', address: '10.0.0.1', roles: ['control-plane'], groups: ['edge'] },
      { name: 'beta', address: '10.0.0.2', roles: ['worker'], groups: ['edge'] },
    ],
  });
});

test('several nodes are edited at once', async ({ app }) => {
  await app.editor.fill(clusterOf(40));
  await app.page.getByLabel('Filter nodes').fill('n3');
  await app.page.getByLabel('Select all nodes').check();
  await app.page.getByLabel('Select n3', { exact: true }).uncheck();
  const bar = app.page.getByRole('group', { name: 'Selected nodes' });
  await bar.getByLabel('etcd').check();
  await bar.getByLabel('Group of').fill('rack3');
  await app.button('Put in').click();
  const { nodes } = await app.description();
  expect(nodes.filter((node) => node.groups)).toEqual(nodes.slice(30));
  expect(nodes[39]).toMatchObject({ roles: ['worker', 'etcd'], groups: ['rack3'] });
  await app.button('Remove them').click();
  expect((await app.description()).nodes).toEqual(nodes.slice(0, 30));
});

test('the open options and the preview stay with their node when others move it', async ({ app }) => {
  await app.button('Options of w1').click();
  await app.showFile('w1', '/kubelet.service');
  await app.button('Duplicate cp1').click();
  await expect(app.page.getByLabel('Options for').locator(':checked')).toHaveText('node w1');
  expect((await app.shownFile()).path).toMatch(/^nodes\/w1\//);
  await app.search('oidc.clientId');
  await expect(app.field('apiserver.oidc.clientId')).toBeVisible();
});

test('with many errors, a problem leads to its own row and the page keeps its height', async ({ app }) => {
  await app.editor.fill(clusterOf(48).replace(/172\.16\.0\.(\d*[02468]),/g, '172.16.0.$1x,'));
  await app.problems.getByRole('button', { name: 'n41: address' }).click();
  await expect(app.field('nodes[41].address')).toBeFocused();
  await expect(app.field('nodes[41].address')).toBeInViewport();
  expect(await app.page.evaluate(() => document.documentElement.scrollHeight - innerHeight)).toBe(0);
});

for (const width of [1280, 360]) {
  test(`at ${width} px, no name, address or error is cut`, async ({ app }) => {
    await app.page.setViewportSize({ width, height: 720 });
    for (const name of ['k8s-node-01', 'k8s-worker-rack2-01.lan']) {
      await app.editor.fill(clusterOf(9).replace('n8, address: 172.16.0.9', `${name}, address: 192.168.100.255`));
      await expect(app.around('nodes[8].name').locator('.problem')).toBeVisible();
      const cut = await app.page
        .locator('.nodes, .nodes div, .nodes input[type=text]')
        .evaluateAll((all) =>
          all
            .filter((box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 1)
            .map((box) => box.outerHTML.slice(0, 120)),
        );
      expect(cut).toEqual([]);
    }
  });
}

test('a group overrides the cluster, and a node its group', async ({ app }) => {
  await app.field('nodes[1].groups').fill('gpu');
  await app.around('nodes[1].groups').getByRole('button', { name: 'Create group gpu' }).click();
  await app.search('kubelet.verbosity');
  await app.page.getByLabel('Options for').selectOption('group gpu');
  await app.field('groups.gpu.kubelet.verbosity').fill('3');

  await app.button('Back to the form').click();
  await app.search('kubelet.verbosity');
  await app.page.getByLabel('Options for').selectOption('node w1');
  const own = 'nodes[1].kubelet.verbosity';
  await expect(app.around(own)).toContainText('from group gpu');
  await expect(app.field(own)).toHaveAttribute('placeholder', '3');
  await app.field(own).fill('5');
  expect(await app.description()).toMatchObject({
    groups: { gpu: { kubelet: { verbosity: 3 } } },
    nodes: [{}, { groups: ['gpu'], kubelet: { verbosity: 5 } }],
  });

  await app.button('Reset kubelet.verbosity').click();
  expect((await app.description()).nodes[1]).not.toHaveProperty('kubelet');
});

test('a group is made and removed from the options', async ({ app }) => {
  await app.button('New group').click();
  await app.page.getByRole('dialog').getByLabel('Name').fill('edge');
  await app.page.keyboard.press('Enter');
  await expect(app.page.getByLabel('Options for')).toHaveValue('groups.edge');
  await app.button('Remove group').click();
  await expect(app.page.getByLabel('Options for')).toHaveValue('');
  await expect(app.editor).toHaveValue(PAIR);
});

test('of 5,000 nodes few are drawn, and any can be reached and edited', async ({ app }) => {
  await app.open({ name: 'large.yaml', contents: clusterOf(5000) });
  await app.replace();
  await expect(app.page.getByText('5,000 nodes')).toBeVisible();
  expect(await app.page.locator('.node').count()).toBeLessThan(50);

  await app.page.getByLabel('Nodes shown').selectOption('4976 to 5000');
  await app.field('nodes[4999].name').press('End');
  await app.page.keyboard.type('-last!');
  await expect(app.problems).toContainText('n4999-last!');
  await expect(app.field('nodes[4999].name')).toHaveValue('n4999-last!');

  await app.page.getByLabel('Filter nodes').fill('n2500');
  await expect(app.page.locator('.node')).toHaveCount(1);
  await app.problems.getByRole('button', { name: 'n4999-last!: name' }).click();
  await expect(app.field('nodes[4999].name')).toBeFocused();

  await app.page.reload();
  await expect(app.problems).toContainText('n4999-last!');
});
