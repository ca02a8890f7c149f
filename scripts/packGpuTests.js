// npm run pack:gpu-tests -- [--out FILE] [FOLDER or FILE ...]
// Bundles test files into one script for a machine that has only Node and the `webgpu` package.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bundleForNode } from "./bundleForNode.js";

const GPU_FOLDERS = [
  "test/device/conformance",
  "test/device/gpu",
  "test/babylon/rayQueryBinding.test.ts",
  "test/scene",
  "test/accel",
  "test/render",
  "test/effects",
];

const { values, positionals } = parseArgs({
  options: { out: { type: "string", default: ".gpu/tests.mjs" } },
  allowPositionals: true,
});
const listFiles = (path) =>
  statSync(path).isFile() ? [path] : readdirSync(path, { recursive: true }).map((name) => join(path, name));
const files = (positionals.length > 0 ? positionals : GPU_FOLDERS.filter(existsSync))
  .flatMap(listFiles)
  .filter((file) => file.endsWith(".test.ts"));

const loaders = files.map((file) => `${JSON.stringify(file)}: () => import(${JSON.stringify(resolve(file))})`);
await bundleForNode({
  stdin: {
    contents: `import { main } from "./scripts/standalone/main.js"; await main({ ${loaders.join(", ")} });`,
    resolveDir: ".",
  },
  alias: { vitest: "./scripts/standalone/vitest.js" },
  keepNames: true,
  outfile: values.out,
});
console.log(`${values.out}: ${files.length} test files, ${(statSync(values.out).size / 2 ** 20).toFixed(1)} MiB`);
