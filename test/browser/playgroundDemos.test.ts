// Each demo's file, alone in a project that has only what its install line names. The gallery takes no part.
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { demos } from "../../playground/demos.js";
import { installLineOf } from "../../playground/shell/installLine.js";
import { esbuildStringModules } from "../../scripts/stringModules.js";
import { decodePicture, pixelAt } from "../support/pictures.js";
import { startSite } from "./browser.js";
import { countChanges, countPixels, driveDemo, isGreen, isRed, isTeal, until } from "./demoPage.js";
import { stepFrames } from "./stepFrames.js";

/** Software drivers are slow at the GPU's builds, and pictures must not depend on the clock. */
const SET_UP = `
import { Scene } from "@babylonjs/core/scene.pure.js";
import { EnableRayTracing, GetRayTracedEffects } from "babylon-raytracing";
window.effectsOf = GetRayTracedEffects;
Scene.prototype.enableRayTracing = function (options) {
  return EnableRayTracing(this, { backend: "cpu", targetFrameRate: 0, ...options });
};`;

const root = mkdtempSync(join(tmpdir(), "demos-"));
let site;

/** Returns the file to bundle. The package itself is its source here: test/package installs it. */
function createProject(id, source) {
  const file = join(root, id, "main.ts");
  mkdirSync(join(root, id, "node_modules/@babylonjs"), { recursive: true });
  for (const name of installLineOf(source).match(/@babylonjs\/\w+/g)) {
    symlinkSync(realpathSync(`node_modules/${name}`), join(dirname(file), "node_modules", name), "junction");
  }
  writeFileSync(file, source);
  return file;
}

beforeAll(async () => {
  const sources = Object.keys(demos).map((id) => [id, readFileSync(`playground/demos/${id}.ts`, "utf8")]);
  const entryPoints = Object.fromEntries(
    [...sources, ["setUp", SET_UP]].map(([id, text]) => [id, createProject(id, text)]),
  );
  const alias = {
    "babylon-raytracing": resolve("src/index.ts"),
    "babylon-raytracing/baked": resolve("src/baked/index.ts"),
    "babylon-raytracing/dxr": resolve("src/device/index.ts"),
  };
  const outdir = join(root, "site");
  const options = { bundle: true, splitting: true, format: "esm", minify: true, logLevel: "error" };
  await build({ ...options, entryPoints, alias, outdir, plugins: [esbuildStringModules] });
  for (const [id] of sources) {
    const script = `import "./setUp.js"; import running from "./${id}.js"; window.running = running;`;
    writeFileSync(
      join(outdir, `${id}.html`),
      `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><script type="module">${script}</script>`,
    );
  }
  site = await startSite(outdir);
});
afterAll(async () => {
  await site?.stop();
  rmSync(root, { recursive: true });
});

async function openDemo(id, engine, values = {}, viewport = { width: 160, height: 100 }) {
  const beforeLoad = `(${stepFrames})(); ${engine === "WebGL2" ? "delete Navigator.prototype.gpu;" : ""}`;
  const opened = await site.open(`/${id}.html`, { viewport, beforeLoad });
  const { page } = opened;
  await page.addStyleTag({ content: "form { visibility: hidden }" });
  expect(await page.evaluate("running.then(({ scenes }) => scenes[0].getEngine().isWebGPU)")).toBe(engine === "WebGPU");
  const demo = driveDemo(opened, () =>
    page.evaluate("running.then(({ scenes }) => Promise.all(scenes.map((one) => one.whenReadyAsync())))"),
  );
  await demo.set(values);
  return demo;
}

/** Where a point of the scene is on screen. */
function project({ page }, point) {
  return page.evaluate(async (point) => {
    const [scene] = (await window.running).scenes;
    const Vector3 = scene.activeCamera.position.constructor;
    const { x, y } = Vector3.TransformCoordinates(new Vector3(...point), scene.getTransformMatrix());
    return [((1 + x) / 2) * innerWidth, ((1 - y) / 2) * innerHeight];
  }, point);
}

it("lists every file of the demos folder", () => {
  expect(readdirSync("playground/demos").sort()).toEqual(
    Object.keys(demos)
      .map((id) => `${id}.ts`)
      .sort(),
  );
});

it("viewer: path traces its scene, and saves a still", async () => {
  const values = { paths: true, split: "0", samples: "4", still: "cutout" };
  const demo = await openDemo("viewer", "WebGPU", values, { width: 64, height: 40 });
  await demo.page.evaluate(
    "running.then(({ scenes }) => effectsOf(scenes[0]).forEach((one) => (one.rayBudget = 5e4)))",
  );
  expect(countPixels(await demo.picture("viewer-paths"), isRed)).toBeGreaterThan(40);
  expect(Number(await demo.read("count"))).toBeGreaterThan(0);
  const still = decodePicture(await demo.download("save"));
  expect([still.width, still.height, pixelAt(still, 1, 1)[3], pixelAt(still, 38, 16)[3]]).toEqual([64, 40, 0, 255]);
  expect(countPixels(still, isRed)).toBeGreaterThan(40);
  expect(demo.problems).toEqual([]);
});

it("cad: caps a section, names parts, takes a lasso, and measures between snapped points", async () => {
  const demo = await openDemo("cad", "WebGPU", {}, { width: 640, height: 480 });
  const { mouse } = demo.page;
  const at = (x, y) => project(demo, [x, y, 0]);
  const isCopper = ([r, g, b]) => r > 200 && g > 130 && g < 170 && b > 90 && b < 125;
  const cut = await demo.picture("cad");
  // The rotor's cap, which nothing else has the colour of.
  expect(countPixels(cut, isCopper)).toBeGreaterThan(600);
  await mouse.move(...(await at(0, 30)));
  expect(await demo.read("hovered")).toBe("Rotor");

  await demo.set({ tool: "Measure" });
  const clickNear = async (x, y) => mouse.click(...(await at(x, y)).map((value) => value + 1));
  await clickNear(110, 13);
  expect(await demo.read("hovered")).toBe("Shaft (vertex)");
  await clickNear(-110, -13);
  expect(Number(await demo.read("distance"))).toBeCloseTo(Math.hypot(220, 26), 1);
  await mouse.click(...(await at(0, 30)));
  await mouse.click(...(await at(0, 44)));
  // The radii are 35 and 38, and each circle has 64 sides.
  expect(Number(await demo.read("gap"))).toBeCloseTo(3 * Math.cos(Math.PI / 64), 2);

  await demo.set({ tool: "Lasso" });
  await demo.drag(await Promise.all([at(-12, 30), at(12, 30), at(12, 5), at(-12, 5)]));
  expect(await demo.read("selected")).toBe("2 parts");
  expect(countChanges(await demo.picture("cad-selected"), cut)).toBeGreaterThan(10_000);
  await demo.set({ axis: "", takes: "All inside it" });
  await demo.drag([[1, 1], [639, 1], [639, 479], [1, 479]]); // prettier-ignore
  expect(await demo.read("selected")).toBe("52 parts");
  await demo.set({ axis: "x" });
  // The shaft and the rotor make a disc, and the housing a ring.
  expect(Number((await demo.read("area")).replace(",", ""))).toBeCloseTo(
    32 * Math.sin(Math.PI / 32) * (35 ** 2 + 50 ** 2 - 38 ** 2),
    0,
  );
  expect(demo.problems).toEqual([]);
});

it("lighting: bounces the rug's red onto the ceiling, and greys what cannot work", async () => {
  const demo = await openDemo("lighting", "WebGL2", { time: false, spacing: "2" }, { width: 96, height: 60 });
  // The sky's own light on the ceiling has a sixth more red than green.
  const isTinted = ([r, g], x, y) => y < 8 && x < 60 && r > 1.25 * g;
  expect(countPixels(await demo.picture("lighting-probes"), isTinted)).toBeGreaterThan(200);
  expect(await demo.field("reflections").isDisabled()).toBe(true);
  expect(demo.problems).toEqual([]);
});

it("bake: bakes a courtyard on WebGPU, and draws the download on WebGL2", async () => {
  const viewport = { width: 96, height: 60 };
  // SwiftShader takes a minute to compile the path kernel, which test/bake runs.
  const baker = await openDemo("bake", "WebGPU", { what: "occlusion", side: "64", samples: "4" }, viewport);
  const stock = await baker.picture("bake-before", 1);
  expect(await baker.field("save").isDisabled()).toBe(true);
  await baker.press("bake");
  await until(() => baker.read("result")).toMatch(/^Baked in/);
  await baker.set({});
  const baked = await baker.picture("bake-after", 1);
  // The roof hides the sky from what is under it.
  expect(countChanges(baked, stock, (gain) => gain < -12)).toBeGreaterThan(100);
  expect(String(await baker.download("images"))).toMatch(/^#\?RADIANCE/);
  const buffer = await baker.download("save");

  const phone = await openDemo("bake", "WebGL2", {}, viewport);
  expect(await phone.field("bake").isDisabled()).toBe(true);
  // The engines antialias edges differently, with a bake or without.
  const phoneStock = await phone.picture("bake-before-webgl", 1);
  const differs = (a, b, x, y) => pixelAt(a, x, y).some((value, i) => Math.abs(value - pixelAt(b, x, y)[i]) > 12);
  const open = (name, buffer) => phone.field("saved").setInputFiles({ name, mimeType: "", buffer });
  await open("half.bake", buffer.subarray(0, buffer.length >> 1));
  await until(() => phone.read("result")).toMatch(/damaged/);
  await open("light.bake", buffer);
  await until(() => phone.read("result")).toBe("Lit by light.bake.");
  await phone.set({});
  const opened = await phone.picture("bake-opened", 1);
  const isWrong = (_, x, y) => differs(opened, baked, x, y) && !differs(phoneStock, stock, x, y);
  expect(countPixels(opened, isWrong)).toBeLessThan(30);
  expect([...baker.problems, ...phone.problems]).toEqual([]);
});

it.each([
  ["shadows", "Shadow map", "width"],
  ["occlusion", "SSAO", null],
])("%s: draws, and switches to Babylon's %s", async (id, kind, greyed) => {
  const demo = await openDemo(id, "WebGL2");
  const traced = await demo.picture(id);
  expect(countPixels(traced, isTeal)).toBeGreaterThan(20);
  await demo.set({ kind });
  // The scene is blank while Babylon compiles.
  const look = (picture) => [countPixels(picture, isTeal) > 20, countChanges(traced, picture) > 200];
  await until(async () => look(await demo.picture(`${id}-stock`))).toEqual([true, true]);
  expect(await demo.page.locator("form :disabled").evaluateAll((all) => all[0]?.name ?? null)).toBe(greyed);
  expect(demo.problems).toEqual([]);
});

it("character: walks up the stairs, and stops at a wall", async () => {
  const demo = await openDemo("character", "WebGL2", {}, { width: 64, height: 40 });
  const afterFrame = (name) => () => demo.step().then(() => demo.read(name));
  await until(afterFrame("ground")).toBe("Gallery");
  await demo.page.keyboard.down("KeyW");
  // The wall's face is at z = 7, and the capsule's radius is 0.35.
  await until(afterFrame("feet")).toMatch(/, 2\.00, 6\.65$/);
  await demo.page.setViewportSize({ width: 320, height: 200 });
  expect(countPixels(await demo.picture("character"), isRed)).toBeGreaterThan(25);
  expect(demo.problems).toEqual([]);
});

it.each(["WebGPU", "WebGL2"])("lidar: draws its points on %s", async (engine) => {
  const demo = await openDemo("lidar", engine, { count: "200" }, { width: 400, height: 250 });
  const picture = await demo.picture(`lidar-${engine}`);
  const [points, rays] = (await demo.read("points")).split(" of ").map(Number);
  // The three quarters of the beams that point down nearly all end on something. Many of the others leave.
  expect([rays, points / rays > 0.7, points / rays < 0.98]).toEqual([32 * 200, true, true]);
  expect(await demo.read("nearest")).toMatch(/^(Statue|Crown|Trunk), \d\.\d\d m$/);
  expect(countPixels(picture, (color) => isRed(color) && color[0] > 128)).toBeGreaterThan(50);
  expect(countPixels(picture, (color) => isGreen(color) && color[1] > 128)).toBeGreaterThan(20);
  expect(demo.problems).toEqual([]);
});

it.each([
  // Where a triangle leaves less colour: it gathers the spheres in the middle, and is thinner than a cube.
  ["spheres", "60", (x) => Math.abs(x - 80) > 32],
  ["instances", "500", () => true],
])("%s: draws in its colours, in motion, and in another shape", async (id, count, region) => {
  const demo = await openDemo(id, "WebGPU", { count });
  const countColored = (picture, includes) =>
    countPixels(picture, (color, x) => includes(x) && (isRed(color) || isTeal(color)));
  await until(async () => countPixels(await demo.picture(id, 1), isRed)).toBeGreaterThan(60);
  const first = await demo.picture(id, 0);
  expect(countPixels(first, isTeal)).toBeGreaterThan(60);
  await until(async () => countChanges(first, await demo.picture(`${id}-later`, 1))).toBeGreaterThan(300);
  await demo.page.evaluate(async () => {
    const { scenes, onShape } = await window.running;
    const corner = (x, y) => scenes[0].activeCamera.position.clone().set(x, y, 0);
    onShape([corner(-1, -1), corner(1, -1), corner(0, 1)]);
  });
  const reshaped = await demo.picture(`${id}-reshaped`, 1);
  expect(countColored(reshaped, () => true)).toBeGreaterThan(30);
  expect(countColored(reshaped, region) / countColored(first, region)).toBeLessThan(0.7);
  expect(demo.problems).toEqual([]);
});
