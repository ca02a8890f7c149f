// Keeps every shader that a run of the tests compiles, for test/shader/naga.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

let folder = process.env.RAYTRACING_SHADER_LOG;

/** The engine's own copying shaders are left out: one needs external textures, which Deno lacks. */
export function logShader({ label = "", code }) {
  if (!folder || label.startsWith("BabylonWebGPUDevice")) return;
  const hash = createHash("sha1").update(code).digest("hex").slice(0, 12);
  writeFileSync(join(folder, `${label.replace(/\W+/g, "-").slice(0, 60)}-${hash}.wgsl`), code);
}

/** Logs what a page of Playwright's compiles. */
export async function logPageShaders(page) {
  await page.exposeFunction("logShader", logShader);
  await page.addInitScript(() => {
    const prototype = globalThis.GPUDevice?.prototype ?? {};
    const { createShaderModule } = prototype;
    prototype.createShaderModule = function (descriptor) {
      globalThis.logShader({ label: descriptor.label, code: descriptor.code });
      return createShaderModule.call(this, descriptor);
    };
  });
}

/** Logs no more, and gives the text of each shader by its path. */
export function closeShaderLog() {
  const paths = readdirSync(folder).map((name) => join(folder, name));
  folder = undefined;
  return new Map(paths.map((path) => [path, readFileSync(path, "utf8")]));
}
