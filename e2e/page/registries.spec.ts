import { PAIR, expect, test } from './fixtures';

test('a mirror with a login is added and removed in the form', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.button('Add registry').click();
  const dialog = app.page.getByRole('dialog');
  await dialog.getByLabel('Registry').fill('docker.io');
  await expect(dialog.locator('[type=submit]')).toBeDisabled();
  await dialog.getByLabel('Its mirror').fill('https://registry.example.net:5000/hub');
  await dialog.getByLabel('It wants a login').check();
  await expect(dialog).toContainText('secrets/user/registry.example.net-5000-login');
  await dialog.locator('[type=submit]').click();
  expect((await app.description()).containerd).toEqual({
    registryMirrors: { 'docker.io': ['https://registry.example.net:5000/hub'] },
    registries: { 'registry.example.net:5000': { loginFile: 'secrets/user/registry.example.net-5000-login' } },
  });
  await expect(app.problems.getByText('No problems')).toBeVisible();

  await app.button('Add registry').click();
  await dialog.getByLabel('Registry').fill('docker.io');
  await dialog.getByLabel('Its mirror').fill('https://other.example.net');
  await expect(dialog).toContainText('docker.io has mirrors already');
  await expect(dialog.locator('[type=submit]')).toBeDisabled();
  await app.page.keyboard.press('Escape');

  await app.button('Edit the mirrors of docker.io').click();
  await expect(app.field('containerd.registryMirrors')).toBeFocused();
  await app.button('Remove the mirrors of docker.io').click();
  await app.button('Remove the files of registry.example.net:5000').click();
  expect(await app.text()).toBe(PAIR);
});

test('SSH and the add-ons need no search', async ({ app }) => {
  await app.editor.fill(PAIR);
  await app.field('ssh.jumpHost').fill('ops@bastion.example.net');
  await app.field('addons.loadBalancer.enable').check();
  await expect(app.problems).toContainText('no addresses to hand out');
  await app.field('addons.loadBalancer.addresses').fill('192.168.1.200-192.168.1.220');
  await expect(app.problems.getByText('No problems')).toBeVisible();
  expect(await app.description()).toMatchObject({
    ssh: { jumpHost: ['ops@bastion.example.net'] },
    addons: { loadBalancer: { enable: true, addresses: ['192.168.1.200-192.168.1.220'] } },
  });
});
