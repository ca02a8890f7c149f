// Drives a demo of the playground through its form and its canvas, in the gallery or alone.
import { expect } from "vitest";
import { decodePicture, savePng } from "../support/pictures.js";
import { LONGEST_WAIT } from "./browser.js";

export const until = (read) => expect.poll(read, { timeout: LONGEST_WAIT, interval: 100 });

export const isRed = ([r, g, b]) => r > 1.6 * g && r > 1.6 * b;
export const isGreen = ([r, g, b]) => g > 1.6 * r && g > 1.6 * b;
export const isBlue = ([r, g, b]) => b > 1.3 * r && b > 1.3 * g;
export const isTeal = ([r, g, b]) => g > 1.6 * r && b > 1.6 * r && g > 0.7 * b;

/** `test` gets a pixel's colour, and its column and row. */
export function countPixels({ data, width }, test) {
  let count = 0;
  for (let i = 0; i < data.length / 4; i++)
    count += +test([...data.subarray(4 * i, 4 * i + 3)], i % width, Math.floor(i / width));
  return count;
}

/** The pixels of `a` for which `test` holds, given how much brighter they are than in `b`. */
export function countChanges(a, b, test = (gain) => Math.abs(gain) > 12) {
  return countPixels(a, (color, x, y) =>
    test(color.reduce((sum, value, i) => sum + value - b.data[4 * (y * a.width + x) + i], 0) / 3),
  );
}

/** @param whenReady Resolves once the demo's shaders are compiled. */
export function driveDemo({ page, problems }, whenReady) {
  const field = (name) => page.locator(`form [name=${name}]`);
  const step = async (count = 1) => {
    for (let i = 0; i < count; i++) await page.evaluate("step()");
  };
  return {
    page,
    problems,
    field,
    step,
    read: (name) => field(name).evaluate((element) => element.value),
    /** The panels are hidden, since they would cover so small a canvas. */
    press: (name) => field(name).dispatchEvent("click"),
    async set(values) {
      for (const [name, value] of Object.entries(values)) {
        await field(name).evaluate((element, value) => {
          element[typeof value === "boolean" ? "checked" : "value"] = value;
          for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
        }, value);
      }
      await whenReady();
    },
    async drag(points) {
      await page.mouse.move(...points[0]);
      await page.mouse.down();
      for (const point of points.slice(1)) await page.mouse.move(...point);
      await page.mouse.up();
    },
    /** Draws some frames first. The picture is also kept in out/screenshots, to look at. */
    async picture(name, frames = 2) {
      await step(frames);
      const style = "form, .panel, #divider, #picked { visibility: hidden }";
      const picture = decodePicture(await page.screenshot({ style, scale: "css" }));
      savePng(`out/screenshots/${name}.png`, picture);
      return picture;
    },
    async download(name) {
      const [download] = await Promise.all([page.waitForEvent("download"), this.press(name)]);
      return Buffer.concat(await (await download.createReadStream()).toArray());
    },
  };
}
