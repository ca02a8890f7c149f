import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { startSite } from "./browser.js";

vi.setConfig({ testTimeout: 400_000 });

let site;
beforeAll(async () => {
  site = await startSite();
});
afterAll(() => site.stop());

it("shadows each kind of material, from each kind of light", async () => {
  const { page, problems } = await site.open("/shadows.html");
  // Babylon would download the compilers that take GLSL to WebGPU. Its package has them too.
  await page.route(/\/(glslang|twgsl)\.(js|wasm)$/, (route) => {
    const file = route.request().url().split("/").slice(-2).join("/");
    return route.fulfill({ path: `node_modules/@babylonjs/core/assets/${file}` });
  });
  const cases = [
    ...["standard", "pbr", "openPbr", "node", "shader", "background"].map((material) => [material, "directional"]),
    ["glslNode", "directional"],
    ["glslSimple", "directional"],
    ["standard", "point"],
    ["standard", "spot"],
    ["pbr", "area"],
    ["openPbr", "area"],
  ];
  for (const names of cases) {
    const [shadowed, lit] = await page.evaluate((both) => window.castShadow(...both), names);
    expect.soft({ shadowed, isLit: lit > 50 }, names.join()).toEqual({ shadowed: 0, isLit: true });
  }
  expect(problems).toEqual([]);
});

it("puts the same terms into materials that are in GLSL", async () => {
  const { page, problems } = await site.open("/shadows.html");
  for (const material of ["standard", "pbr", "openPbr", "node", "background"]) {
    const [shadowed, lit] = await page.evaluate((name) => window.injectGlsl(name, "screen"), material);
    expect.soft({ shadowed, isLit: lit > 50 }, material).toEqual({ shadowed: 0, isLit: true });
    // The G-buffer's red is a depth, which the canvas clamps to 1.
    expect.soft(await page.evaluate((name) => window.injectGlsl(name, "surface"), material)).toEqual([255, 255]);
  }
  expect(problems.filter((problem) => !/GPU stall due to ReadPixels/.test(problem))).toEqual([]);
});

it("shadows the materials library, node materials and catchers on WebGL2", async () => {
  const { page, problems } = await site.open("/shadows.html");
  const { mapped, traced, bounced, weighed } = await page.evaluate(() => window.drawReceivers());
  const near = (values) => values.map((value) => expect.closeTo(value, -1));
  for (const [name, [shaded, open]] of Object.entries(mapped)) {
    expect.soft(shaded, name).toBeLessThan(open - 15);
    expect.soft(traced[name], name).toEqual(near([shaded, open]));
  }
  const { standard, pbr } = bounced;
  expect(bounced).toMatchObject({ simple: standard, lightBlock: standard, underEnvironment: near(pbr) });
  expect(weighed).toEqual({ shadowOnly: near([153, 255]), groundShadowOnly: near([128, 255]) });
  expect(problems.filter((problem) => !/GPU stall due to ReadPixels/.test(problem))).toEqual([]);
});
