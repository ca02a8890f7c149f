// What an app loads before its first pick, without Babylon. Run this file to print the sizes.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "vite";

/** Writes the package that the apps import, as it is published. */
export const buildPackage = () => execFileSync("node", ["scripts/buildPackage.js"]);

/** The gzipped size and the files of an app's entry chunk and of all that it imports statically. */
export async function bundlePicking(app) {
  const rollupOptions = { input: `test/package/${app}.js`, external: [/^@babylonjs/] };
  const { output } = await build({
    configFile: false,
    logLevel: "error",
    build: { write: false, modulePreload: false, rollupOptions },
  });
  const chunks = new Set(output.filter((chunk) => chunk.isEntry));
  for (const { imports } of chunks) for (const chunk of output) if (imports.includes(chunk.fileName)) chunks.add(chunk);
  const modules = [...chunks].flatMap((chunk) => Object.entries(chunk.modules));
  return {
    bytes: [...chunks].reduce((sum, chunk) => sum + gzipSync(chunk.code).length, 0),
    files: modules.filter(([, module]) => module.renderedLength > 0).map(([file]) => file),
    laterChunks: output.length - chunks.size,
  };
}

if (process.argv[1] === resolve("test/package/pickingBundle.js")) {
  buildPackage();
  for (const app of ["pickingOnly", "rayTracing", "bakedOnly"]) {
    console.log(`${app}: ${((await bundlePicking(app)).bytes / 1000).toFixed(1)} KB gzipped`);
  }
}
