/** The commands that reach hosts, run from the switch as their operator would. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { expectDone, type Answer } from '../installer/observe';
import type { Description } from './bundle';
import { forLab, type Lab } from './lab';

/** Writes the bundle's cluster.yaml, as an editor would. */
export function describe(lab: Lab, description: Description): void {
  mkdirSync(lab.bundle.folder, { recursive: true });
  writeFileSync(lab.bundle.path('cluster.yaml'), stringify(forLab(description)));
}

/** Runs a command line from the folder that holds `bundle`, with no terminal. */
export async function typed(lab: Lab, line: string): Promise<Answer> {
  const { status, stdout } = await lab.attempt(`cd; exec 2>&1; ${line}`);
  if (process.env.KUBELOOM_STEPS) console.log(`$ ${line}\n${stdout}`);
  return { status, said: stdout };
}

export const APPLY = 'setsid -w kubeloom apply bundle --yes';

/** Applies a description, which must succeed, and gives what was said. */
export async function apply(lab: Lab, description: Description, flags = ''): Promise<string> {
  describe(lab, description);
  const answer = await typed(lab, `${APPLY} ${flags}`);
  expectDone(answer, 'To use the cluster');
  return answer.said;
}

/** The problems that `status` or `doctor` names, as "code" or "code on node". Its exit status must agree. */
export async function findings(lab: Lab, command: 'status' | 'doctor', flags = ''): Promise<string[]> {
  const { status, said } = await typed(lab, `setsid -w kubeloom ${command} bundle --json ${flags}`);
  const { problems } = JSON.parse(said) as { problems: { code: string; node?: string }[] };
  if (status !== (problems.length > 0 ? 1 : 0)) throw new Error(`exit status ${status}: ${said}`);
  return [...new Set(problems.map(({ code, node }) => (node ? `${code} on ${node}` : code)))];
}

/** Kills a command, and all that it started on this side, as soon as what it has said matches. */
export async function killedAt(lab: Lab, command: string, pattern: string): Promise<void> {
  const script = `: >said; setsid ${command} >said 2>&1 &
    until grep -qz '${pattern}' said; do kill -0 $! || { cat said; exit 1; }; sleep 0.05; done; kill -KILL -- -$!`;
  expectDone(await typed(lab, script));
}

export const applyUntil = (lab: Lab, words: string, flags = '') =>
  killedAt(lab, `kubeloom apply bundle --yes ${flags}`, words);

/** Hosts' keys are known, as they are to an operator who has logged in before. */
export async function knowHosts(lab: Lab): Promise<void> {
  await lab.run(lab.hosts.map((host) => `ssh admin@${host.address} true`).join('\n'));
}
