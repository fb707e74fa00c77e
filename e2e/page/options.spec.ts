import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { NEWEST, REPOSITORY } from '../support/tools';
import { PAIR, expect, test } from './fixtures';

test('each example is a preset without errors, on the newest release that is booted', async ({ app }) => {
  const presets = app.page.getByRole('group', { name: 'Presets' }).getByRole('button');
  await expect(presets).toHaveCount(
    readdirSync(join(REPOSITORY, 'examples')).filter((f) => f.endsWith('.yaml')).length,
  );
  for (const preset of await presets.all()) {
    await preset.click();
    await expect(preset).toHaveAttribute('aria-pressed', 'true');
    await expect(app.page.locator('[aria-invalid]')).toHaveCount(0);
    await expect(app.preview).not.toContainText('Stale');
    await expect(app.page.getByLabel('Kubernetes release')).toHaveValue(NEWEST);
  }
});

test('the picker gives each release its end of life, and one that is past it gets a warning', async ({ app }) => {
  const picker = app.page.getByLabel('Kubernetes release');
  await picker.selectOption(await picker.getByText(/^1\.34: .* 2026-10-27$/).innerText());
  await expect(app.field('kubernetesVersion')).toHaveValue(/^1\.34\./);
  await expect(app.page.getByText('Kubernetes 1.34 reached its end of life on 2026-10-27').first()).toBeVisible();
});

test('an option is two keystrokes and a word away', async ({ app }) => {
  for (const [word, path] of [
    ['--service-node-port-range', 'apiserver.nodePorts.first'],
    ['extrasans', 'apiserver.extraSANs'],
    ['cilium', 'podNetwork'],
    ['vip', 'keepalived.virtualAddress'],
  ] as const) {
    await app.page.getByRole('heading', { level: 1 }).click();
    await app.page.keyboard.type(`/${word}\n`);
    await expect(app.page.locator(':focus')).toHaveAttribute('name', path);
  }
});

test('every option of the JSON Schema has a field', async ({ app, request }) => {
  type Schema = { properties?: Record<string, Schema> };
  const root = (await (await request.get('schema.json')).json()) as Schema;
  const leaves = ({ properties }: Schema, path: string): string[] =>
    properties
      ? Object.entries(properties).flatMap(([key, inner]) => leaves(inner, `${path}.${key}`))
      : [path.slice(1)];
  const options = leaves(root, '').filter((key) => !['nodes', 'groups', 'pools'].includes(key));
  expect(options.length).toBeGreaterThan(100);

  for (const section of await app.page.locator('.section > summary').all()) await section.click();
  const names = await app.page
    .locator('.field [name]')
    .evaluateAll((all) => all.map((one) => one.getAttribute('name')));
  expect(names.sort()).toEqual(options.sort());
});

test('a field shows its effective value, where that comes from, and a reset', async ({ app }) => {
  await app.editor.fill(PAIR);
  await expect(app.field('apiserverAddress')).toHaveAttribute('placeholder', 'https://192.168.1.10:6443');
  await expect(app.around('apiserverAddress')).toContainText('derived');

  await app.search('apiserver.securePort');
  await expect(app.around('apiserver.securePort')).toContainText('default');
  await app.field('apiserver.securePort').fill('7443');
  await expect(app.around('apiserver.securePort')).toContainText('set here');
  await app.button('Reset apiserver.securePort').click();
  await expect(app.field('apiserver.securePort')).toHaveValue('');
  await expect(app.editor).toHaveValue(PAIR);
});

test('lists, maps, taints, gates, switches, flags and YAML each have their control @main', async ({ app }) => {
  await app.editor.fill(PAIR);
  const type = async (path: string, ...cells: string[]) => {
    await app.search(path);
    await app.field(path).click();
    for (const cell of cells) await app.page.keyboard.type(cell).then(() => app.page.keyboard.press('Tab'));
  };
  await type('apiserver.extraSANs', 'a.example.net', '', 'b.example.net', '', 'c.example.net');
  await app.button('Remove row 2 of apiserver.extraSANs').click();
  await type('kubelet.labels', 'zone', 'no', '', 'zone-group', '1');
  await type('kubelet.taints', 'gpu', 'only');
  await app.page.getByLabel('kubelet.taints, effect 1').selectOption('NoExecute');
  await type('scheduler.extraOpts', '--kube-api-qps 80');
  await type('kubelet.extraConfig', 'podPidsLimit: 4096');

  await type('featureGates', 'ContextualLogging');
  const offered = await app
    .field('featureGates')
    .evaluate((input: HTMLInputElement) => [...input.list!.options].map((o) => o.value));
  expect(offered).toContain('ContextualLogging');
  await app.search('scheduler.leaderElect');
  await app.field('scheduler.leaderElect').uncheck();

  expect(await app.description()).toMatchObject({
    apiserver: { extraSANs: ['a.example.net', 'c.example.net'] },
    kubelet: {
      labels: { zone: 'no', 'zone-group': '1' },
      taints: ['gpu=only:NoExecute'],
      extraConfig: { podPidsLimit: 4096 },
    },
    scheduler: { extraOpts: '--kube-api-qps 80', leaderElect: false },
    featureGates: { ContextualLogging: true },
  });
  await expect(app.page.locator('[aria-invalid]')).toHaveCount(0);
});
