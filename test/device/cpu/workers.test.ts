import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { bundleForNode } from "../../../scripts/bundleForNode.js";
import { validateTree } from "../../../src/bvh/validate.js";
import { CpuDevice } from "../../../src/device/cpu/cpuDevice.js";
import { BuildFlags, StructureType } from "../../../src/device/index.js";
import { instanceInputs, raysAtCube, sameBytes, soup, translation, triangleInputs, wordsOf } from "./support.js";

const { AllowUpdate, MinimizeMemory, PreferFastBuild } = BuildFlags;
const device = new CpuDevice({ workers: 2 });
const local = new CpuDevice({ workers: 0 });
afterAll(() => device.dispose());

const large = soup(70_000, 1, 0.02);
const medium = soup(9000, 2, 0.05);
const manyRays = raysAtCube(40_000);
const tlasOf = (on, blas) => on.build(instanceInputs(on, [{ blas }, { blas, transform: translation(0.5, 0, 0) }]));

async function localHits(positions, rays) {
  const blas = local.build(triangleInputs(local, positions, PreferFastBuild));
  return (await local.traceRaysAsync(tlasOf(local, blas), rays)).buffer;
}

it.each([0, PreferFastBuild | MinimizeMemory])("shares one large build, as called, with flags %i", async (flags) => {
  const positions = large.slice();
  const shares = [];
  const building = device.buildAsync(triangleInputs(device, positions, flags), { onProgress: (n) => shares.push(n) });
  positions.fill(0);
  const blas = await building;
  validateTree(blas.shape, wordsOf(blas));
  expect(shares).toHaveLength(4);
  expect(shares).toEqual(shares.toSorted());
  expect(shares.at(-1)).toBe(1);
  const rays = raysAtCube(2000);
  const hits = await device.traceRaysAsync(tlasOf(device, blas), rays);
  expect(sameBytes(hits.buffer, await localHits(large, rays))).toBe(true);
});

it("builds a large mesh that does not divide", async () => {
  const blas = await device.buildAsync(triangleInputs(device, new Float32Array(9 * 70_000).fill(1)));
  expect(() => validateTree(blas.shape, wordsOf(blas))).not.toThrow();
});

it("builds many small meshes and a TLAS exactly as the calling thread does", async () => {
  const inputs = Array.from({ length: 200 }, (_, i) => triangleInputs(device, soup(i, i)));
  const blas = device.build(inputs[9]);
  const instances = Array.from({ length: 9000 }, (_, i) => ({ blas, transform: translation(i % 95, i / 95, 0) }));
  inputs.push(instanceInputs(device, instances));
  const built = await Promise.all(inputs.map((input) => device.buildAsync(input)));
  expect(built.every((made, i) => sameBytes(wordsOf(made).buffer, wordsOf(device.build(inputs[i])).buffer))).toBe(true);
});

it("makes a TLAS stale if its BLAS changes while it is built", async () => {
  const blas = device.build(triangleInputs(device, soup(3)));
  const building = device.buildAsync(instanceInputs(device, Array(9000).fill({ blas })));
  device.build(triangleInputs(device, soup(4)), blas);
  await expect(device.traceRaysAsync(await building, raysAtCube(1))).rejects.toThrow("stale");
});

it("lets the latest call on a destination win", async () => {
  const destination = device.createStructure(StructureType.BottomLevel);
  const start = (positions) => device.buildAsync(triangleInputs(device, positions), { destination });
  await Promise.all([start(large), start(medium)]);
  expect(destination.shape.primitiveCount).toBe(9000);
  await Promise.all([start(medium), start(large)]);
  expect(destination.shape.primitiveCount).toBe(70_000);
  await Promise.all([start(medium), device.build(triangleInputs(device, soup(5)), destination)]);
  expect(destination.shape.primitiveCount).toBe(5);
  await Promise.all([start(medium), destination.dispose()]);
  expect(destination.contents).toBe(null);
});

it("changes nothing when aborted, and goes on working", async () => {
  const destination = device.build(triangleInputs(device, soup(5)));
  const controller = new AbortController();
  const { signal } = controller;
  const building = device.buildAsync(triangleInputs(device, large), { destination, signal });
  const tracing = device.traceRaysAsync(tlasOf(device, destination), manyRays, { signal });
  controller.abort(new Error("no longer needed"));
  await Promise.all([building, tracing].map((work) => expect(work).rejects.toThrow("no longer needed")));
  await device.buildAsync(triangleInputs(device, medium));
  expect(destination.shape.primitiveCount).toBe(5);
});

it("traces each large batch on the rays and structures of its call", async () => {
  const moved = medium.map((value) => value * 0.9);
  const blas = device.build(triangleInputs(device, medium, AllowUpdate));
  const rays = manyRays.slice();
  const onProgress = vi.fn();
  const first = device.traceRaysAsync(tlasOf(device, blas), rays, { onProgress });
  device.update(blas, triangleInputs(device, moved, AllowUpdate));
  const second = device.traceRaysAsync(tlasOf(device, blas), rays);
  rays.fill(0);
  const [before, after] = await Promise.all([localHits(medium, manyRays), localHits(moved, manyRays)]);
  expect(sameBytes((await first).buffer, before)).toBe(true);
  expect(sameBytes((await second).buffer, after)).toBe(true);
  expect(onProgress.mock.calls.length).toBeGreaterThan(1);

  // The workers now hold copies, which an update in place must retire.
  device.update(blas, triangleInputs(device, medium, AllowUpdate));
  expect(sameBytes((await device.traceRaysAsync(tlasOf(device, blas), manyRays)).buffer, before)).toBe(true);
});

it("rejects pending work when the device is disposed", async () => {
  const doomed = new CpuDevice();
  const building = doomed.buildAsync(triangleInputs(doomed, large));
  doomed.dispose();
  await expect(building).rejects.toThrow("disposed");
});

it.each([
  ["are refused", () => expect.unreachable()],
  ["fail to load", (worker) => setTimeout(() => worker.onerror(new Event("error")))],
])("does the work itself where workers %s", async (_, start) => {
  const Worker = vi.fn(function () {
    this.terminate = () => {};
    start(this);
  });
  vi.stubGlobal("Worker", Worker);
  const alone = new CpuDevice({ workers: 2 });
  onTestFinished(() => (vi.unstubAllGlobals(), alone.dispose()));
  const blas = await alone.buildAsync(triangleInputs(alone, medium));
  const hits = await alone.traceRaysAsync(tlasOf(alone, blas), manyRays);
  expect(Worker).toHaveBeenCalled();
  expect(sameBytes(hits.buffer, await localHits(medium, manyRays))).toBe(true);
});

it.each([
  ["die", (worker) => worker.onerror(new Event("error"))],
  ["throw", (worker) => worker.onmessage({ data: { buffer: null } })],
])("finishes the work of workers that %s at every job", async (_, fail) => {
  const Worker = vi.fn(function () {
    this.terminate = () => {};
    this.postMessage = (task, transfer) => (structuredClone(task, { transfer }), setTimeout(() => fail(this)));
    setTimeout(() => this.onmessage({ data: null }));
  });
  vi.stubGlobal("Worker", Worker);
  const [first, second] = [0, 1].map(() => new CpuDevice({ workers: 2 }));
  onTestFinished(() => (vi.unstubAllGlobals(), first.dispose(), second.dispose()));
  const [whole, shared] = await Promise.all([medium, large].map((one) => first.buildAsync(triangleInputs(first, one))));
  validateTree(shared.shape, wordsOf(shared));
  expect(sameBytes(wordsOf(whole).buffer, wordsOf(local.build(triangleInputs(local, medium))).buffer)).toBe(true);
  const hits = await second.traceRaysAsync(tlasOf(second, second.build(triangleInputs(second, medium))), manyRays);
  expect(sameBytes(hits.buffer, await localHits(medium, manyRays))).toBe(true);
  expect(Worker).toHaveBeenCalledTimes(4);
});

it("shares one pool among devices, which outlives all but the last of them", async () => {
  let started = 0;
  const count = () => started++;
  process.on("worker", count);
  const devices = Array.from({ length: 12 }, () => new CpuDevice());
  onTestFinished(() => (process.off("worker", count), devices.forEach((one) => one.dispose())));
  const [doomed, ...others] = devices.map((one) => one.buildAsync(triangleInputs(one, medium)));
  devices[0].dispose();
  await expect(doomed).rejects.toThrow("disposed");
  for (const blas of await Promise.all(others)) validateTree(blas.shape, wordsOf(blas));
  expect(started).toSatisfy((n) => n >= 1 && n <= 8);
});

it("keeps Node alive for its work and no longer", async () => {
  const folder = mkdtempSync(join(tmpdir(), "workers-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const contents = `
    import { CpuDevice } from "./src/device/cpu/cpuDevice.js";
    import { soup, triangleInputs } from "./test/device/cpu/support.js";
    let workers = 0;
    process.on("worker", () => workers++);
    const device = new CpuDevice();
    for (const seed of [1, 2]) await device.buildAsync(triangleInputs(device, soup(9000, seed)));
    console.log(workers > 0 ? "built in workers" : "built here");
    setTimeout(() => console.log("still alive"), 3000).unref();`;
  const outfile = join(folder, "main.mjs");
  await bundleForNode({ stdin: { contents, resolveDir: process.cwd() }, outfile });
  expect(execFileSync(process.execPath, [outfile], { encoding: "utf8", timeout: 60_000 })).toBe("built in workers\n");
});
