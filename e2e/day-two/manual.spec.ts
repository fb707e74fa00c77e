/** The manual's commands for hosts, as they are printed, in a terminal whose questions are answered. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { Description } from '../support/bundle';
import { publishFlannel, startNameServer } from '../support/internet';
import { expect, forLab, test, type Lab } from '../support/lab';
import { blocksOf, KUBELOOM_ON_HOSTS, PAGES } from '../support/manual';
import { eventually, quote } from '../support/process';

const ANSWERS = { '[y/N] ': 'y', 'Type its name to agree: ': 'homelab' };

const commandsIn = (blocks: string[]) =>
  new Set(blocks.flatMap((block) => block.match(KUBELOOM_ON_HOSTS) ?? []).map((line) => line.trim()));

async function inTerminal(lab: Lab, script: string): Promise<string> {
  const line = `cd; KUBELOOM_PASSPHRASE=words bash -ec ${quote(script)}`;
  const [program, ...args] = lab.command('outside', 'script', '-qefc', line, '/dev/null');
  const terminal = spawn(program, args);
  let said = '';
  terminal.stdout.setEncoding('utf8').on('data', (text: string) => {
    said += text;
    const answer = Object.entries(ANSWERS).find(([prompt]) => said.endsWith(prompt));
    if (answer) terminal.stdin.write(`${answer[1]}\n`);
  });
  await once(terminal, 'close');
  expect(terminal.exitCode, `${script}\n${said}`).toBe(0);
  return said;
}

test("the manual's commands take a cluster through its life", async ({ lab }) => {
  test.setTimeout(30 * 60_000);
  const [cp1, worker1, worker2, other] = await lab.boot(['cp1', 'worker1', 'worker2', 'other']);
  startNameServer(lab);
  const places = { '192.168.1.10': cp1, '192.168.1.21': worker1, '192.168.1.22': worker2 };
  const file = (name: string) => join(lab.folder, name);
  const followed: string[] = [];
  const follow = (page: string, beginning: string, folder = '.') => {
    const block = blocksOf(`docs/${page}.md`, 'sh').find((block) => block.startsWith(beginning))!;
    followed.push(block);
    const script = Object.entries(places).reduce((text, [ip, host]) => text.replaceAll(ip, host.address), block);
    return test.step(`${page}: ${beginning}`, () => inTerminal(lab, `cd ${folder}\n${script}`));
  };
  const describe = (description: Description) =>
    writeFileSync(file('homelab/cluster.yaml'), stringify(forLab(description)));
  const readyNodes = async () => (await follow('first-cluster', 'kubectl')).match(/\w+(?= +Ready)/g);

  await follow('first-cluster', 'mkdir');
  describe(parse(readFileSync(file('homelab/cluster.yaml'), 'utf8')) as Description);
  expect(await follow('first-cluster', 'kubeloom apply')).toMatch(/Trust them\?[^]*Go on\?[^]*Changed 3 hosts/);
  expect(await readyNodes()).toEqual(['cp1', 'worker1', 'worker2']);
  expect(await eventually(() => follow('operating', 'kubeloom status'))).toContain('No problems');
  await follow('operating', 'kubeloom doctor');
  expect(await lab.run('unzip -l ~/report.zip')).toContain('worker2');

  expect(await follow('addons', 'kubeloom pack')).toMatch(
    /The folder has \d+ files[^]*images\/pause[^]*Changed 3 hosts/,
  );
  expect(await follow('certificates', 'kubeloom secrets renew')).toContain('Changed 3 hosts');
  expect(await follow('certificates', 'kubeloom secrets rotate')).toContain('Replaced ca');
  expect(await follow('operating', 'kubeloom backup')).toContain('This backup of homelab');
  await follow('installing', 'sh pack.sh', 'homelab');
  expect(await readyNodes()).toEqual(['cp1', 'worker1', 'worker2']);

  // A pool cannot have `routes`, so it gets a cluster of its own.
  rmSync(file('homelab'), { recursive: true });
  const pools = parse(blocksOf('docs/pools.md', 'yaml')[0]) as object;
  const pooled = { ...pools, podNetwork: 'flannel', dns: { mode: 'host' }, nodes: [other.node('control-plane')] };
  await publishFlannel(lab, await lab.render(pooled));
  await lab.run('mkdir ~/homelab');
  describe(pooled);
  await follow('pools', 'kubeloom apply');
  expect(readFileSync(file('user-data.yaml'), 'utf8')).toMatch(/^#cloud-config\n/);

  expect(commandsIn(followed)).toEqual(commandsIn(PAGES.flatMap((page) => blocksOf(page, 'sh'))));
});
