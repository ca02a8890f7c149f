// Naga, the compiler in Firefox, refuses some WGSL that Dawn accepts. It is given every shader that the other tests
// compiled, so it sees each as the product links it.
import { readdirSync } from "node:fs";
import { describe, expect, inject, it } from "vitest";
import { requestGpuDevice } from "../../support/gpu.js";
import { closeShaderLog } from "../../support/shaderLog.js";
import { hasNaga, runNaga } from "./runNaga.js";

/** The files whose text WebGPU never gets. */
const NOT_AS_WRITTEN = [
  // Only ever translated to GLSL.
  /\/(webgl|byTexel)\/|accumulateDirect/,
  // A template, which is filled in wherever rayQuery.wgsl is linked.
  /rayQueryAccessors/,
];

const shaders = closeShaderLog();

/** Takes pairs of a name and a text. Some tests compile a wrong shader on purpose, which Dawn refuses too. */
async function refusedOnlyByNaga(sources) {
  const { messages } = await runNaga(sources.map(([, code]) => code));
  const device = await requestGpuDevice();
  const faults = [];
  for (const [i, [name, code]] of sources.entries()) {
    if (messages[i] === null) continue;
    device.pushErrorScope("validation");
    device.createShaderModule({ code });
    if (!(await device.popErrorScope())) faults.push(`${name}\n${messages[i]}`);
  }
  device.destroy();
  return faults;
}

describe.skipIf(!hasNaga)("Naga", () => {
  it("refuses a shader that only Dawn accepts", async () => {
    const sources = [
      ["right", "fn f() -> u32 { return 1u; }"],
      ["wrong", "fn f() -> u32 { return 1.0; }"],
      ["endless", "fn f() -> u32 { loop { return 1u; } }"],
    ];
    expect(await refusedOnlyByNaga(sources)).toEqual([expect.stringMatching(/^endless\n/)]);
  });

  it("fails on a kernel that it accepts but cannot write, and goes on", async ({ skip }) => {
    const kernel = (argument) => `struct S { a: f32 } fn fill(p: ptr<function, f32>) { *p = 1.0; }
      @compute @workgroup_size(1) fn main() { var s: S; var a: f32; fill(${argument}); }`;
    const { makesPipelines, messages } = await runNaga([kernel("&s.a"), kernel("&a")]);
    skip(!makesPipelines, "On SwiftShader, Naga only validates");
    expect(messages).toEqual([expect.stringContaining("panicked"), null]);
  });

  it.skipIf(shaders.size === 0)(`accepts the ${shaders.size} shaders that the tests compiled`, async () => {
    // Nothing else is running by now, so a second core is free.
    const halves = [0, 1].map((half) => [...shaders].filter((_, i) => i % 2 === half));
    expect((await Promise.all(halves.map(refusedOnlyByNaga))).flat()).toEqual([]);
  });
});

/** Without what Babylon's preprocessor and our guard against it change: directives, spaces and case. */
function statementsOf(code) {
  const plain = code.replace(/^(#|varying ).*/gm, "").replace(/\s+/g, "");
  return plain.toLowerCase().split(/[;{}]/);
}

it.runIf(inject("runsEveryTest"))("is given every .wgsl file of the source: some test must compile each", async () => {
  const seen = new Set([...shaders.values()].flatMap(statementsOf));
  const paths = readdirSync("src", { recursive: true }).map((file) => `src/${file.replaceAll("\\", "/")}`);
  const unseen = [];
  for (const path of paths.filter(
    (one) => one.endsWith(".wgsl") && !NOT_AS_WRITTEN.some((pattern) => pattern.test(one)),
  )) {
    const { code } = (await import(`${process.cwd()}/${path}`)).default;
    const missing = statementsOf(code).find((statement) => !seen.has(statement));
    if (missing) unseen.push(`${path}: ${missing}`);
  }
  expect(unseen).toEqual([]);
});
