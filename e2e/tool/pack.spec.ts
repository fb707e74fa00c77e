import { expect } from '@playwright/test';
import { renameSync } from 'node:fs';
import { test } from '../support/bundle';
import { attempt, bash, run } from '../support/process';
import { sized } from '../support/server';
import { configMap } from '../support/workloads';

test("a worker's part has its own keys, no manifest, and of the lock only what it needs", async ({ bundle }) => {
  const manifests = { note: configMap('note', { text: 'for control planes' }) };
  await bundle.render(sized(11, `addons: ${JSON.stringify({ manifests })}`));
  const shell = (script: string) => run(bash(script), { cwd: bundle.folder });
  const folders = (args: string) =>
    shell(`sh pack.sh ${args} | tar -tz | grep -Eo '^((secrets/)?nodes/)?[^/]+' | sort -u | xargs`);

  expect(await folders('n1')).toBe('cluster.lock common install.sh nodes/n1 secrets/nodes/n1');
  expect(await folders('n0 --about n1')).toContain('manifests nodes/n0 nodes/n1 secrets/nodes/n0');
  expect(await shell('sh pack.sh n1 | tar -xzO')).not.toContain('for control planes');
  expect(await shell('sh pack.sh n1 | tar -xzO cluster.lock')).toMatch(
    /^generation: 1$[^]*^keys:\n {2}n1: \S+$(?!\n)/m,
  );

  renameSync(bundle.path('secrets'), bundle.path('../kept elsewhere'));
  expect(await folders('n1')).not.toContain('secrets');
  expect(await folders(`n1 --secrets '../kept elsewhere'`)).toContain('secrets/nodes/n1');
  expect((await attempt(['sh', bundle.path('pack.sh'), 'n1', '--secrets', '/'])).stderr).toContain(
    'has no keys for n1',
  );
});
