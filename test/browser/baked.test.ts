import { afterAll, beforeAll, expect, it } from "vitest";
import { startSite } from "./browser.js";

let site;
beforeAll(async () => void (site = await startSite()));
afterAll(() => site.stop());

it("draws bakes on WebGL2", async () => {
  const { page, problems } = await site.open("/baked.html");
  const misses = Object.entries(await page.evaluate(() => window.drawCases()));
  expect(misses.length).toBeGreaterThan(0);
  expect(misses.filter(([, looks]) => looks.length > 0)).toEqual([]);
  expect(problems.filter((problem) => !/GPU stall/.test(problem))).toEqual([]);
});
