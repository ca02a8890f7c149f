// The gallery, as it is published. playgroundDemos.test.ts tries each demo's own work.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { demos } from "../../playground/demos.js";
import { hasModel, readModel } from "../support/models.js";
import { decodePicture, pixelAt } from "../support/pictures.js";
import { startSite } from "./browser.js";
import { countPixels, driveDemo, isBlue, isGreen, isRed, until } from "./demoPage.js";
import { createEnv, createGlb, createGltf, createHdr, createStl, GREEN_PNG, MTL, OBJ } from "./sampleFiles.js";
import { stepFrames } from "./stepFrames.js";

const PHONE = { viewport: { width: 320, height: 560 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true };

let site;
beforeAll(async () => {
  site = await startSite();
});
afterAll(() => site.stop());

/** Writes files by their paths into a new folder. */
function writeFolder(files) {
  const folder = mkdtempSync(join(tmpdir(), "files-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), contents);
  }
  return folder;
}

async function openGallery(query, { script = "", showsPanels = false, ...options } = {}) {
  const beforeLoad = `(${stepFrames})(); ${script}`;
  const opened = await site.open(`/?${query}`, { viewport: { width: 128, height: 80 }, beforeLoad, ...options });
  const { page } = opened;
  if (!showsPanels) await page.addStyleTag({ content: ".panel { visibility: hidden }" });
  /** Resolves to the message that is left. */
  const settle = async () => {
    await until(() =>
      page.locator("body:is([data-state=ready], [data-state=failed]) #message:not(:has(progress))").count(),
    ).toBe(1);
    return page.textContent("#message");
  };
  await settle();
  const bring = async (send) => {
    await page.evaluate(`document.getElementById("message").append(document.createElement("progress"))`);
    await send();
    return settle();
  };
  return {
    ...driveDemo(opened, settle),
    settle,
    choose(files) {
      const list = Object.entries(files).map(([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) }));
      return bring(() => page.setInputFiles("#files", list));
    },
    chooseFolder: (files) => bring(() => page.setInputFiles("#folder", writeFolder(files))),
    /** As from a file manager: the top level of the paths is what is dragged. */
    async drop(files) {
      const folder = writeFolder(files);
      const paths = [...new Set(Object.keys(files).map((path) => join(folder, path.split("/")[0])))];
      const session = await page.context().newCDPSession(page);
      const drag = { x: 20, y: 20, data: { items: [], files: paths, dragOperationsMask: 1 } };
      return bring(async () => {
        for (const type of ["dragEnter", "dragOver", "drop"])
          await session.send("Input.dispatchDragEvent", { type, ...drag });
      });
    },
  };
}

it("opens each kind of model, by drop and by either dialog", async () => {
  const demo = await openGallery("demo=cad&engine=WebGL2&axis=");
  const gltf = (name, image) => JSON.stringify(createGltf(name, image).json);
  const { buffer } = createGltf("", "");
  const folderOf = (name) => ({
    "model/scene/square.gltf": gltf(name, "../maps/my%20green.png"),
    "model/scene/square.bin": buffer,
    "model/maps/my green.png": GREEN_PNG,
    "model/other/my green.png": "The wrong file of that name.",
  });
  const loose = (name) => ({
    "Green.PNG": GREEN_PNG,
    "square.bin": buffer,
    "square.gltf": gltf(name, "maps/green.png"),
  });
  const cases = [
    ["<b>Binary</b>", (name) => demo.drop({ "square.glb": createGlb(name) })],
    ["Dropped folder", (name) => demo.drop(folderOf(name))],
    ["Dropped files", (name) => demo.drop(loose(name))],
    ["Chosen folder", (name) => demo.chooseFolder(folderOf(name))],
    ["Chosen files", (name) => demo.choose(loose(name))],
    ["Sheet", () => demo.drop({ "sheet.obj": OBJ, "my paint.mtl": MTL, "green.png": GREEN_PNG })],
    ["Sheet", () => demo.choose({ "alone.OBJ": OBJ }), "plain"],
    ["stlmesh", () => demo.choose({ "plate.stl": createStl() }), "plain"],
  ];
  for (const [i, [name, open, isPlain]] of cases.entries()) {
    expect(await open(name)).toBe("");
    await demo.page.mouse.move(1, 1);
    const picture = await demo.picture(`model-${i}`, 1);
    expect(countPixels(picture, isPlain ? ([r, , b]) => r > b : isGreen), name).toBeGreaterThan(1500);
    await demo.page.mouse.move(64, 40);
    expect(await demo.read("hovered")).toBe(name);
  }
  expect(demo.problems).toEqual([]);
});

it("says what is wrong with a bad file, keeps the picture, and closes the message", async () => {
  const demo = await openGallery("demo=cad&engine=WebGL2&axis=");
  await demo.choose({ "good.glb": createGlb("Good") });
  const glb = (options) => createGlb("Bad", options);
  const cases = [
    ["notes.txt", "Notes.", /a model must be \.glb, \.gltf, \.obj, \.stl, and a sky/],
    ["notes.glb", "These are only some notes.", /is not a glTF file/],
    ["half.glb", glb().subarray(0, 200), /cut short/],
    [
      "alone.gltf",
      JSON.stringify(createGltf("Bad", "green.png").json),
      /also needs square\.bin, green\.png\. Bring its whole folder/,
    ],
    ["texture.glb", glb({ image: Buffer.from("No picture.") }), /its image number 1 is damaged/],
    [
      "accessor.glb",
      glb({ edit: (json) => (json.accessors[0].count = 600) }),
      /accessor 0 asks for data that is not there/,
    ],
    ["nan.glb", glb({ corners: Array(18).fill(0).with(4, NaN) }), /mesh "Bad" has a vertex that is not a number/],
    ["node.glb", glb({ edit: (json) => (json.nodes[0].mesh = 7) }), /damaged or not supported .*nodes\/0\/mesh/],
    ["empty.obj", "# Nothing", /holds no meshes/],
    ["half.stl", createStl().subarray(0, 120), /holds no meshes|is damaged/],
    ["sky.hdr", createHdr([9, 9, 9]), /Bring yours to the Viewer/],
  ];
  for (const [i, [name, bytes, reason]] of cases.entries()) {
    const message = await demo.choose({ [name]: bytes });
    expect(message).toContain(`Could not open ${name}: `);
    expect(message).toMatch(reason);
    await (i % 2 ? demo.page.keyboard.press("Escape") : demo.page.mouse.click(1, 1));
    expect(await demo.page.textContent("#message")).toBe("");
  }
  expect(countPixels(await demo.picture("model-kept"), isGreen)).toBeGreaterThan(1500);
});

const COMPRESSED = ["BoxDraco", "BoxMeshopt", "LampBulbsKTX2"].map((name) => `compressed/${name}.glb`);
it.runIf(COMPRESSED.every(hasModel))("opens compressed models with no download (needs RAYTRACING_MODELS)", async () => {
  const demo = await openGallery("demo=cad&engine=WebGL2");
  for (const name of COMPRESSED) {
    expect(await demo.choose({ "model.glb": readModel(name) })).toBe("");
    expect(await demo.read("area")).toMatch(name.includes("Box") ? /^1$/ : /^\d/);
  }
  expect(await demo.page.textContent("#opened")).toBe("model.glb. Its KTX2 textures are left out");
  expect(demo.problems).toEqual([]);
});

it("compares the viewer with stock, picks, and shows a textured model under each kind of sky", async () => {
  const demo = await openGallery("engine=WebGPU&backend=gpu&split=100", {
    script: "delete Navigator.prototype.gpu;",
    viewport: { width: 64, height: 40 },
  });
  expect(await demo.page.textContent("#engines [aria-current]")).toBe("WebGL2");
  const stock = await demo.picture("viewer-stock", 1);
  await demo.drag([[62, 20], [0, 20]]); // prettier-ignore
  const traced = await demo.picture("viewer-traced", 1);
  for (const picture of [stock, traced]) expect(countPixels(picture, isRed)).toBeGreaterThan(40);
  // Past the slab, where only the catcher can show a shadow.
  const isShadow = (color, x, y) => x > 51 && color[1] < pixelAt(stock, x, y)[1] - 20;
  expect(countPixels(traced, isShadow)).toBeGreaterThan(10);
  await demo.page.mouse.move(38, 16);
  expect(await demo.page.textContent("#picked")).toBe("Lacquer vase");
  for (const name of ["paths", "save"]) expect(await demo.field(name).isDisabled()).toBe(true);

  await demo.set({ split: "50" });
  const expectBothSides = async (name, test) => {
    const sides = (picture) =>
      [0, 1].map((side) => countPixels(picture, (color, x) => x >> 5 === side && test(color)) > 150);
    await until(async () => sides(await demo.picture(name, 1))).toEqual([true, true]);
  };
  expect(await demo.drop({ "square.glb": createGlb("Square"), "red.hdr": createHdr([250, 60, 60]) })).toBe("");
  await expectBothSides("viewer-hdr", isRed);
  expect(await demo.choose({ "blue.env": createEnv([150, 160, 250]) })).toBe("");
  await expectBothSides("viewer-env", isBlue);
  await expectBothSides("viewer-textured", isGreen);
  expect(await demo.choose({ "bad.hdr": "No sky." })).toMatch(/is not a Radiance HDR panorama/);
  expect(await demo.choose({ "bad.env": createEnv([0, 0, 0]).subarray(0, 900) })).toMatch(/is damaged/);
  expect(demo.problems).toEqual([]);
});

it("stands a model on the floor wherever the camera is, and lights it with GIRSM", async () => {
  const demo = await openGallery("demo=lighting&engine=WebGL2&mode=None&time=0", {
    viewport: { width: 96, height: 60 },
  });
  const green = (picture) => {
    const pixels = [];
    countPixels(picture, (color, _, y) => isGreen(color) && pixels.push([color[1], y]));
    return { level: pixels.reduce((sum, [value]) => sum + value, 0) / pixels.length, foot: pixels.at(-1)?.[1] };
  };
  await demo.choose({ "square.glb": createGlb("Square") });
  const unlit = green(await demo.picture("lighting-model"));
  // The camera is 1.7 above the floor and 3.4 from the model, and sees 60 degrees.
  expect(unlit.foot).toBeCloseTo(30 + 52 * Math.tan(Math.atan(1.7 / 3.5) - Math.atan(0.6 / 3.3)), -0.6);
  await demo.set({ mode: "GIRSM" });
  await until(async () => green(await demo.picture("lighting-girsm")).level).toBeGreaterThan(unlit.level + 2);
  expect(demo.problems).toEqual([]);
});

it("works by touch on a phone, with sharp pixels and the help in view", async () => {
  const demo = await openGallery("demo=cad&engine=WebGL2", { ...PHONE, showsPanels: true });
  const { page } = demo;
  await demo.step();
  expect(await page.locator("canvas").evaluate(({ width, height }) => [width, height])).toEqual([640, 1120]);
  await page.touchscreen.tap(160, 280);
  expect(await demo.read("selected")).toBe("Shaft");

  await page.goto(new URL(await page.getByRole("link", { name: "Character" }).getAttribute("href"), page.url()).href);
  await demo.settle();
  for (const selector of ["#about", "#show-source", "#controls"]) {
    const { x, y, width, height } = await page.locator(selector).boundingBox();
    expect([x >= 0, y >= 0, x + width <= 320, y + height <= 560], selector).toEqual([true, true, true, true]);
  }
  expect(countPixels(await demo.picture("phone", 1), isRed)).toBeGreaterThan(200);
  const across = async () => parseFloat(await demo.read("feet"));
  const before = await across();
  await page.touchscreen.tap(260, 330);
  await until(() => demo.step().then(across)).toBeGreaterThan(before + 0.5);
  expect(demo.problems).toEqual([]);
});

it("gives the file to copy, links the other pages and the manual, and leaves Space to the demo", async () => {
  const options = {
    viewport: { width: 420, height: 320 },
    showsPanels: true,
    permissions: ["clipboard-read", "clipboard-write"],
  };
  const demo = await openGallery("demo=character&engine=WebGL2&count=5", options);
  const { page } = demo;
  const linksIn = (id) => page.locator(`#${id} a`).evaluateAll((links) => links.map((link) => link.search));
  expect(await linksIn("demos")).toEqual(Object.keys(demos).map((id) => `?demo=${id}&engine=WebGL2`));
  expect(await linksIn("engines")).toEqual(["WebGPU", "WebGL2"].map((name) => `?demo=character&engine=${name}`));
  const click = async (selector) => {
    await page.locator(selector).waitFor();
    const { x, y, width, height } = await page.locator(selector).boundingBox();
    await page.mouse.click(x + width / 2, y + height / 2);
  };
  const expectJump = async () => {
    await until(() => demo.step().then(() => demo.read("ground"))).not.toMatch(/^(nothing|)$/);
    await page.keyboard.press("Space");
    await demo.step();
    expect([await demo.read("ground"), await page.isVisible("#source")]).toEqual(["nothing", false]);
  };

  await click("#show-source");
  await click("#copy");
  await until(() => page.textContent("#copy")).toBe("Copied");
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(
    readFileSync("playground/demos/character.ts", "utf8"),
  );
  expect(await page.textContent("#install")).toBe("npm install babylon-raytracing @babylonjs/core");
  await page.keyboard.press("Escape");
  await expectJump();

  let dialogs = 0;
  page.on(
    "filechooser",
    (chooser) => (dialogs++, chooser.setFiles({ name: "a.glb", mimeType: "", buffer: createGlb("A") })),
  );
  await click("label:has(#files)");
  await until(() => page.textContent("#opened")).toBe("a.glb");
  await expectJump();
  expect(dialogs).toBe(1);
  expect(await page.textContent("#timings")).toMatch(/^[\d.]+ fps, [\d.]+ ms CPU$/);

  await page.goto(await page.locator("header > a").evaluate((link) => link.href));
  await page.goto(await page.getByRole("link", { name: "Picking", exact: true }).evaluate((link) => link.href));
  expect(await page.textContent("h1")).toBe("Picking");
  expect(demo.problems).toEqual([]);
});

it("goes on after the back-forward cache", async () => {
  const script = `addEventListener("pageshow", ({ persisted }) => (window.wasCached = persisted));`;
  const demo = await openGallery("demo=cad&axis=", { script });
  // Playwright loses track of a page that comes back from the cache, so this speaks to the browser itself.
  const session = await demo.page.context().newCDPSession(demo.page);
  const run = async (expression) =>
    (await session.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true }).catch(() => null))
      ?.result.value;
  await demo.choose({ "square.glb": createGlb("Square") });
  await demo.step();
  await demo.page.goto(new URL("manual/limits.html", demo.page.url()).href);
  await run("history.back()");
  await until(() => run("window.wasCached")).toBe(true);

  await session.send("Input.dispatchMouseEvent", { type: "mouseWheel", x: 64, y: 40, deltaX: 0, deltaY: -600 });
  await session.send("Input.dispatchMouseEvent", { type: "mouseMoved", x: 64, y: 41 });
  expect(await run("document.forms[0].hovered.value")).toBe("Square");
  await session.send("Input.dispatchMouseEvent", { type: "mouseMoved", x: 0, y: 0 });
  await run(`for (const panel of document.querySelectorAll(".panel")) panel.hidden = true`);
  const countGreen = async () => {
    await run("step()");
    const { data } = await session.send("Page.captureScreenshot");
    return countPixels(decodePicture(Buffer.from(data, "base64")), isGreen);
  };
  // It draws again: the wheel has brought the square nearer.
  const first = await countGreen();
  await until(countGreen).toBeGreaterThan(Math.max(first, 1500));
  expect(demo.problems).toEqual([]);
});

it("says so when a demo needs WebGPU and the browser has none", async () => {
  const demo = await openGallery("demo=spheres", { script: "delete Navigator.prototype.gpu;" });
  expect(await demo.settle()).toMatch(/^This demo needs WebGPU/);
  const dimmed = Object.values(demos).flatMap(({ title, needsWebGpu }) => (needsWebGpu ? [title] : []));
  expect(await demo.page.locator("#demos .dim").allTextContents()).toEqual(dimmed);
});
