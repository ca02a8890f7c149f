// Bundles the benchmark and runs it. With --bundle it only writes the file for a machine with a GPU.
import { spawnSync } from "node:child_process";
import { bundleForNode } from "../../scripts/bundleForNode.js";
import { ensureWebGpuDriver } from "../../scripts/chromium.js";
import { resolvePeers } from "./peers/resolvePeers.js";

const args = process.argv.slice(2);
const entryPoints = ["test/bench/main.ts"];
const plugins = [resolvePeers];

if (args.includes("--bundle")) {
  await bundleForNode({ entryPoints, plugins, outfile: ".gpu/bench.mjs", minify: true });
} else {
  const outfile = "out/bench.mjs";
  await bundleForNode({ entryPoints, plugins, outfile });
  await ensureWebGpuDriver();
  const { status } = spawnSync(process.execPath, ["--max-old-space-size=8000", outfile, ...args], { stdio: "inherit" });
  process.exit(status ?? 1);
}
