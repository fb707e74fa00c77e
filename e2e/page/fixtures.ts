/** A real server for each worker, and the page as its user meets it. */
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { strFromU8, unzipSync } from 'fflate';
import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { parse } from 'yaml';
import type { Description } from '../support/bundle';
import { eventually } from '../support/process';
import { KUBELOOM } from '../support/tools';

export { expect };

export const PAIR = `name: demo
nodes:
  - {name: cp1, address: 192.168.1.10, roles: [control-plane]}
  - {name: w1, address: 192.168.1.21, roles: [worker]}
`;

/** One control plane, and workers for the rest. */
export function clusterOf(size: number): string {
  const node = (index: number) =>
    `  - {name: n${index}, address: 172.16.${Math.floor(index / 200)}.${(index % 200) + 1}, roles: [${index ? 'worker' : 'control-plane'}]}\n`;
  return `name: large\nclusterCidr: 10.128.0.0/10\nnodes:\n${Array.from({ length: size }, (_, index) => node(index)).join('')}`;
}

/** Made by Node's zlib, as a link from anyone else would be. */
export const fragmentOf = (text: string) => `#v1.${deflateSync(text).toString('base64url')}`;

export interface Upload {
  name: string;
  contents: string | Buffer;
}

export class Zip {
  /** Contents, by path below the bundle's folder. */
  readonly files: Record<string, string> = {};

  constructor(
    readonly name: string,
    readonly contents: Buffer,
  ) {
    for (const [path, bytes] of Object.entries(unzipSync(contents))) {
      if (!path.endsWith('/')) this.files[path.slice(path.indexOf('/') + 1)] = strFromU8(bytes);
    }
  }
}

export class App {
  readonly editor: Locator;
  readonly problems: Locator;
  readonly preview: Locator;
  readonly tree: Locator;
  readonly notices: Locator;
  readonly panel: Locator;

  constructor(
    readonly page: Page,
    /** Where Firefox saves files. Playwright does not hear of its downloads. */
    private readonly downloads?: string,
  ) {
    this.editor = page.getByLabel('Description as YAML');
    this.problems = page.getByRole('region', { name: 'Problems' });
    this.preview = page.getByRole('region', { name: 'Preview' });
    this.tree = page.getByRole('navigation', { name: 'Files of the bundle' });
    this.notices = page.getByRole('region', { name: 'Notices' });
    this.panel = page.getByRole('dialog', { name: 'Your bundle' });
  }

  async visit(address = './'): Promise<this> {
    await this.page.goto(address);
    await expect(this.editor).not.toHaveValue('');
    return this;
  }

  field(path: string): Locator {
    return this.page.locator(`[name=${JSON.stringify(path)}]`);
  }

  /** The field with its label, help and problems. */
  around(path: string): Locator {
    return this.page.locator('.field, .node').filter({ has: this.field(path) });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  async search(words: string): Promise<void> {
    await this.page.getByLabel('Search options').fill(words);
  }

  /** The textarea and the address bar follow an edit by a timer. Timers end in order, so a longer one outlasts theirs. */
  private async followed(): Promise<void> {
    await this.page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 150)));
  }

  async address(): Promise<string> {
    await this.followed();
    return this.page.evaluate(() => location.href);
  }

  async text(): Promise<string> {
    await this.followed();
    return this.editor.inputValue();
  }

  async description(): Promise<Description> {
    return parse(await this.text()) as Description;
  }

  /** The file that the preview shows, as its lines are drawn. */
  async shownFile(): Promise<{ path: string; contents: string }> {
    const lines = await this.preview.locator('.file pre .line:not(.removed)').allTextContents();
    const path = await this.preview.locator('.file-head code').innerText();
    return { path, contents: lines.map((line) => `${line}\n`).join('') };
  }

  async showFile(host: string, name: string): Promise<void> {
    const branch = this.tree.getByRole('button', { name: new RegExp(`^${host}\\b`) }).first();
    if ((await branch.getAttribute('aria-expanded')) === 'false') await branch.click();
    await this.tree.locator(`button[title$="${name}"]`).click();
  }

  async saved(button: string | RegExp): Promise<{ name: string; contents: Buffer }> {
    if (this.downloads) return this.savedInto(this.downloads, button);
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.button(button).click()]);
    return { name: download.suggestedFilename(), contents: readFileSync(await download.path()) };
  }

  private async savedInto(folder: string, button: string | RegExp): Promise<{ name: string; contents: Buffer }> {
    const before = readdirSync(folder);
    await this.button(button).click();
    const fresh = () => readdirSync(folder).filter((name) => !before.includes(name));
    // Until it is whole, a file is empty and has a `.part` beside it.
    const isWhole = (names: string[]) =>
      names.length === 1 && !names[0].endsWith('.part') && statSync(join(folder, names[0])).size > 0;
    await expect.poll(() => isWhole(fresh())).toBe(true);
    const [name] = fresh();
    return { name, contents: readFileSync(join(folder, name)) };
  }

  async download(button: string | RegExp = 'Download bundle'): Promise<Zip> {
    const { name, contents } = await this.saved(button);
    return new Zip(name, contents);
  }

  /** Asks for the plan from a bundle, where the page holds several. */
  async planFrom(installed: Zip): Promise<void> {
    await this.button('Download bundle').click();
    await this.panel.getByRole('button', { name: installed.name }).click();
  }

  /** The commands that the download's panel shows. */
  commands(): Promise<string[]> {
    return this.panel.locator('.steps pre').allTextContents();
  }

  /** Agrees that edited work gives way. */
  replace(): Promise<void> {
    return this.button('Replace').click();
  }

  async open(...files: Upload[]): Promise<void> {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), this.button('Open').click()]);
    await chooser.setFiles(
      files.map(({ name, contents }) => ({
        name,
        mimeType: 'application/octet-stream',
        buffer: Buffer.from(contents),
      })),
    );
  }

  async drop(...files: Upload[]): Promise<void> {
    const listed = files.map(({ name, contents }) => ({ name, base64: Buffer.from(contents).toString('base64') }));
    const dataTransfer = await this.page.evaluateHandle((files) => {
      const transfer = new DataTransfer();
      for (const { name, base64 } of files) {
        transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
      }
      return transfer;
    }, listed);
    await this.page.dispatchEvent('main', 'drop', { dataTransfer });
  }

  async paste(target: Locator, text: string): Promise<void> {
    await target.evaluate((element, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      // Firefox's ClipboardEvent takes no data from a script.
      const event = new Event('paste', { bubbles: true, cancelable: true });
      element.dispatchEvent(Object.assign(event, { clipboardData }));
    }, text);
  }
}

async function freePort(): Promise<number> {
  const probe = createServer();
  await new Promise<void>((resolve) => probe.listen(0, '127.0.0.1', resolve));
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

export const test = base.extend<
  { app: App; visitor: (address?: string) => Promise<App> },
  { server: string; downloads: string }
>({
  downloads: [
    async ({}, use) => {
      const folder = mkdtempSync(join(tmpdir(), 'kubeloom-downloads-'));
      await use(folder);
      rmSync(folder, { recursive: true, force: true });
    },
    { scope: 'worker' },
  ],
  launchOptions: [
    ({ launchOptions, downloads }, use) => use({ ...launchOptions, downloadsPath: downloads }),
    { scope: 'worker' },
  ],
  server: [
    async ({}, use) => {
      const address = `127.0.0.1:${await freePort()}`;
      const server = spawn(KUBELOOM, ['serve', '--listen', address], { stdio: 'ignore' });
      try {
        await eventually(() => fetch(`http://${address}/healthz`), { seconds: 60, pause: 100 });
        await use(`http://${address}/`);
      } finally {
        server.kill();
      }
    },
    { scope: 'worker' },
  ],
  baseURL: ({ server }, use) => use(server),
  // A panic, or anything that the Content-Security-Policy blocks, fails whichever test meets it.
  page: async ({ page }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) faults.push(message.text());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
  app: async ({ page, browserName, downloads }, use) =>
    use(await new App(page, browserName === 'firefox' ? downloads : undefined).visit()),
  /** Someone else, in a browser that shares nothing with the first. */
  visitor: async ({ browser, server, browserName, downloads }, use) => {
    const context = await browser.newContext({ baseURL: server });
    await use(async (address) =>
      new App(await context.newPage(), browserName === 'firefox' ? downloads : undefined).visit(address),
    );
    await context.close();
  },
});
