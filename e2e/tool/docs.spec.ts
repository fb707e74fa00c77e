/** The manual's examples work as typed. Commands for hosts are the lab's to test. */
import { expect } from '@playwright/test';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from '../support/bundle';
import { blocksOf, KUBELOOM_ON_HOSTS, PAGES, textOf } from '../support/manual';
import { bash, run } from '../support/process';
import { Server } from '../support/server';
import { KUBELOOM, REPOSITORY } from '../support/tools';

const NODES = 'nodes: [{name: a, address: 192.168.1.10, roles: [control-plane, worker]}]\n';
/** The scenarios run these, in the lab. */
const reachesHosts = (block: string) =>
  Boolean(block.match(KUBELOOM_ON_HOSTS)) || /\bssh |install\.sh|ansible|kubeloom open/.test(block);

const anchorsOf = (text: string) =>
  [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

for (const page of PAGES) {
  test(`${page}: its links lead somewhere, its descriptions are clean and its commands run`, async ({ bundle }) => {
    for (const [link, target, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const path = join(REPOSITORY, target ? join(dirname(page), target) : page);
      expect(existsSync(path), link).toBe(true);
      if (anchor) expect(anchorsOf(readFileSync(path, 'utf8')), link).toContain(anchor);
    }
    for (const block of blocksOf(page, 'yaml')) {
      await run([KUBELOOM, 'check', '--strict', '-'], { input: /^nodes:/m.test(block) ? block : block + NODES });
    }

    const scripts = blocksOf(page, 'sh').filter((block) => /^(kubeloom|curl) /m.test(block) && !reachesHosts(block));
    if (scripts.length === 0) return;
    cpSync(join(REPOSITORY, 'examples'), bundle.path('examples'), { recursive: true });
    mkdirSync(bundle.path('bin'));
    symlinkSync(KUBELOOM, bundle.path('bin/kubeloom'));
    const server = await Server.start();
    try {
      const script = scripts.join('\n').replaceAll('http://127.0.0.1:8080', server.url);
      await run(bash(`PATH=$PWD/bin:$PATH\n${script}`), { cwd: bundle.folder });
    } finally {
      await server.stop();
    }
  });
}
