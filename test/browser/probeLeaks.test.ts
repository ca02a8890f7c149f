import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { CLOSED_ROOMS } from "../effects/roomScenes.js";
import { startSite } from "./browser.js";

vi.setConfig({ testTimeout: 400_000 });

let site;
beforeAll(async () => void (site = await startSite()));
afterAll(() => site.stop());

it("keeps daylight out of closed rooms on WebGL2, and lights one that has a lamp", async () => {
  const { page, problems } = await site.open("/probeLeaks.html");
  const draw = (name, hasLamp) => page.evaluate((both) => window.drawRoom(...both), [CLOSED_ROOMS[name], hasLamp]);
  for (const name of ["of 0.1 units on a ground of 100,000", "of thin slabs, turned and off the centre"]) {
    expect((await draw(name, false))[1], name).toBeLessThanOrEqual(2);
  }
  expect((await draw("with thick walls", true))[0]).toBeGreaterThan(20);
  expect(problems.filter((problem) => !/GPU stall/.test(problem))).toEqual([]);
});
