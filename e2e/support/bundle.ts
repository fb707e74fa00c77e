import { test as base } from '@playwright/test';
import { chmodSync, cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { run } from './process';
import { KUBELOOM, REPOSITORY } from './tools';

export type Options = Record<string, unknown>;

export interface Description extends Options {
  nodes: Options[];
}

/** A folder that the real CLI renders into. */
export class Bundle {
  constructor(
    readonly folder: string,
    private readonly kubeloom = KUBELOOM,
  ) {}

  /** Rendering again keeps the keys, as it does for a user. */
  async render(description: Description | string, ...args: string[]): Promise<this> {
    const file = `${this.folder}.yaml`;
    writeFileSync(file, typeof description === 'string' ? description : stringify(description, { lineWidth: 0 }));
    await run([this.kubeloom, 'render', file, '-o', this.folder, ...args]);
    return this;
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  has(path: string): boolean {
    return existsSync(this.path(path));
  }

  read(...parts: string[]): string {
    return readFileSync(this.path(...parts), 'utf8');
  }

  /** The rows of one kind in a host's install.tsv, without that first column. */
  rows(node: string, kind: string): string[][] {
    const rows = this.read('nodes', node, 'install.tsv').split('\n');
    return rows.filter((row) => row.startsWith(`${kind}\t`)).map((row) => row.split('\t').slice(1));
  }

  fact(node: string, key: string): string | undefined {
    return this.rows(node, 'fact').find(([name]) => name === key)?.[1];
  }

  /** Puts a host's files at their paths under `root`, with their modes. */
  copyFiles(node: string, root: string): void {
    for (const [path, mode, , source, kind] of this.rows(node, 'file')) {
      if (kind !== 'plain' && !this.has(source)) continue;
      cpSync(this.path(source), join(root, path));
      chmodSync(join(root, path), mode);
    }
  }

  nodes(): string[] {
    return readdirSync(this.path('nodes'));
  }
}

/** The name and text of each description in examples/. */
export function examples(): { name: string; text: string }[] {
  const folder = join(REPOSITORY, 'examples');
  const files = readdirSync(folder).filter((file) => file.endsWith('.yaml'));
  return files.map((file) => ({
    name: file.slice(0, -'.yaml'.length),
    text: readFileSync(join(folder, file), 'utf8'),
  }));
}

/** Playwright's `test`, with a `bundle` to render into. */
export const test = base.extend<{ bundle: Bundle }>({
  bundle: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), 'kubeloom-bundle-'));
    await use(new Bundle(join(folder, 'bundle')));
    rmSync(folder, { recursive: true });
  },
});
