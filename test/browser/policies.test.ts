// A strict Content-Security-Policy and Trusted Types, with and without a URL for the worker.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { bundleScript, esbuildStringModules } from "../../scripts/stringModules.js";
import { startSite } from "./browser.js";

const POLICIES = { strict: "default-src 'self'", trusted: "default-src 'self'; require-trusted-types-for 'script'" };
const APP = `
  import { createDeviceAsync, setWorkerUrl } from "./src/device/index.js";
  import { instanceInputs, raysAtCube, soup, triangleInputs } from "./test/device/cpu/support.js";
  window.run = async (hasUrl) => {
    const policy = trustedTypes.createPolicy("worker", { createScriptURL: (url) => url });
    if (hasUrl) setWorkerUrl(policy.createScriptURL("worker.js"));
    const device = await createDeviceAsync();
    const inputs = triangleInputs(device, soup(300_000, 1, 0.01));
    let [turns, tasks] = [0, 0];
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (...message) { tasks++; postMessage.apply(this, message); };
    const timer = setInterval(() => turns++);
    const built = await device.buildAsync(inputs);
    clearInterval(timer);
    const trace = (blas) => device.traceRaysAsync(device.build(instanceInputs(device, [{ blas }])), raysAtCube(500));
    const [actual, expected] = await Promise.all([built, device.build(inputs)].map(trace));
    const isRight = String(new Uint32Array(actual.buffer)) === String(new Uint32Array(expected.buffer));
    return { isRight, isLive: turns >= 5, usedWorkers: tasks > 0 };
  };`;

const root = mkdtempSync(join(tmpdir(), "policies-"));
let site;

beforeAll(async () => {
  const stdin = { contents: APP, resolveDir: process.cwd() };
  await build({ stdin, bundle: true, outfile: join(root, "app.js"), plugins: [esbuildStringModules] });
  writeFileSync(join(root, "worker.js"), (await bundleScript("src/device/cpu/workers/worker.ts")).text);
  for (const [name, policy] of Object.entries(POLICIES)) {
    const head = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${policy}">`;
    writeFileSync(join(root, `${name}.html`), `${head}<script src="app.js"></script>`);
  }
  site = await startSite(root);
});

afterAll(async () => {
  await site?.stop();
  rmSync(root, { recursive: true });
});

it.each(Object.keys(POLICIES))(
  "builds beside a live page under the %s policy, in workers if given a URL",
  async (name) => {
    const { page } = await site.open(`/${name}.html`);
    expect(await page.evaluate("run(false)")).toEqual({ isRight: true, isLive: true, usedWorkers: false });
    expect(await page.evaluate("run(true)")).toEqual({ isRight: true, isLive: true, usedWorkers: true });
  },
);
