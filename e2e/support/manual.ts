/** The manual's pages, and the examples in them. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY } from './tools';

const docs = readdirSync(join(REPOSITORY, 'docs')).filter((name) => name.endsWith('.md'));

export const PAGES = ['README.md', 'ARCHITECTURE.md', 'CHANGELOG.md', ...docs.map((name) => `docs/${name}`)];
export const KUBELOOM_ON_HOSTS =
  /^kubeloom (apply|status|doctor|backup|restore|reset|pack|join|secrets rotate)\b[^#\n]*/gm;

export const textOf = (page: string) => readFileSync(join(REPOSITORY, page), 'utf8');

export const blocksOf = (page: string, language: string) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, block]) => block);
