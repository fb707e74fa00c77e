import { test } from '@playwright/test';
import { cached, KUBERNETES_VERSIONS } from '../support/tools';
import { ETCD_VERSIONS, needing, runTool } from './programs';

for (const [project, versions] of Object.entries({ kubernetes: KUBERNETES_VERSIONS, etcd: ETCD_VERSIONS })) {
  for (const version of versions) {
    test(`the catalogue is what the programs of ${project} ${version} say`, needing(version), async () => {
      await runTool('catalogue', 'check', cached(`${project}-${version}`));
    });
  }
}
