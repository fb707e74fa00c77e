import { defineConfig } from '@playwright/test';
import { chromium, firefox } from './support/tools';

const MINUTE = 60_000;

/** Tests wait for conditions, and the limits only end a test that is stuck, so they suit a busy machine. */
const realPrograms = (name: string) => ({ name, testDir: name, timeout: 15 * MINUTE, expect: { timeout: 3 * MINUTE } });

const page = { testDir: 'page', timeout: 3 * MINUTE, expect: { timeout: MINUTE / 2 } };

export default defineConfig({
  forbidOnly: Boolean(process.env.CI),
  fullyParallel: true,
  workers: 2,
  grepInvert: process.env.KUBELOOM_FULL ? undefined : /@full/,
  reporter: [['list', { printSteps: Boolean(process.env.KUBELOOM_STEPS) }]],
  reportSlowTests: null,
  projects: [
    { ...page, name: 'page', use: { launchOptions: { executablePath: chromium() }, screenshot: 'only-on-failure' } },
    // Playwright stays at 1.64, since later ones cannot drive Debian's Firefox 153.
    {
      ...page,
      name: 'firefox',
      grep: /@main/,
      use: { browserName: 'firefox', channel: 'moz-firefox', launchOptions: { executablePath: firefox() } },
    },
    ...['smoke', 'day-two', 'installer', 'cluster', 'tool', 'control-plane', 'promise'].map(realPrograms),
    ...(process.env.KUBELOOM_BENCH ? [realPrograms('bench')] : []),
  ],
});
