import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { decodePicture, pixelAt, savePng } from "../support/pictures.js";
import { startSite } from "./browser.js";
import { stepFrames } from "./stepFrames.js";

vi.setConfig({ testTimeout: 600_000 });

const viewport = { width: 96, height: 60 };
/** The ceiling above the red rug, which the sun never reaches. */
const CEILING = [30, 3];

let site;
beforeAll(async () => {
  site = await startSite();
});
afterAll(() => site.stop());

it("lights the playground's room in each way", async () => {
  const { page, problems } = await site.open("/?demo=lighting&backend=cpu&spacing=2&rays=50000", {
    viewport,
    beforeLoad: stepFrames,
  });
  await page.addStyleTag({ content: ".panel { visibility: hidden }" });
  await page.waitForSelector("#message:empty, #message.error", { state: "attached" });
  const choose = (label, name) => page.locator(`select[aria-label="${label}"]`).selectOption(name, { force: true });
  const figure = (label) => page.locator(`[data-figure="${label}"]`).textContent();
  await choose("Time", "Stands");

  const colors = {};
  for (const mode of ["Probes", "Path tracer", "GIRSM", "None"]) {
    await choose("Bounced light", mode);
    await expect.poll(() => figure("Shaders"), { timeout: 200_000, interval: 250 }).toBe("ready");
    for (let i = 0; i < 6; i++) await page.evaluate("step()");
    if (mode === "Path tracer") expect(Number(await figure("Samples"))).toBeGreaterThan(1);
    const picture = decodePicture(await page.screenshot({ timeout: 200_000 }));
    savePng(`out/screenshots/lighting-${mode}.png`, picture);
    const pixels = Array.from({ length: 200 }, (_, i) => pixelAt(picture, CEILING[0] + (i % 40), CEILING[1] + i / 40));
    colors[mode] = [0, 1, 2].map((channel) => pixels.reduce((sum, pixel) => sum + pixel[channel], 0) / pixels.length);
  }
  const distance = (a, b) => Math.hypot(...colors[a].map((value, channel) => value - colors[b][channel]));
  expect(distance("Probes", "Path tracer")).toBeLessThan(distance("None", "Path tracer"));
  expect(colors.GIRSM[0]).toBeGreaterThan(colors.None[0]);
  expect(problems).toEqual([]);
});
