/** A number can pass validation and then keep a program from working, as a timeout of zero does. Only a boot shows that. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test, type Bundle, type Options } from '../support/bundle';
import { attempt } from '../support/process';
import { KUBELOOM, KUBERNETES_VERSIONS, NEWEST, REPOSITORY } from '../support/tools';
import { expectWorkingControlPlane, ONE_NODE } from './boot';

const PROGRAMS = {
  etcd: 'etcd',
  apiserver: 'kube-apiserver',
  controllerManager: 'kube-controller-manager',
  scheduler: 'kube-scheduler',
};

const CASES = [
  { kinds: 'durations', type: /^duration$/, value: '0s' },
  { kinds: 'durations', type: /^duration$/, value: '-1s' },
  { kinds: 'numbers', type: /^(u?int\d+|float)$/, value: '0' },
  { kinds: 'numbers', type: /^(u?int\d+|float)$/, value: '-1' },
];

function flagsOf(program: string, type: RegExp): string[] {
  const rows = readFileSync(join(REPOSITORY, `shared/catalogue/${program}.tsv`), 'utf8').split('\n');
  return rows.map((row) => row.split('\t')).flatMap(([name, , kind]) => (type.test(kind) ? [name] : []));
}

/** Gives the value to every flag of the type, and leaves out each one that an error names. */
async function renderWithMost(bundle: Bundle, kubernetesVersion: string, type: RegExp, value: string) {
  const all = Object.entries(PROGRAMS).map(([section, program]) => ({
    section,
    flags: new Set(flagsOf(program, type)),
  }));
  for (;;) {
    const sections: Options = {};
    for (const { section, flags } of all)
      sections[section] = { extraOpts: Object.fromEntries([...flags].map((flag) => [flag, value])) };
    const description = { kubernetesVersion, nodes: ONE_NODE, ...sections };
    const { stdout } = await attempt([KUBELOOM, 'check', '--json', '-'], { input: JSON.stringify(description) });
    const { diagnostics } = JSON.parse(stdout) as { diagnostics: { severity: string; path: string }[] };
    const refused = diagnostics.filter(({ severity }) => severity === 'error').map(({ path }) => path);
    const dropped = refused.filter((path) =>
      all.some(({ section, flags }) => flags.delete(path.replace(`${section}.extraOpts.`, ''))),
    );
    if (dropped.length === 0) return bundle.render(description);
  }
}

for (const version of [KUBERNETES_VERSIONS[0], NEWEST]) {
  for (const { kinds, type, value } of CASES) {
    test(`${version} works with ${value} for all ${kinds} that may have it @full`, async ({ bundle }) => {
      await renderWithMost(bundle, version, type, value);
      await expectWorkingControlPlane(bundle);
    });
  }
}
