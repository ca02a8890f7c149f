import { ensureChromium, ensureWebGpuDriver } from "../../scripts/chromium.js";

/** Runs once, before any test file. The files inherit what it puts in the environment. */
export default async function setup() {
  process.env.CHROMIUM_PATH = await ensureChromium();
  await ensureWebGpuDriver();
  if (!process.env.RAYTRACING_MODELS) {
    console.log("RAYTRACING_MODELS names no folder of .glb files: the tests on third-party models are skipped.");
  }
}
