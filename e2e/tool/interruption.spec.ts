/** strace ends a command at each of its renames in turn, as a kill or a power cut might. */
import { expect } from '@playwright/test';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '../support/bundle';
import { attempt, bash, quote, run } from '../support/process';
import { sized } from '../support/server';
import { KUBELOOM } from '../support/tools';

const RENAMES = 'rename,renameat,renameat2';

/** A folder with two descriptions, in which scripts find kubeloom. */
function deskAt(cwd: string) {
  mkdirSync(join(cwd, 'start'), { recursive: true });
  writeFileSync(join(cwd, 'old.yaml'), sized(2));
  writeFileSync(join(cwd, 'new.yaml'), sized(1, 'apiserver: {extraSANs: [api.example.net]}'));
  const script = (text: string) => bash(`PATH=${quote(join(KUBELOOM, '..'))}:$PATH; ${text}`);
  return {
    run: (text: string) => run(script(text), { cwd }),
    attempt: (text: string) => attempt(script(text), { cwd }),
  };
}

const killedAt = (count: number, calls: string, signal = 'KILL') =>
  `strace -o /dev/null -e trace=${calls} -e inject=${calls}:signal=${signal}:when=${count}`;

const CASES = [
  { before: '', command: 'render ../old.yaml -o b', next: 'check b' },
  { before: 'render ../old.yaml -o b', command: 'render ../new.yaml -o b', next: 'check b/cluster.yaml' },
  { before: 'render ../new.yaml -o b', command: 'secrets renew b', next: 'secrets list b' },
  { before: 'render ../old.yaml -o b --secrets k', command: 'render ../new.yaml -o b --secrets k', next: 'plan b b' },
  {
    before: 'render ../old.yaml -o b.zip --secrets k',
    command: 'render ../new.yaml -o b.zip --secrets k',
    next: 'check b.zip',
  },
];

for (const { before, command, next } of CASES) {
  test(`\`${command}\` is killed at each rename, and \`${next}\` finds a whole bundle`, async ({ bundle }) => {
    const desk = deskAt(bundle.folder);
    if (before) await desk.run(`cd start; kubeloom ${before}`);
    const state = (folder: string) =>
      desk.run(`cd ${folder}; find . -name '.kubeloom-staging-*' -prune -o -type f -exec sha256sum {} + | sort -k2`);
    const names = (listing: string) => listing.replace(/^\w+ +/gm, '');
    const old = await state('start');
    await desk.run(`cp -a start whole; cd whole; kubeloom ${command}`);
    const whole = await state('whole');
    // A render that finds all in step changes nothing, whichever keys the killed one had made.
    const again = command.replace(/^(render \S+ -o|secrets renew) (\S+)/, 'render $2 -o $2');

    let count = 1;
    for (; ; count++) {
      await desk.run('rm -rf work; cp -a start work');
      if ((await desk.attempt(`cd work; ${killedAt(count, RENAMES)} kubeloom ${command}; exit`)).status === 0) break;
      const found = await state('work');
      if (count === 1) {
        expect(found).toBe(old);
        continue;
      }
      if (found !== old) expect(found, 'half a bundle cannot be installed').not.toContain('b/install.sh');
      await desk.run(`cd work; kubeloom ${next}`);
      expect(await desk.run(`find work -name '.kubeloom-staging-*'`)).toBe('');
      const finished = await state('work');
      expect(names(finished), `at rename ${count}`).toBe(names(whole));
      expect(finished).not.toBe(old);
      await desk.run(`cd work; kubeloom ${again}`);
      expect(await state('work'), `at rename ${count}`).toBe(finished);
    }
    expect(count).toBeGreaterThan(3);
  });
}

test('what a person writes after the kill is kept by the command that finishes', async ({ bundle }) => {
  const desk = deskAt(bundle.folder);
  await desk.run('kubeloom render old.yaml -o b');
  await desk.attempt(`${killedAt(2, RENAMES)} kubeloom render new.yaml -o b`);
  expect((await desk.attempt('sh b/pack.sh n0')).stderr).toContain('was interrupted');
  await desk.run(`echo '# too late' >>b/cluster.yaml; kubeloom check b`);
  expect(await desk.run('tail -n1 b/cluster.unrendered.yaml')).toBe('# too late');
});

test('Ctrl-C leaves no keys behind, and those of a kill stay out of git until the next run', async ({ bundle }) => {
  const desk = deskAt(bundle.folder);
  const leftovers = () => desk.run('ls -A start');
  for (const output of ['start/b.zip', 'start/b']) {
    const interrupted = await desk.attempt(`${killedAt(2, 'write', 'INT')} kubeloom render old.yaml -o ${output}`);
    expect(interrupted).toMatchObject({ status: 130, stderr: expect.stringContaining('Nothing was changed') });
    expect(await leftovers()).toBe('');
  }
  await desk.attempt(`${killedAt(1, RENAMES)} kubeloom render old.yaml -o start/b.zip`);
  expect(await leftovers()).toContain('.kubeloom-staging-');
  expect(await desk.run('cd start; git init -q; git status --porcelain; rm -rf .git')).toBe('');
  await desk.run('kubeloom render old.yaml -o start/b.zip');
  expect(await leftovers()).toBe('b.zip');
});

test('a first render has its keys on the disk before it puts them in place, and after', async ({ bundle }) => {
  const desk = deskAt(bundle.folder);
  await desk.run(`strace -o calls -e trace=syncfs,${RENAMES} kubeloom render old.yaml -o b`);
  const calls = readFileSync(bundle.path('calls'), 'utf8').match(/^(syncfs|rename)/gm);
  expect(calls?.join(' ')).toMatch(/^syncfs( rename)+ syncfs$/);
});
