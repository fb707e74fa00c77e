import { PAIR, expect, fragmentOf, test, type App } from './fixtures';
import { expectAccessible, tabTo } from './looks';

/** Each view, reached from the one before. */
const VIEWS: Record<string, (app: App) => Promise<unknown>> = {
  start: async () => {},
  download: (app) => app.download(),
  plan: async (app) => {
    await app.button('Download bundle').click();
    const earlier = await app.download('None: nothing is installed yet');
    await app.page.reload();
    await app.drop(earlier);
    await expect(app.notices).toContainText('keeps the keys');
    await app.field('kubernetesVersion').fill('1.37.99');
    await app.button('Download bundle').click();
    await app.panel.locator('summary').first().click();
  },
  steps: (app) => app.download('Go on with this plan'),
  installed: (app) => app.button('Download bundle').click(),
  replace: (app) => app.page.keyboard.press('Escape').then(() => app.button('Single node').click()),
  rows: async (app) => {
    await app.button('Cancel').click();
    await app.paste(
      app.page.locator('body'),
      'Rack,Device,LAN IP\na,storage-node-01,192.168.1.31\na,worker1,192.168.1.21\n',
    );
    await expect(app.button('Add 1 node')).toBeEnabled();
  },
  selection: async (app) => {
    await app.button('Add 1 node').click();
    await app.page.getByLabel('Select all nodes').check();
    await app.field('nodes[1].address').fill('192.168.1.10');
  },
  share: (app) => app.page.keyboard.press('Escape').then(() => app.button('Share').click()),
  range: (app) => app.page.keyboard.press('Escape').then(() => app.button('Add a range').click()),
  registry: (app) => app.page.keyboard.press('Escape').then(() => app.button('Add registry').click()),
  topology: async (app) => {
    await app.page.keyboard.press('Escape');
    await app.page.getByRole('tab', { name: 'Topology' }).click();
  },
  addresses: async (app) => {
    await app.field('clusterCidr').fill('10.0.0.0/8');
    await app.page.getByRole('tab', { name: 'Addresses' }).click();
  },
  overrides: async (app) => {
    await app.page.getByRole('tab', { name: 'Files' }).click();
    await app
      .button(/^Options of /)
      .last()
      .click();
    await app.page.locator('summary', { hasText: /^kubelet/i }).click();
  },
  search: (app) => app.search('taint'),
  imported: async (app) => {
    await app.drop({
      name: 'hosts.ini',
      contents: '[kube_node]\nw1 ip=10.0.0.1 a=1 b=2 c=3 kube_oidc_auth=true\nw2\n',
    });
    await app.replace();
    await expect(app.notices).toContainText('kube_oidc_auth');
  },
  remarks: (app) => app.button('Read all 4').click(),
  earlier: (app) => app.page.keyboard.press('Escape').then(() => app.button('Earlier').click()),
  sensitive: async (app) => {
    await app.page.keyboard.press('Escape');
    await app.page.goto(fragmentOf(`${PAIR}downloads: {mirror: "https://mirror.example.net"}\n`));
    await expect(app.field('nodes[0].name')).toHaveValue('cp1');
    await app.button('Download bundle').click();
  },
};

for (const [colorScheme, width] of [
  ['light', 1440],
  ['dark', 1440],
  ['light', 360],
] as const) {
  test.describe(`${colorScheme}, ${width} px wide`, () => {
    test.use({ colorScheme, viewport: { width, height: 900 } });

    test('no view breaks a rule of axe, or scrolls sideways', async ({ app }) => {
      test.slow();
      for (const [view, reach] of Object.entries(VIEWS)) {
        await reach(app);
        await expectAccessible(app.page, view);
      }
    });
  });
}

test('the theme can be switched, and is remembered', async ({ app }) => {
  await app.button('Switch between light and dark').click();
  await app.page.reload();
  await expect(app.page.locator('html')).toHaveCSS('color-scheme', 'dark');
});

test('the keyboard alone edits a node, changes tabs and downloads', async ({ app }) => {
  const { keyboard } = app.page;
  await tabTo(app.field('nodes[2].name'));
  await keyboard.type('typed');
  await tabTo(app.page.getByRole('tab', { name: 'Files' }));
  await keyboard.press('ArrowRight');
  await expect(app.preview.getByRole('heading', { name: 'typed' })).toBeVisible();

  await tabTo(app.button('Download bundle'));
  await Promise.all([app.page.waitForEvent('download'), keyboard.press('Enter')]);
  await keyboard.press('Escape');
  await expect(app.panel).toBeHidden();
  await expect(app.button('Download bundle')).toBeFocused();
});
