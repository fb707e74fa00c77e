/** Where the programs under test are. `./dev setup` puts them there. */
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, relative, resolve } from 'node:path';

export const REPOSITORY = resolve(import.meta.dirname, '../..');
export const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'kubeloom');
export const KUBELOOM = resolve(REPOSITORY, process.env.KUBELOOM ?? 'target/debug/kubeloom');

export const FULL = Boolean(process.env.KUBELOOM_FULL);

/** The versions of a project that e2e/programs/ declares, oldest first. */
function declared(project: string): string[] {
  const modules = readdirSync(join(REPOSITORY, 'e2e/programs')).filter((name) => name.startsWith(`${project}-`));
  const versions = modules.map((name) => name.slice(project.length + 1));
  return versions.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
}

/** The newest declared version, which is the one that kubeloom installs by default. */
export const defaultVersion = (project: string) => declared(project).at(-1)!;

export const NEWEST = defaultVersion('kubernetes');
/** Oldest first. All but the newest are there only with --full. */
export const KUBERNETES_VERSIONS = ['1.31.4', '1.32.3', '1.33.4', '1.34.3', ...declared('kubernetes')];

/** A path in the cache. A missing tool fails the test, and never skips it. */
export function cached(...parts: string[]): string {
  const path = join(CACHE, ...parts);
  if (!existsSync(path)) throw new Error(`${path} is missing: run ./dev setup`);
  return path;
}

export const program = (project: string, name: string, version = defaultVersion(project)) =>
  cached(`${project}-${version}`, 'bin', name);

export const kubernetesProgram = (name: string, version = NEWEST) => program('kubernetes', name, version);

/** Where a host of the lab sees a path of the cache. */
export const inHost = (path: string) => join('/opt/lab', relative(CACHE, path));

function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export const chromium = () => process.env.CHROMIUM ?? onPath('chromium', 'chromium-browser', 'google-chrome');
export const firefox = () => process.env.FIREFOX ?? onPath('firefox-esr', 'firefox');
