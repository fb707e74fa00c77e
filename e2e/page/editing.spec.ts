import { PAIR, clusterOf, expect, test } from './fixtures';

const COMMENTED = `# Rack 4. Ask before changing.
name: demo
serviceCidr:   10.96.0.0/16   # agreed with the network team
x-owner: {team: platform}

nodes:
  # the old Dell
  - name: cp1
    address: 192.168.1.10 # static
    roles: [control-plane, worker]
    rack: 4
`;

test('a form edit changes only that value in the text @main', async ({ app }) => {
  await app.editor.fill(COMMENTED);
  await expect(app.field('nodes[0].name')).toHaveValue('cp1');
  await app.field('serviceCidr').clear();
  await app.field('serviceCidr').pressSequentially('10.32.0.0/24');
  await app.field('nodes[0].address').fill('192.168.1.11');
  await expect(app.editor).toHaveValue(COMMENTED.replace('10.96.0.0/16', '10.32.0.0/24').replace('1.10 ', '1.11 '));
});

test('retyping a list keeps its comments, and clearing a field leaves nothing behind', async ({ app }) => {
  const text = `clusterCidr: # pods
  # the old range
  - 10.1.0.0/16 # agreed
  - fd00:1::/56 # new
${PAIR}`;
  await app.editor.fill(`kubelet:\n  maxPods: 50\n${text}`);
  await app.field('clusterCidr').clear();
  await app.field('clusterCidr').pressSequentially('10.2.0.0/16, fd00:1::/56');
  await app.search('kubelet.maxPods');
  await app.field('kubelet.maxPods').clear();
  await expect(app.editor).toHaveValue(text.replace('10.1.', '10.2.'));
});

test('undo and redo cover the form and the text @main', async ({ app }) => {
  const preset = await app.editor.inputValue();
  await app.editor.fill(PAIR);
  await app.field('name').fill('other');
  await app.page.keyboard.press('Control+z');
  await expect(app.field('name')).toHaveValue('demo');
  await app.button('Undo').click();
  await expect(app.editor).toHaveValue(preset);
  await expect(app.button('Undo')).toBeDisabled();
  await app.button('Redo').click();
  await app.editor.press('Control+Shift+z');
  await expect(app.editor).toHaveValue(PAIR.replace('demo', 'other'));
});

test('a problem shows beside its field and in the list, and one click fixes it @main', async ({ app }) => {
  await app.field('clusterCidr').fill('172.20.5.0/16');
  await expect(app.around('clusterCidr')).toContainText('172.20.0.0/16');
  await expect(app.field('clusterCidr')).toHaveAccessibleDescription(/172\.20\.0\.0\/16/);
  await app.problems.getByRole('button', { name: 'Use 172.20.0.0/16' }).click();
  await expect(app.field('clusterCidr')).toHaveValue('172.20.0.0/16');
  await expect(app.field('clusterCidr')).toBeFocused();
  await expect(app.problems.getByText('No problems')).toBeVisible();
});

test('the list leads to a folded field, or to the line where there is none', async ({ app }) => {
  await app.editor.fill(`${PAIR}scheduler: {port: nine}\nserviceCdir: 10.0.0.0/24\n`);
  await app.problems.getByRole('button', { name: 'scheduler.port' }).click();
  await expect(app.field('scheduler.port')).toBeFocused();
  await app.problems.getByRole('button', { name: 'serviceCdir, line 6' }).click();
  await expect(app.editor).toBeFocused();
  await app.page.keyboard.type('#');
  await expect(app.editor).toHaveValue(/\n#serviceCdir/);
});

test('half-typed input is kept, and the last good preview stays, marked as stale', async ({ app }) => {
  const before = await app.shownFile();
  await app.search('kubelet.extraConfig');
  await app.field('kubelet.extraConfig').fill('evictionHard: {memory');
  await app.search('');
  await app.field('nodes[0].address').fill('192.168.');
  await expect(app.preview).toContainText('Stale');
  expect(await app.shownFile()).toEqual(before);

  await app.page.reload();
  await expect(app.field('nodes[0].address')).toHaveValue('192.168.');
  await app.search('kubelet.extraConfig');
  await expect(app.field('kubelet.extraConfig')).toHaveValue('evictionHard: {memory');
});

test('the form waits while the text is not YAML', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.editor.press('Control+End');
  await app.page.keyboard.type('proxy: {');
  await expect(app.field('name')).toBeDisabled();
  await expect(app.field('name')).toHaveValue('demo');
  await app.page.keyboard.type('}');
  await expect(app.field('name')).toBeEnabled();
});

test('a file is opened, dropped and saved, with its defaults pinned @main', async ({ app }) => {
  await app.open({
    name: 'a.yaml',
    contents: Buffer.from(`\ufeff# mine\r\n${PAIR.replaceAll('\n', '\r\n')}`, 'utf16le'),
  });
  await expect(app.editor).toHaveValue(`# mine\n${PAIR}`);
  const { name, contents } = await app.saved('Save');
  expect(name).toBe('demo.yaml');
  const [comment, ...rest] = contents.toString().split('\n');
  expect(rest.join('\n')).toMatch(/^# mine\nname: demo\n(.*\n)*serviceCidr: 10.96.0.0\/16\n/);
  const schema = await app.page.request.get(comment.replace('# yaml-language-server: $schema=', ''));
  expect(await schema.json()).toHaveProperty('properties.nodes');

  await app.drop({ name: 'b.json', contents: '{"name": "json", "nodes": []}' });
  await app.replace();
  await app.button('Add node').click();
  expect(JSON.parse(await app.text())).toMatchObject({ name: 'json', nodes: [{ name: 'cp1' }] });
});

test('user text stays text', async ({ app }) => {
  const markup = '<img src=x onerror=alert(1)>';
  await app.editor.fill(`${PAIR}# ${markup}\nscheduler: {extraOpts: "--config='/${markup}'"}\n`);
  await app.field('nodes[1].name').fill(markup);
  await expect(app.problems).toContainText(markup);
  await app.page.getByRole('tab', { name: 'Topology' }).click();
  await expect(app.page.locator('main img')).toHaveCount(0);
});

test('the editor has coloured every line in sight, however it came into sight @main', async ({ app, page }) => {
  const frame = page.locator('.editor');
  const paintedHeight = () =>
    frame.evaluate((frame) => {
      const [sight, painted] = [frame, frame.querySelector('.painted')!].map((it) => it.getBoundingClientRect());
      return { above: sight.top + 8 - painted.top, below: painted.bottom - sight.bottom };
    });
  const expectFull = () =>
    expect.poll(async () => Math.min(...Object.values(await paintedHeight()))).toBeGreaterThanOrEqual(0);
  await app.open({ name: 'long.yaml', contents: clusterOf(200) });
  await expectFull();
  await frame.evaluate((frame) => (frame.scrollTop = 2000));
  await expect(frame.locator('.line[data-number="101"]')).toContainText('name: n97,');
  await expectFull();
  await app.button('Hide').click();
  await page.setViewportSize({ width: 1950, height: 1300 });
  await app.button('Show').click();
  await expectFull();
});
