/** The workspace's own tools, and the releases that they are run against. */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from '../support/process';
import { defaultVersion, KUBELOOM, NEWEST, REPOSITORY } from '../support/tools';

/** Runs a tool that was built along with kubeloom. */
export const runTool = (name: 'catalogue' | 'generator', ...args: string[]) =>
  run([join(dirname(KUBELOOM), `kubeloom-${name}`), ...args]);

export const NEWEST_ETCD = defaultVersion('etcd');

/** Those that the catalogue was read from, oldest first. */
export const ETCD_VERSIONS = readFileSync(join(REPOSITORY, 'shared/catalogue/sources.tsv'), 'utf8')
  .split('\n')
  .filter((row) => row.startsWith('3.'))
  .map((row) => row.split('\t')[1]);

/** The details of a test that runs these versions: all but the defaults are installed only with --full. */
export const needing = (...versions: string[]) => ({
  tag: versions.every((version) => [NEWEST, NEWEST_ETCD].includes(version)) ? [] : ['@full'],
});
