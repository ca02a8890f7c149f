import { expect, it } from "vitest";
import { bundlePicking } from "./pickingBundle.js";

it("gives an app that only picks no effect, no shader, no worker and none of the GPU device", async () => {
  const { files } = await bundlePicking();
  expect(files).toContainEqual(expect.stringContaining("src/picking/picker.ts"));
  expect(
    files.filter((file) => /src\/(effects|queries|gpu|scene\/gpu|cpu\/workers)\/|\.wgsl|\.glsl/.test(file)),
  ).toEqual([]);
});
