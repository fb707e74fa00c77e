/** Reaches the hosts from the switch over SSH, as their operator would: by a bundle's commands, or its playbooks. */
import { expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Description } from './bundle';
import { forLab, type Lab } from './lab';
import { quote, run } from './process';
import { cached, KUBELOOM } from './tools';

/** Runs a command as it is printed, from the bundle's folder. */
export const asPrinted = (lab: Lab, command: string) =>
  lab.run(`cd ${quote(lab.bundle.folder)}; exec 2>&1; ${command}`);

/** Follows the README's part about a new cluster, until its last command has shown every node Ready. */
export async function followReadme(lab: Lab, seconds = 300): Promise<string> {
  const part = /^## A new cluster$([^]*?)^## /m.exec(lab.bundle.read('README.md'))![1];
  const commands = [...part.matchAll(/^```sh\n([^]*?)\n```/gm)].flatMap(([, block]) => block.split('\n'));
  const watch = commands.pop()!;
  expect(commands).toHaveLength(lab.bundle.nodes().length);
  let said = '';
  for (const command of commands) said += `${await asPrinted(lab, command)}\n`;

  const nodes = lab.bundle.nodes().map((node) => lab.bundle.fact(node, 'nodeName'));
  // The watch never ends by itself, and fails while the API is still starting.
  const again = `until ${watch}; do sleep 2; done`;
  await asPrinted(
    lab,
    `timeout ${seconds} bash -c ${quote(again)} >~/watched 2>&1 &
    trap 'kill $! 2>/dev/null || cat ~/watched' EXIT
    for node in ${nodes.join(' ')}; do until grep -qs "^$node  *Ready " ~/watched; do kill -0 $!; sleep 1; done; done`,
  );
  return said;
}

/** Asks for the plan to a new description, and runs its steps. */
export async function followPlan(lab: Lab, description: Description): Promise<void> {
  const next = join(lab.folder, 'next.yaml');
  writeFileSync(next, stringify(forLab(description)));
  const plan = JSON.parse(await run([KUBELOOM, 'plan', lab.bundle.folder, next, '--json'])) as {
    steps: { commands: string[] }[];
  };
  for (const command of plan.steps.flatMap((step) => step.commands)) await asPrinted(lab, command);
}

export function playbook(lab: Lab, name: string, variables: Record<string, string> = {}, sudoPassword?: string) {
  // A connection that the last playbook left open would otherwise wait for ever on a host without power.
  const ssh = `-F ${lab.folder}/ssh-config -o ControlMaster=auto -o ControlPersist=10s -o ServerAliveInterval=15`;
  const options = Object.entries(variables).map(([key, value]) => `-e ${quote(`${key}=${value}`)}`);
  options.push(sudoPassword ? `--ask-become-pass <<<${quote(sudoPassword)}` : '</dev/null');
  return asPrinted(
    lab,
    `export LC_ALL=C.UTF-8 ANSIBLE_PIPELINING=1 ANSIBLE_SSH_ARGS=${quote(ssh)} ANSIBLE_HOME=~/ansible ANSIBLE_REMOTE_TEMP=/tmp
    setsid -w ${quote(cached('ansible/bin/ansible-playbook'))} -i ansible/inventory.yaml ansible/${name}.yaml ${options.join(' ')} | cat`,
  );
}
