import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { demos } from "../../playground/demos.js";
import { hasModel, readModel } from "../support/models.js";
import { decodePicture, pixelAt, savePng } from "../support/pictures.js";
import { startSite } from "./browser.js";
import { createSquareGlb } from "./glb.js";
import { stepFrames } from "./stepFrames.js";

vi.setConfig({ testTimeout: 400_000 });

const viewport = { width: 160, height: 100 };
/** Places in the courtyard's first view. */
const CORAL_BALL = [109, 77];
const PLINTH = [93, 64];
const ABOVE_PLINTH = [84, 44];
const HILLS = [10, 45];

let site;
beforeAll(async () => {
  site = await startSite();
});
afterAll(() => site.stop());

async function openDemo(query, beforeLoad = stepFrames) {
  const { page, problems } = await site.open(`/?${query}`, { viewport, beforeLoad });
  // The panels would cover so small a canvas.
  await page.addStyleTag({ content: ".panel, #divider::before, #divider::after { visibility: hidden }" });
  const figure = (label) => page.locator(`[data-figure="${label}"]`).textContent();
  const until = (read) => expect.poll(read, { timeout: 100_000, interval: 250 });
  const step = () => page.evaluate("window.step?.() ?? new Promise(requestAnimationFrame)");
  const afterFrame = (read) => () => step().then(read);
  await until(afterFrame(() => page.getAttribute("body", "data-state"))).not.toBe("loading");
  return {
    page,
    problems,
    figure,
    until,
    message: () => page.locator("#message").textContent(),
    /** Waits for the traced view. */
    async picture(name) {
      await until(afterFrame(() => figure("Samples"))).toBe("1");
      return this.screenshot(name, false);
    },
    /** Also kept in out/screenshots, to look at. */
    async screenshot(name, isDrawnAgain = true) {
      if (isDrawnAgain) await step();
      const picture = decodePicture(await page.screenshot());
      savePng(`out/screenshots/${name}.png`, picture);
      return picture;
    },
    async hover([x, y]) {
      await page.mouse.move(x, y);
      return figure("Picked");
    },
    async dragDivider(x) {
      await page.locator("#divider").hover({ force: true });
      await page.mouse.down();
      await page.mouse.move(x, 50);
      await page.mouse.up();
    },
    async drop(name, bytes) {
      const send = ([name, bytes]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.querySelector("canvas").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      };
      await page.evaluate(send, [name, [...bytes]]);
      await until(this.message).not.toMatch(/^Loading/);
    },
  };
}

/** The mean colour of a square, which evens out the noise of one sample. */
function colorAround(picture, [x, y], reach = 2) {
  const side = 2 * reach + 1;
  const pixels = Array.from({ length: side ** 2 }, (_, i) =>
    pixelAt(picture, x - reach + (i % side), y - reach + i / side),
  );
  return [0, 1, 2].map((channel) => pixels.reduce((sum, pixel) => sum + pixel[channel], 0) / pixels.length);
}

function countPixels({ data }, test) {
  let count = 0;
  for (let at = 0; at < data.length; at += 4) count += test(data.subarray(at, at + 3), at) ? 1 : 0;
  return count;
}

const difference = (a, b) => Math.max(...a.map((value, channel) => Math.abs(value - b[channel])));
const countChanges = (a, b) => countPixels(a, (color, at) => difference([...color], b.data.subarray(at, at + 3)) > 12);
const isRed = ([r, g, b]) => r > 1.6 * g && r > 1.6 * b;
const isGreen = ([r, g, b]) => g > 1.6 * r && g > 1.6 * b;
const isTeal = ([r, g, b]) => g > 1.6 * r && b > 1.6 * r && g > 0.7 * b;
const countColored = (picture, includes = (_x) => true) =>
  countPixels(picture, (color, at) => includes((at / 4) % picture.width) && (isRed(color) || isTeal(color)));

describe.each([
  ["WebGPU", "GPU"],
  ["WebGL2", "CPU"],
])("the picking demo on %s", (engine, backend) => {
  it("traces what the rasteriser draws, picks, and takes a dropped model", async () => {
    const demo = await openDemo(`engine=${engine}&samples=1`);
    expect(await demo.message()).toBe("");
    expect(await demo.figure("Back end")).toBe(backend);
    expect(parseFloat(await demo.figure("Build time"))).toBeGreaterThan(0);

    const traced = await demo.picture(`${engine}-traced`);
    await demo.until(async () => parseFloat(await demo.figure("Ray rate"))).toBeGreaterThan(0);
    await demo.dragDivider(viewport.width);
    const rasterised = await demo.picture(`${engine}-rasterised`);
    expect(colorAround(traced, CORAL_BALL)).toSatisfy(isRed);
    expect(colorAround(traced, PLINTH, 1)).toSatisfy(isTeal);
    // Two pictures that differ in their noise, and agree once it is blurred.
    expect(countChanges(traced, rasterised)).toBeGreaterThan(2000);
    const differences = [];
    for (let y = 6; y < 95; y += 11) {
      for (let x = 72; x < 153; x += 11) {
        differences.push(difference(colorAround(traced, [x, y], 5), colorAround(rasterised, [x, y], 5)));
      }
    }
    expect(differences.reduce((a, b) => a + b) / differences.length).toBeLessThan(30);

    await demo.until(() => demo.hover(CORAL_BALL)).toBe("Coral ball");
    await demo.until(() => demo.hover(HILLS)).toMatch(/^Pillar \d+$/);

    const glb = createSquareGlb("<b>Square</b>");
    await demo.drop("notes.glb", Buffer.from("These are only some notes."));
    expect(await demo.message()).toBe("Could not open notes.glb: it is not a binary glTF (.glb) file.");
    await demo.drop("half.glb", glb.subarray(0, 200));
    expect(await demo.message()).toBe("Could not open half.glb: the file is cut short.");
    await demo.drop("damaged.glb", Buffer.from(glb.toString("latin1").replace('"mesh":0', '"mesh":7'), "latin1"));
    expect(await demo.message()).toMatch(/^Could not open damaged.glb: .*nodes\/0\/mesh/);

    await demo.drop("square.glb", glb);
    expect(await demo.message()).toBe("");
    await demo.dragDivider(64);
    expect(colorAround(await demo.picture(`${engine}-dropped`), ABOVE_PLINTH)).toSatisfy(isGreen);
    await demo.until(() => demo.hover(ABOVE_PLINTH)).toBe("<b>Square</b>");
    expect(demo.problems).toEqual([]);
  });
});

const COMPRESSED = ["compressed/BoxDraco.glb", "compressed/BoxMeshopt.glb"];
const WITH_KTX2 = "compressed/LampBulbsKTX2.glb";
it.runIf([...COMPRESSED, WITH_KTX2].every(hasModel))(
  "opens compressed models with no download (needs RAYTRACING_MODELS)",
  async () => {
    const demo = await openDemo("engine=WebGL2&samples=1");
    const triangles = async () => Number((await demo.figure("Triangles")).replaceAll(",", ""));
    await demo.drop("square.glb", createSquareGlb("Square"));
    const withoutExhibit = (await triangles()) - 2;
    for (const name of COMPRESSED) {
      await demo.drop(name, readModel(name));
      expect([await demo.message(), await triangles()]).toEqual(["", withoutExhibit + 12]);
    }
    await demo.page.setInputFiles("#open input", { name: "lamp.glb", mimeType: "", buffer: readModel(WITH_KTX2) });
    await demo.until(() => demo.figure("Materials")).toBe("none (KTX2)");
    await demo.until(demo.message).toBe("");
    expect(demo.problems).toEqual([]);
  },
);

it.each([
  // Where a dropped square leaves less colour: it gathers the spheres in the middle, and is thinner than a cube.
  ["spheres", 60, (x) => Math.abs(x - 80) > 32],
  ["instances", 500, () => true],
])("draws the %s demo in its colours, in motion, and with a dropped model", async (name, count, region) => {
  const demo = await openDemo(`demo=${name}&count=${count}`);
  expect(await demo.message()).toBe("");
  const first = await demo.screenshot(name);
  expect(countPixels(first, isRed)).toBeGreaterThan(60);
  expect(countPixels(first, isTeal)).toBeGreaterThan(60);
  await demo.until(async () => countChanges(first, await demo.screenshot(`${name}-later`))).toBeGreaterThan(300);
  await demo.drop("square.glb", createSquareGlb("Square"));
  expect(await demo.message()).toBe("");
  expect(await demo.figure("Model")).toBe("square.glb");
  const dropped = await demo.screenshot(`${name}-dropped`);
  expect(countColored(dropped)).toBeGreaterThan(30);
  expect(countColored(dropped, region) / countColored(first, region)).toBeLessThan(0.7);
  expect(demo.problems).toEqual([]);
});

it.each([
  ["shadows", "Shadows", "Shadow map"],
  ["occlusion", "Occlusion", "SSAO"],
])("draws the %s demo, and switches to Babylon's own", async (name, label, stock) => {
  // A software driver would spend a minute on the GPU's builds.
  const demo = await openDemo(`demo=${name}&backend=cpu`);
  expect(await demo.message()).toBe("");
  const traced = await demo.screenshot(name);
  expect(countPixels(traced, isTeal)).toBeGreaterThan(20);
  await demo.page.locator(`select[aria-label=${label}]`).selectOption(stock, { force: true });
  // The scene is blank while Babylon compiles.
  const look = (picture) => ({
    isDrawn: countPixels(picture, isTeal) > 20,
    isOther: countChanges(traced, picture) > 300,
  });
  await demo.until(async () => look(await demo.screenshot(`${name}-stock`))).toEqual({ isDrawn: true, isOther: true });
  expect(demo.problems).toEqual([]);
});

it("walks the character up the stairs, and stops it at a wall", async () => {
  const demo = await openDemo("demo=character&engine=WebGL2", () => {});
  const feet = async () => (await demo.figure("Feet")).split(", ").map(Number);
  await demo.until(() => demo.figure("Standing on")).toBe("Gallery");
  await demo.page.keyboard.down("KeyW");
  // The wall's face is at z = 7, and the capsule's radius is 0.35.
  await demo.until(async () => (await feet()).slice(1)).toEqual([2, 6.65]);
  await demo.page.keyboard.up("KeyW");
  await demo.page.setViewportSize({ width: 320, height: 200 });
  const picture = await demo.screenshot("character");
  expect(countPixels(picture, isRed)).toBeGreaterThan(25);

  // Like most demos, it leaves dropped models to the shell.
  await demo.drop("square.glb", createSquareGlb("Square"));
  await demo
    .until(async () => countPixels(await demo.screenshot("character-dropped"), isGreen))
    .toBeGreaterThan(countPixels(picture, isGreen) + 400);
  expect(demo.problems).toEqual([]);
});

it.each(["WebGPU", "WebGL2"])("draws the lidar's points on %s", async (engine) => {
  const demo = await openDemo(`demo=lidar&engine=${engine}&count=200`);
  expect(await demo.message()).toBe("");
  const [points, rays] = (await demo.figure("Points")).split(" of ").map(Number);
  // Every beam below the horizon ends on the level, or passes over its low wall; those above mostly leave.
  expect(points / rays).toSatisfy((share) => share > 0.6 && share < 0.95);
  expect(await demo.figure("Nearest")).toMatch(/^(Mound|Turnstile|Pillar|Ramp|Stairs), \d\.\d\d m$/);
  await demo.page.setViewportSize({ width: 480, height: 300 });
  const picture = await demo.screenshot(`lidar-${engine}`);
  expect(countPixels(picture, (color) => isRed(color) && color[0] > 128)).toBeGreaterThan(100);
  expect(countPixels(picture, (color) => isGreen(color) && color[1] > 128)).toBeGreaterThan(100);
  expect(demo.problems).toEqual([]);
});

it("says so when a demo needs WebGPU and the browser has none", async () => {
  const demo = await openDemo("demo=spheres", () => delete Navigator.prototype.gpu);
  expect(await demo.message()).toMatch(/^This browser offers no WebGPU/);
  const dimmed = Object.values(demos).flatMap(({ title, needsWebGpu }) => (needsWebGpu ? [title] : []));
  expect(await demo.page.locator("#demos .dim").allTextContents()).toEqual(dimmed);
});

it("links each demo and engine, and shows progress, timings and the source", async () => {
  const demo = await openDemo("demo=character&engine=WebGL2", () => {
    window.shares = new Set();
    const note = () => window.shares.add(document.querySelector("progress[value]")?.value);
    new MutationObserver(note).observe(document, { childList: true, subtree: true });
  });
  const { page } = demo;
  expect(await page.evaluate("[...shares].filter(Boolean)")).toEqual([0.1, 0.4, 0.7]);
  const linksIn = (id) => page.locator(`#${id} a`).evaluateAll((links) => links.map((link) => link.search));
  expect(await linksIn("demos")).toEqual(Object.keys(demos).map((id) => `?demo=${id}&engine=WebGL2`));
  expect(await linksIn("engines")).toEqual(["WebGPU", "WebGL2"].map((name) => `?demo=character&engine=${name}`));
  expect(await demo.figure("Frame rate")).toMatch(/^[\d.]+ fps$/);
  expect(await demo.figure("CPU per frame")).toMatch(/^[\d.]+ ms$/);

  await page.locator("#source").evaluate((source) => (source.open = true));
  const text = readFileSync("playground/demos/character.ts", "utf8");
  const squeeze = (code) => code.replace(/\s/g, "");
  await demo
    .until(async () => squeeze((await page.locator("#files pre").allTextContents()).join("")))
    .toBe(squeeze(text));
  expect(Object.keys(demos).filter((id) => !existsSync(`playground/demos/${id}.ts`))).toEqual([]);
  expect(demo.problems).toEqual([]);
});
