import axe from "axe-core";
import type { Page } from "playwright-core";

/**
 * What axe finds wrong with the page as it is now, a line for each element, as in
 * `expect(await violationsOf(page)).toEqual([])`. With `only`, it checks just those rules.
 */
export async function violationsOf(page: Page, only?: string[]) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  // A mini app's frame is not ours, and the page's policy refuses axe's own requests.
  const options = { iframes: false, preload: false, resultTypes: ["violations"], runOnly: only };
  const violations: axe.Result[] = await page.evaluate(
    `axe.run(${JSON.stringify(options)}).then(({ violations }) => violations)`,
  );
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`));
}
