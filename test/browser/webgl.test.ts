// The effects on WebGL2, held to the same effects on WebGPU.
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, inject, it, vi } from "vitest";
import { expectEverythingMoved } from "../render/motionChecks.js";
import { expectNoMeshLost } from "../render/swapScenario.js";
import { savePng } from "../support/pictures.js";
import { SOFTWARE_WEBGPU } from "./browser.js";

vi.setConfig({ testTimeout: 400_000 });

const SIZE = 64 * Number(process.env.RAYTRACING_PICTURE_SCALE ?? 1);
const pages = {};
const problems = [];
let browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM_PATH, args: SOFTWARE_WEBGPU });
  for (const kind of ["webgl", "webgpu"]) {
    const page = (pages[kind] = await browser.newPage());
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("console", (line) => ["error", "warning"].includes(line.type()) && problems.push(line.text()));
    // WebGPU needs a secure origin. No request leaves the browser.
    await page.route("**", (route) => {
      const { pathname } = new URL(route.request().url());
      // Babylon's compilers of GLSL for WebGPU.
      const folder = /^\/assets\/(glslang|twgsl)/.test(pathname) ? "node_modules/@babylonjs/core" : inject("site");
      return route.fulfill({ path: join(folder, pathname) });
    });
    await page.goto("http://localhost/engines.html");
    await page.evaluate((both) => window.start(...both), [kind, SIZE]);
  }
});
afterEach(() => expect(problems.splice(0).filter((problem) => !/GPU stall/.test(problem))).toEqual([]));
afterAll(() => browser.close());

async function run(kind, name) {
  const results = await pages[kind].evaluate((name) => window.run(name), name);
  for (const [part, picture] of Object.entries(process.env.RAYTRACING_PICTURES ? results : {})) {
    if (!picture?.data) continue;
    const path = `${process.env.RAYTRACING_PICTURES}/${kind}-${name}-${part}.png`;
    savePng(path, { ...picture, data: Uint8Array.from(picture.data) });
  }
  return results;
}

const runOnBoth = (name) => Promise.all([run("webgl", name), run("webgpu", name)]);

function report(name, value) {
  if (process.env.RAYTRACING_PICTURES) console.log(name, value);
  return value;
}

/** The share of pixels in which no channel differs by more than a few levels. */
function agreement(a, b) {
  const isOff = (at) => [0, 1, 2].some((channel) => Math.abs(a.data[at + channel] - b.data[at + channel]) > 8);
  return 1 - a.data.filter((_, at) => at % 4 === 0 && isOff(at)).length / SIZE ** 2;
}

/**
 * The relative root-mean-square difference between what an effect changes on each engine. The two rasterise a few
 * pixels of an edge differently even without it, and those are left out.
 */
function effectError(pair, part, gamma = 1) {
  const isShared = (at) => Math.abs(pair[0].without.data[at] - pair[1].without.data[at]) <= 8;
  const [ours, wanted] = pair.map((results) =>
    results[part].data.map((value, at) => (isShared(at) ? value ** gamma - results.without.data[at] ** gamma : 0)),
  );
  const squares = (values) => values.reduce((sum, value) => sum + value ** 2, 0);
  return report(part, Math.sqrt(squares(ours.map((value, at) => value - wanted[at])) / squares(wanted)));
}

it("casts WebGPU's hard shadows: of instances and cut-outs, after a move, and on a blended receiver", async () => {
  const [gl, gpu] = await runOnBoth("hardShadows");
  for (const part of ["first", "moved", "blended"]) {
    expect.soft(report(part, agreement(gl[part], gpu[part])), part).toBeGreaterThanOrEqual(0.995);
    expect.soft(agreement(gl[part], gl.without), part).toBeLessThan(0.95);
  }
  expect(agreement(gl.moved, gl.first)).toBeLessThan(0.98);
});

it("draws the G-buffer without materials as they would draw it", async () => {
  for (const { covered, wrong, draws } of await run("webgl", "surfaces")) {
    expect(covered).toBeGreaterThan(1 / 8);
    expect(wrong).toBeLessThan(1 / 1000);
    expect(draws).toBe(0);
  }
});

it("draws every mesh in every frame while shaders compile", async () => {
  expectNoMeshLost(expect, await run("webgl", "swaps"));
});

it("gives WebGPU's soft shadows", async () => {
  expect(effectError(await runOnBoth("softShadows"), "soft")).toBeLessThan(0.05);
});

it("gives WebGPU's shadows of clustered lamps, on opaque and blended receivers", async () => {
  const pair = await runOnBoth("lamps");
  for (const part of ["shadowed", "blended"]) {
    expect.soft(agreement(pair[0][part], pair[0].without), part).toBeLessThan(0.9);
    expect.soft(effectError(pair, part), part).toBeLessThan(0.15);
  }
});

it("gives WebGPU's occlusion, traced at half the resolution", async () => {
  expect(effectError(await runOnBoth("occlusion"), "occluded")).toBeLessThan(0.05);
});

it("refines a small view to the whole picture, band by band", async () => {
  const { exact, coarse, refined } = await run("webgl", "refining");
  expect(agreement(coarse, exact)).toBeGreaterThan(0.7);
  expect(agreement(coarse, exact)).toBeLessThan(0.99);
  expect(agreement(refined, exact)).toBeGreaterThan(0.999);
});

it("gives a bare scene.render() the whole picture while it adapts", async () => {
  const { exact, drawn } = await run("webgl", "onDemand");
  expect(agreement(drawn, exact)).toBeGreaterThan(0.999);
});

it("gives WebGPU's shadows of the sky, and of a light behind a coloured shade", async () => {
  expect(effectError(await runOnBoth("sky"), "shadowed")).toBeLessThan(0.1);
});

it("converges to WebGPU's probes, lit by a lamp, an emitter and the sky", async () => {
  expect(effectError(await runOnBoth("probes"), "lit", 2.2)).toBeLessThan(0.1);
});

it.each(["webgl", "webgpu"])("keeps every kind of material in a scene under every effect: %s", async (kind) => {
  const { stock, shadowed, lit, unlit, pixels, receivers } = await run(kind, "lineUp");
  const sum = ({ data }, at) => data[at] + data[at + 1] + data[at + 2];
  for (const { name, tile, shadow } of pixels) {
    const drawn = sum(stock, tile);
    expect.soft(Math.abs(sum(lit, tile) - drawn), `${name} is drawn`).toBeLessThanOrEqual(0.12 * drawn);
    expect
      .soft(sum(shadowed, shadow) < 0.8 * sum(stock, shadow), `${name} casts`)
      .toBe(!["Sky", "ShadowOnly"].includes(name));
    // The floor shows through this one.
    if (name === "ShadowOnly") continue;
    expect.soft(sum(unlit, tile) < 0.9 * drawn, `${name} receives`).toBe(receivers.includes(name));
  }
});

it("has motion vectors", async () => expectEverythingMoved(await run("webgl", "motion")));

it("has its shadows back after the context is lost", async () => {
  const { before, after } = await run("webgl", "contextLoss");
  expect(problems.splice(0).filter((problem) => !/context (lost|successfully)|GPU stall/.test(problem))).toEqual([]);
  expect(agreement(before, after)).toBe(1);
});

it("refuses at once what needs WebGPU, and leaves the picture as it was", async () => {
  const { messages, before, after } = await run("webgl", "refusals");
  expect(messages).toEqual(Array(4).fill(expect.stringContaining("WebGPUEngine")));
  expect(agreement(before, after)).toBe(1);
});

it("says that WebGL1 will not do, and leaves the picture as it was", async () => {
  const { message, before, after } = await run("webgl", "webGl1");
  expect(message).toMatch(/WebGL2/);
  expect(problems.splice(0)).toContainEqual(expect.stringContaining(message));
  expect(agreement(before, after)).toBe(1);
});
