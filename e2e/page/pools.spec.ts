import { PAIR, expect, test } from './fixtures';

test('a pool is added, checked, given options, drawn and removed', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.button('Add pool').click();
  const dialog = app.page.getByRole('dialog');
  await dialog.getByLabel('Name').fill('Burst');
  await expect(dialog).toContainText('lower-case');
  await dialog.getByLabel('Name').fill('burst');
  await dialog.getByLabel('Addresses').fill('10.244.3.0/24');
  await dialog.getByRole('button', { name: 'Add pool' }).click();

  const addresses = app.field('pools.burst.addresses');
  await expect(addresses).toBeFocused();
  await expect(app.page.getByRole('group', { name: 'Pool burst' })).toContainText('overlaps');
  await addresses.fill('192.168.2.0/24, 192.168.1.100-192.168.1.199');
  await app.button('Options of burst').click();
  await app.page.locator('summary', { hasText: 'Kubelet' }).click();
  await app.field('pools.burst.kubelet.maxPods').fill('50');
  expect((await app.description()).pools).toEqual({
    burst: { addresses: ['192.168.2.0/24', '192.168.1.100-192.168.1.199'], kubelet: { maxPods: 50 } },
  });
  await expect(app.page.locator('.file')).toContainText(/on each member of burst[^]*maxPods: 50/);

  await app.page.getByRole('tab', { name: 'Topology' }).click();
  await expect(app.page.locator('.tier', { hasText: 'Pools' })).toContainText(/burst.*192\.168\.2\.0.*kubelet/);
  await app.page.getByRole('tab', { name: 'Addresses' }).click();
  await expect(app.page.locator('.pool-range')).toHaveCount(2);
  await app.button('Remove burst').click();
  expect(await app.description()).not.toHaveProperty('pools');
});
