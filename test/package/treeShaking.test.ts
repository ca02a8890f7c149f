import { beforeAll, expect, it } from "vitest";
import { buildPackage, bundlePicking } from "./pickingBundle.js";

beforeAll(buildPackage, 300_000);

it.each(["pickingOnly", "rayTracing"])("gives %s no effect, shader, worker or GPU device", async (app) => {
  const { files } = await bundlePicking(app);
  expect(files).toContainEqual(expect.stringContaining("dist/queries/picker.js"));
  expect(
    files.filter((file) =>
      /dist\/(effects\/|render\/|queries\/(sweeps|overlaps|inside|snapping)|device\/gpu\/|accel\/gpu|device\/cpu\/workers\/)|\.wgsl|\.glsl/.test(
        file,
      ),
    ),
  ).toEqual([]);
});

it("adds at most 35 KB gzipped for picking alone", async () => {
  expect((await bundlePicking("pickingOnly")).bytes).toBeLessThanOrEqual(35_000);
});

it("applies a saved bake in at most 10 KB gzipped, with no tracing code and nothing left to load", async () => {
  const { bytes, files, laterChunks } = await bundlePicking("bakedOnly");
  expect(files.filter((file) => !/dist\/(baked\/|babylon\/|dxr\/errors)|bakedOnly/.test(file))).toEqual([]);
  expect(laterChunks).toBe(0);
  expect(bytes).toBeLessThanOrEqual(10_000);
});
