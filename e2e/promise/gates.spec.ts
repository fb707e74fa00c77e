/** A gate can pass validation and then leave a program waiting for ever, which only a boot shows. */
import { test, type Bundle, type Description } from '../support/bundle';
import { KUBERNETES_VERSIONS } from '../support/tools';
import { expectWorkingControlPlane, ONE_NODE } from './boot';

/** Turns on every gate of `programs`, then off again each one that an error names. */
async function renderWithMostGates(bundle: Bundle, base: Description, programs: string[]) {
  const featureGates: Record<string, boolean> = { AllAlpha: true, AllBeta: true };
  const description = { ...base, ...Object.fromEntries(programs.map((program) => [program, { featureGates }])) };
  for (;;) {
    try {
      return await bundle.render(description);
    } catch (error) {
      const gate = /^error\b.*?`(\w+)`/m.exec((error as Error).message)?.[1];
      if (!gate || gate in featureGates) throw error;
      featureGates[gate] = false;
    }
  }
}

const CASES = {
  'in the whole control plane': { programs: ['apiserver', 'controllerManager', 'scheduler'] },
  'beside an apiserver with every API and no gate': {
    programs: ['controllerManager', 'scheduler'],
    apiserver: { runtimeConfig: 'api/all=true' },
  },
};

for (const kubernetesVersion of KUBERNETES_VERSIONS) {
  for (const [where, { programs, ...options }] of Object.entries(CASES)) {
    test(`${kubernetesVersion} works with every gate that is accepted ${where} @full`, async ({ bundle }) => {
      await renderWithMostGates(bundle, { kubernetesVersion, nodes: ONE_NODE, ...options }, programs);
      await expectWorkingControlPlane(bundle);
    });
  }
}
