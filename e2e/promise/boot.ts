import { expect } from '@playwright/test';
import type { Bundle } from '../support/bundle';
import { ControlPlane } from '../support/control-plane';

export const ONE_NODE = [{ name: 'a', address: '192.168.1.10', roles: 'control-plane, worker' }];

/** Boots that node's control plane, until the controllers work and the scheduler leads. */
export async function expectWorkingControlPlane(bundle: Bundle): Promise<void> {
  const host = await ControlPlane.create(bundle, 'a');
  try {
    await host.startAll();
    await host.until(() => host.admin.run('get', 'serviceaccount', 'default'));
    // The scheduler seeks its lease only once it has listed all that it watches.
    const holder = () => host.admin.field('lease/kube-scheduler', '.spec.holderIdentity', '-n', 'kube-system');
    await host.until(async () => expect(await holder()).not.toBe(''));
  } finally {
    await host.stop();
  }
}
