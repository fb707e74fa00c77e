/** What every view must stand: axe's rules, a phone's width, and a user without a pointer. */
import { AxeBuilder } from '@axe-core/playwright';
import { expect, test, type Locator, type Page } from '@playwright/test';

/** Leaves a screenshot among the test's results. */
export async function expectAccessible(page: Page, view: string): Promise<void> {
  await page.screenshot({ path: test.info().outputPath(`${view}.png`) });
  const { violations } = await new AxeBuilder({ page }).analyze();
  const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
  expect.soft(found, view).toEqual([]);
  expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), view).toBe(page.viewportSize()!.width);
}

/** On a desk in the light, and on a phone in the dark. */
export async function expectAccessibleEverywhere(page: Page, view: string): Promise<void> {
  for (const [colorScheme, width] of [
    ['dark', 360],
    ['light', 1440],
  ] as const) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme });
    await expectAccessible(page, `${view}-${width}`);
  }
}

export async function tabTo(target: Locator): Promise<void> {
  await expect(target).toBeVisible();
  const way = (element: Element) => {
    if (element === document.activeElement) return null;
    const isAhead = document.activeElement!.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING;
    return isAhead ? 'Tab' : 'Shift+Tab';
  };
  for (let presses = 0; presses < 300; presses++) {
    const key = await target.evaluate(way);
    if (!key) return;
    await target.page().keyboard.press(key);
  }
  throw new Error(`Tab never reaches ${target.toString()}`);
}

export async function pressByKeyboard(target: Locator): Promise<void> {
  await tabTo(target);
  await target.page().keyboard.press('Enter');
}

export async function typeByKeyboard(target: Locator, text: string): Promise<void> {
  await tabTo(target);
  await target.page().keyboard.press('ControlOrMeta+A');
  await target.page().keyboard.insertText(text);
}
