import { mkdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { parseCLI } from "vitest/node";
import { ensureChromium, ensureWebGpuDriver } from "../../scripts/chromium.js";

/** The last run's shaders stay until the next, so that those that a failure names can be read. */
function startShaderLog() {
  const folder = (process.env.RAYTRACING_SHADER_LOG = resolve("out/shaders"));
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
}

function runsEveryTest() {
  const { filter, options } = parseCLI(["vitest", ...process.argv.slice(2)]);
  return (
    filter.length === 0 && ["testNamePattern", "project", "shard", "changed", "exclude"].every((name) => !options[name])
  );
}

/** Runs once, before any test file. The files inherit what it puts in the environment. */
export default async function setup(project) {
  startShaderLog();
  project.provide("runsEveryTest", runsEveryTest());
  process.env.CHROMIUM_PATH = await ensureChromium();
  await ensureWebGpuDriver();
  if (!process.env.RAYTRACING_MODELS) {
    console.log("RAYTRACING_MODELS names no folder of .glb files: the tests on third-party models are skipped.");
  }
}
