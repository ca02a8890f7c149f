// Installs the package as users do, in a folder outside the checkout, and runs test/package/app against it.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { runInNewContext } from "node:vm";
import { build, createServer } from "vite";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { listBabylonImports } from "../../scripts/scriptTag.js";
import { readBakeAsync } from "../../src/baked/stored/read.js";
import { startSite } from "../browser/browser.js";
import { runWebpack } from "../browser/bundle.js";
import { createGlb } from "../browser/sampleFiles.js";
import { addBakingTools, installApps, manifestOf, NEWEST, NEWEST_UMD, OLDEST, run } from "./install.js";

const INSTALL_TIMEOUT = 400_000;
const ICON = '<!doctype html><link rel="icon" href="data:,">';
const SHADOW_AND_LIGHT = [0, expect.toSatisfy((red) => red > 100)];

const answersOn = (backend) => ({
  picked: ["box", expect.closeTo(6, 5)],
  traced: ["ground", expect.closeTo(10, 5)],
  isOnePlugin: true,
  device: [backend, expect.closeTo(4, 5), 7],
});

const root = mkdtempSync(join(tmpdir(), "babylon-raytracing-"));
const [newest, oldest] = [join(root, "newest"), join(root, "oldest")];
const installed = join(newest, "node_modules/babylon-raytracing");
let site;

beforeAll(async () => {
  await installApps(root);
  site = await startSite(root);
}, INSTALL_TIMEOUT);

afterAll(async () => {
  await site?.stop();
  rmSync(root, { recursive: true });
});

/** Opens an app's page, and fails the test if it logs a problem or starts no worker. */
async function openApp(path) {
  const { page, problems } = await site.open(path);
  let workers = 0;
  page.on("worker", () => workers++);
  onTestFinished(() => expect({ problems, usedWorkers: workers > 0 }).toEqual({ problems: [], usedWorkers: true }));
  return page;
}

it("brings one module and one declaration file for each source file, and no other package but earcut", () => {
  const sources = readdirSync(join(root, "repository/src"), { recursive: true }).filter((name) =>
    /(?<!\.d)\.ts$/.test(name),
  );
  const built = sources.flatMap((name) => [".js", ".d.ts"].map((ending) => name.replace(/\.ts$/, ending)));
  expect(readdirSync(join(installed, "dist"), { recursive: true })).toEqual(expect.arrayContaining(built));
  const packages = readdirSync(join(newest, "node_modules")).filter((name) => !/^(\.|umd-)/.test(name));
  expect(packages).toEqual(["@babylonjs", "babylon-raytracing", "earcut"]);
});

it("is tested beside the versions that the manual states", () => {
  const versionIn = (app) => manifestOf(join(app, "node_modules/@babylonjs/core")).version;
  expect([oldest, newest].map(versionIn)).toEqual([OLDEST, NEWEST]);
  const manual = readFileSync(join(installed, "docs/installing.md"), "utf8");
  for (const version of [OLDEST, NEWEST, NEWEST_UMD]) expect(manual).toContain(version);
});

describe.each([
  [OLDEST, oldest, "nodenext"],
  [NEWEST, newest, "preserve"],
])("beside Babylon %s", (_, app, module) => {
  it("type-checks", async () => {
    const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", module];
    expect(await run(app, process.execPath, resolve("node_modules/typescript/bin/tsc"), ...options, "main.ts")).toBe(
      "",
    );
  });

  it("runs in plain Node under NullEngine, patches Scene only from the main entry, and lets Node exit", async () => {
    const code = `
      const { Scene } = await import("@babylonjs/core/scene.js");
      const methods = [];
      for (const entry of ["/dxr", "/baked", "/pure", ""]) {
        await import("babylon-raytracing" + entry);
        methods.push(typeof Scene.prototype.enableRayTracing);
      }
      await import("./node_modules/babylon-raytracing/dist/device/gpu/gpuDevice.js");
      const { run } = await import("./main.js");
      console.log(JSON.stringify([methods, await run()]));`;
    const output = await run(app, process.execPath, "--input-type=module", "-e", code);
    expect(JSON.parse(output.split("\n").at(-1))).toEqual([
      ["undefined", "undefined", "undefined", "function"],
      answersOn("cpu"),
    ]);
  });
});

it("bakes a textured model with the manual's script for Node", async () => {
  await addBakingTools(root);
  const [, script] = /```mjs\n(.*?)```/s.exec(readFileSync("docs/baking.md", "utf8"));
  const smaller = "BakeLightingAsync(scene, { size: 16, samples: 4, probeSpacing: 10, denoise: false })";
  writeFileSync(join(oldest, "bake.mjs"), script.replace("BakeLightingAsync(scene)", smaller));
  writeFileSync(join(oldest, "square.glb"), createGlb("Square"));
  expect(await run(oldest, process.execPath, "bake.mjs", "square.glb", "square.bake")).not.toMatch(/error/i);
  const { receivers, light } = await readBakeAsync(new Blob([readFileSync(join(oldest, "square.bake"))]));
  expect(receivers.map(({ mesh }) => mesh.name)).toEqual(["Square"]);
  expect(light.some((value) => value > 0)).toBe(true);
});

it("runs on the GPU device when bundled by webpack with no loader", async () => {
  const output = { library: "app", path: join(oldest, "dist") };
  await runWebpack({
    context: oldest,
    entry: "./main.js",
    output,
    optimization: { minimize: false },
    performance: false,
  });
  writeFileSync(join(oldest, "dist/index.html"), `${ICON}<script src="main.js"></script>`);
  const page = await openApp("/oldest/dist/");
  expect(await page.evaluate("app.run(navigator.gpu)")).toEqual(answersOn("gpu"));
});

describe("with Vite", () => {
  const options = { root: newest, configFile: false, logLevel: "error" };

  it("picks and draws a shadow once built", async () => {
    await build({ ...options, base: "./", build: { reportCompressedSize: false } });
    const page = await openApp("/newest/dist/");
    expect(await page.evaluate("app.run()")).toEqual(answersOn("cpu"));
    expect(await page.evaluate("app.drawShadow()")).toEqual(SHADOW_AND_LIGHT);
  });

  it("picks under the development server, which bundles dependencies in its own way", async () => {
    const server = await createServer({ ...options, server: { host: "127.0.0.1", port: 0, watch: null } });
    onTestFinished(() => server.close());
    const page = await openApp((await server.listen()).resolvedUrls.local[0]);
    expect(await page.evaluate("app.run()")).toEqual(answersOn("cpu"));
  });
});

describe("from a script tag", () => {
  it.each([OLDEST, NEWEST_UMD])("finds all that it imports in babylon.js %s, and runs", async (version) => {
    const scripts = `<script src="node_modules/umd-${version}/babylon.js"></script><script type="module" src="playground.js"></script>`;
    writeFileSync(join(newest, `${version}.html`), ICON + scripts);
    const page = await openApp(`/newest/${version}.html`);
    const names = listBabylonImports(join(installed, "dist"));
    expect(names).toContain("Vector3");
    expect(await page.evaluate((all) => all.filter((name) => !(name in window.BABYLON)), names)).toEqual([]);
    expect(await page.evaluate("app.run()")).toEqual({
      distance: expect.closeTo(10, 5),
      backend: "cpu",
      isOneCopy: true,
    });
    if (version === NEWEST_UMD) expect(await page.evaluate("app.drawShadow()")).toEqual(SHADOW_AND_LIGHT);
  });

  it("says so when Babylon has not been loaded", () => {
    const script = readFileSync(join(installed, manifestOf(installed).unpkg), "utf8");
    expect(() => runInNewContext(script)).toThrow("Load Babylon's babylon.js before");
  });
});
