// What an app that only picks loads, without Babylon. Run this file to print its size.
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "vite";
import { viteStringModules } from "../../scripts/stringModules.js";

/** The code and the source files of the entry chunk and of all that it imports statically. */
export async function bundlePicking() {
  const rollupOptions = { input: "test/package/pickingOnly.js", external: [/^@babylonjs/] };
  const { output } = await build({
    configFile: false,
    logLevel: "error",
    plugins: [viteStringModules],
    build: { write: false, modulePreload: false, rollupOptions },
  });
  const chunks = new Set(output.filter((chunk) => chunk.isEntry));
  for (const { imports } of chunks) for (const chunk of output) if (imports.includes(chunk.fileName)) chunks.add(chunk);
  const modules = [...chunks].flatMap((chunk) => Object.entries(chunk.modules));
  return {
    code: [...chunks].map((chunk) => chunk.code).join(""),
    files: modules.filter(([, module]) => module.renderedLength > 0).map(([file]) => file),
  };
}

if (process.argv[1] === resolve("test/package/pickingBundle.js")) {
  console.log(`${(gzipSync((await bundlePicking()).code).length / 1000).toFixed(1)} KB gzipped`);
}
