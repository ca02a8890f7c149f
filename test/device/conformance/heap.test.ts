// The GPU's heap, on a device that reports small limits, so that a few megabytes span every page.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { BuildFlags, CapacityError, Hits } from "../../../src/device/index.js";
import { bruteForce, disagreements } from "../../support/bruteForce.js";
import { withPageBytes } from "../../support/gpu.js";
import { useRig } from "./rig.js";
import { computePipeline, dispatch } from "./shaderQuery.js";
import { A, grid, randomRays, randomTransforms, range, ray, soup, translation } from "./shapes.js";

const PAGE_BYTES = 2 ** 22;
const FLAGS = BuildFlags.AllowUpdate | BuildFlags.AllowCompaction;

const rig = useRig("gpu", (gpu) => withPageBytes(gpu, PAGE_BYTES));

const TRACE = /* wgsl */ `
@group(0) @binding(0) var<storage> rays: array<RayDescriptor>;
@group(0) @binding(1) var<storage, read_write> hits: array<RayHit>;
@compute @workgroup_size(50) fn main(@builtin(global_invocation_id) id: vec3u) {
  hits[id.x] = traceRay(RAY_FLAG_NONE, 0xff, rays[id.x]);
}`;

it("B9 B17 B36 B37 B39 B42: structures work across pages, up to a capacity error that changes nothing", async () => {
  const { device, gpu } = rig;
  const rays = randomRays(100, 1, 1.5);
  const transforms = randomTransforms(60, 2, 1.2);
  const instances = [];
  const add = (blas, triangles) => instances.push({ blas, triangles, transform: transforms.pop() });
  const tlas = device.createStructure(0);
  const check = () => rig.expectBruteForce(device.build(rig.tlasInputs(instances), tlas), instances, rays, 10);

  const meshes = range(3).map((seed) => soup(5000, seed, 0.15));
  const first = rig.blas(rig.triangles(meshes[0]), FLAGS);
  add(first, meshes[0]);
  await check();
  const narrow = device.createRayQueryLibrary({ group: 1, pages: device.heapPages });
  const stored = await device.serializeAsync(first);
  while (device.heapPages < 4) add(instances.length % 2 ? device.clone(first) : device.deserialize(stored), meshes[0]);
  expect(() => narrow.getBindGroupEntries(tlas)).toThrow(CapacityError);

  // The newest one lies across the border of the last page: it is refitted there, and then rebuilt there.
  const last = instances.at(-1);
  const inputsOf = (mesh) => rig.blasInputs(rig.triangles((last.triangles = mesh)), FLAGS);
  device.update(last.blas, inputsOf(meshes[1]));
  await check();
  device.build(inputsOf(meshes[2]), last.blas);
  await check();
  await rig.validate(last.blas);

  const library = device.createRayQueryLibrary({ group: 1 });
  const pipeline = await computePipeline(gpu, library.code + TRACE);
  const [input, output] = [rays, 32 * 100].map((source) => device.createBuffer(source));
  dispatch(gpu, pipeline, 2, [input.gpuBuffer, output.gpuBuffer], library.getBindGroupEntries(tlas));
  const hits = new Hits(await device.readBufferAsync(output.address, output.byteLength));
  expect(disagreements(bruteForce(instances, rays), hits)).toEqual([]);

  const fill = () => range(20).forEach(() => add(device.clone(first), meshes[0]));
  expect(fill).toThrow(/needs a heap of 16\.\d MiB.*16\.0 MiB.*maxStorageBufferBindingSize/);
  await check();
  const large = rig.blasInputs(rig.triangles(soup(12_000, 3)));
  expect(() => device.build(large, first)).toThrow(CapacityError);
  await rig.expectBruteForce(tlas, instances, rays);

  // No gap is large enough for the next one until the others have moved together.
  for (const { blas } of instances.filter((_, i) => i % 2)) blas.dispose();
  instances.splice(0, Infinity, ...instances.filter((_, i) => i % 2 === 0));
  await device.compactAsync(first, first);
  add(device.build(large), soup(12_000, 3));
  await check();

  for (const { blas } of instances.splice(1)) blas.dispose();
  device.trim();
  expect(device.heapPages).toBeLessThan(4);
  await check();
});

it("B42: rays beyond one binding are traced in parts", async () => {
  const count = PAGE_BYTES / 32 + 1000;
  const rays = new Float32Array(8 * count);
  for (let i = 0; i < count; i++) rays.set([0.25, 0.5, -1 - i, 0, 0, 0, 1, Infinity], 8 * i);
  const tlas = rig.scene(rig.triangles(A));
  const output = rig.device.createBuffer(32 * count);
  rig.device.traceRays(tlas, rig.upload(rays), output.address, count);
  const resident = new Hits(await rig.device.readBufferAsync(output.address, output.byteLength));
  for (const hits of [resident, await rig.trace(tlas, rays)]) {
    expect(range(count).filter((i) => Math.round(hits.t(i)) !== 1 + i)).toEqual([]);
  }
});

describe("a fresh device", () => {
  const rig = useRig("gpu");

  it("gives back what a build did not use with no call, and can still copy it", async () => {
    const { device } = rig;
    const triangles = grid(80, (i, j) => [i / 40 - 1, j / 40 - 1, 0.2 * Math.sin(i / 4) * Math.cos(j / 5)]);
    const blas = rig.blas(rig.triangles(triangles));
    const tlas = rig.tlas([{ blas }]);
    device.flush();
    expect(device.memoryUsage.heapBytes / 12_800).toBeGreaterThan(80);
    while (device.memoryUsage.scratchBytes > 0) await sleep(50);
    expect(device.memoryUsage.heapBytes / 12_800).toBeLessThan(45);
    await rig.expectBruteForce(tlas, [{ triangles }], randomRays(40, 1), 10);
    await rig.expectBruteForce(rig.tlas([{ blas: device.clone(blas) }]), [{ triangles }], randomRays(40, 2), 10);
  });

  it("keeps its structures when their number outgrows the table of addresses", async () => {
    const { device } = rig;
    const triangles = soup(300, 1);
    const first = rig.blas(rig.triangles(triangles));
    const tlas = rig.tlas([{ blas: first }]);
    const inputs = rig.blasInputs(rig.triangles(A));
    const crowd = range(1100).map((i) => ({ blas: device.build(inputs), transform: translation(2 * i, 0, 0) }));
    await rig.expectBruteForce(tlas, [{ triangles }], randomRays(40, 1), 10);
    const hits = await rig.trace(
      rig.tlas(crowd),
      range(1100).map((i) => ray([2 * i + 0.25, 0.5, -2])),
    );
    expect(range(1100).filter((i) => hits.instanceIndex(i) !== i || hits.t(i) !== 2)).toEqual([]);
  });
});
