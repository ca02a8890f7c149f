import { StorageBuffer } from "@babylonjs/core/Buffers/storageBuffer.js";
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { ComputeShader } from "@babylonjs/core/Compute/computeShader.js";
import { ShaderLanguage } from "@babylonjs/core/Materials/shaderLanguage.js";
import { ShaderMaterial } from "@babylonjs/core/Materials/shaderMaterial.js";
import "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreatePlane } from "@babylonjs/core/Meshes/Builders/planeBuilder.js";
import { Logger } from "@babylonjs/core/Misc/logger.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { createDeviceAsync, Format, GeometryFlags, packInstanceDescs, StructureType } from "../../src/device/index.js";
import { BindRayQuery, EnableRayTracing } from "../../src/pure.js";
import { pixelAt } from "../support/pictures.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";

// Every shader here reports how far a ray goes along +Z from near the origin, or 0 for a miss.
const MEASURE = `
#include<rayQuery>
fn measure() -> f32 {
  var query: RayQuery;
  rayQueryTraceRayInline(&query, RAY_FLAG_FORCE_OPAQUE, 0xffu, RayDescriptor(vec3f(0.1, 0.2, 0.0), 0.0, vec3f(0.0, 0.0, 1.0), 1000.0));
  while (rayQueryProceed(&query)) {}
  return select(0.0, rayQueryCommittedRayT(&query), rayQueryCommittedStatus(&query) == COMMITTED_TRIANGLE_HIT);
}`;
const PAGE_BYTES = 4 * 2 ** 20;

let engine, scene, device;
beforeAll(async () => {
  engine = await createWebGpuEngine({ width: 4, height: 4 });
  // Small pages, so that a small structure spills into a second one.
  const { limits } = engine._device;
  const lowered = new Proxy(
    {},
    { get: (_, name) => (name === "maxStorageBufferBindingSize" ? PAGE_BYTES : limits[name]) },
  );
  Object.defineProperty(engine._device, "limits", { value: lowered });
});
afterAll(() => engine.dispose());
beforeEach(async () => {
  scene = new Scene(engine);
  scene.clearColor.set(0, 0, 1, 1);
  new FreeCamera("camera", Vector3.Zero(), scene);
  device = await createDeviceAsync({ gpu: engine._device });
});
afterEach(() => {
  scene.dispose();
  device.dispose();
  expect(engine.gpuErrors.splice(0)).toEqual([]);
});

/** Takes up heap, so that the next structure lands beyond it. */
async function fillHeap(byteLength) {
  const cpu = await createDeviceAsync();
  const positions = new Float32Array(9000).map((_, i) => i % 101);
  const stored = await cpu.serializeAsync(buildBlas(cpu, positions));
  for (let taken = 0; taken < byteLength;) taken += device.deserialize(stored).byteLength;
}

function buildBlas(on, positions) {
  const vertexBuffer = { startAddress: on.createBuffer(positions).address, strideInBytes: 12 };
  const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: positions.length / 3, vertexBuffer };
  return on.build({
    type: StructureType.BottomLevel,
    geometryDescs: [{ flags: GeometryFlags.Opaque, triangles }],
  });
}

/** A TLAS of one wall, `distance` along +Z. */
function buildWall(distance, { destination, on = device } = {}) {
  const blas = buildBlas(on, Float32Array.of(-5, -5, 0, 5, -5, 0, 0, 5, 0));
  const transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, distance];
  const descs = packInstanceDescs([{ transform, instanceMask: 0xff, accelerationStructure: blas.address }]);
  return on.build(
    { type: StructureType.TopLevel, numDescs: 1, instanceDescs: on.createBuffer(descs).address },
    destination,
  );
}

function createCompute(options = {}) {
  const computeSource = `${MEASURE}
    @group(0) @binding(0) var<storage, read_write> result: f32;
    @compute @workgroup_size(1) fn main() { result = measure(); }`;
  const bindingsMapping = { result: { group: 0, binding: 0 } };
  const shader = new ComputeShader("measure", engine, { computeSource }, { bindingsMapping, ...options });
  const result = new StorageBuffer(engine, 4);
  shader.setStorageBuffer("result", result);
  const read = async () => Math.round(new Float32Array((await result.read(0, 4, undefined, true)).buffer)[0]);
  return { shader, read, measure: () => shader.dispatchWhenReady(1).then(read) };
}

function createMaterial(options = {}) {
  const vertexSource = `attribute position: vec3f;
    @vertex fn main(input: VertexInputs) -> FragmentInputs { vertexOutputs.position = vec4f(vertexInputs.position.xy, 0.5, 1.0); }`;
  // Babylon replaces a define's name inside longer ones, the library's too.
  const fragmentSource = `#define MAX_DEPTH 4
${MEASURE}
    @fragment fn main(input: FragmentInputs) -> FragmentOutputs { fragmentOutputs.color = vec4f(measure() / 255.0, 0.0, 0.0, 1.0); }`;
  const settings = { attributes: ["position"], shaderLanguage: ShaderLanguage.WGSL, ...options };
  const shader = new ShaderMaterial("measure", scene, { vertexSource, fragmentSource }, settings);
  const screen = Object.assign(CreatePlane("screen", { size: 2 }, scene), {
    material: shader,
    alwaysSelectAsActiveMesh: true,
  });
  screen.position.y = 50;
  return { shader, measure: async () => pixelAt(await renderPicture(scene), 2, 2)[0] };
}

/** Babylon's ways of skipping checks, which the user turns on once the shader has run. */
function useSnapshots() {
  engine.snapshotRenderingMode = 1;
  engine.snapshotRendering = true;
  onTestFinished(() => void (engine.snapshotRendering = false));
}

describe.each([
  ["a ComputeShader", createCompute, () => {}],
  ["a ComputeShader in fast mode", createCompute, (shader) => (shader.fastMode = true)],
  [
    "a ComputeShader with an explicit layout",
    () => createCompute({ useExplicitComputePipelineLayout: true }),
    () => {},
  ],
  ["a ShaderMaterial", createMaterial, () => {}],
  ["a frozen ShaderMaterial", createMaterial, (material) => material.freeze()],
  ["a ShaderMaterial in a snapshot", createMaterial, useSnapshots],
])("%s", (_, create, optimize) => {
  it("follows a TLAS through rebuilds, heap growth, a second page, and a change of device", async () => {
    const { shader, measure } = create();
    const destination = buildWall(3);
    BindRayQuery(shader, destination);
    expect(await measure()).toBe(3);
    optimize(shader);
    expect(await measure()).toBe(3);

    buildWall(4, { destination });
    expect(await measure()).toBe(4);

    const { heapBytes } = device.memoryUsage;
    await fillHeap(2 ** 20);
    buildWall(5, { destination });
    expect([device.heapPages, device.memoryUsage.heapBytes > heapBytes]).toEqual([1, true]);
    expect(await measure()).toBe(5);

    await fillHeap(PAGE_BYTES);
    buildWall(6, { destination });
    expect(device.heapPages).toBe(2);
    expect(await measure()).toBe(6);

    const other = await createDeviceAsync({ gpu: engine._device });
    BindRayQuery(shader, buildWall(7, { on: other }));
    expect(await measure()).toBe(7);
    other.dispose();
  });
});

describe.each([
  ["a ComputeShader", createCompute],
  ["a ShaderMaterial", createMaterial],
])("%s", (_, create) => {
  it("loads a scene's GPU back end by itself, and follows its meshes", async () => {
    const { shader, measure } = create();
    const wall = CreatePlane("wall", { size: 4 }, scene);
    wall.position.z = 8;
    BindRayQuery(shader, EnableRayTracing(scene));
    expect(await measure()).toBe(8);
    wall.position = new Vector3(0, 0, 9);
    expect(await measure()).toBe(9);
    wall.dispose();
    expect(await measure()).toBe(0);
  });

  it("refuses what it cannot trace, and keeps its binding", async () => {
    const { shader, measure } = create();
    BindRayQuery(shader, buildWall(3));
    const cpu = await createDeviceAsync();
    expect(() => BindRayQuery(shader, buildWall(4, { on: cpu }))).toThrow(/source.*CPU back end/);
    expect(() => BindRayQuery(shader, EnableRayTracing(scene, { backend: "cpu" }))).toThrow(/source.*CPU back end/);
    expect(() => BindRayQuery(shader, device.createStructure(StructureType.BottomLevel))).toThrow(/is a BLAS/);
    expect(() => BindRayQuery(shader, undefined)).toThrow(/source.*must be a TLAS/);
    expect(await measure()).toBe(3);
  });
});

it("gives each dispatch of a frame the structure as it was at the call", async () => {
  const [before, after, apart] = [createCompute(), createCompute(), createCompute()];
  const destination = buildWall(3);
  BindRayQuery(before.shader, destination);
  BindRayQuery(after.shader, destination);
  BindRayQuery(apart.shader, buildWall(9));
  await before.measure();

  engine.beginFrame();
  buildWall(4, { destination });
  const dispatched = [before.shader.dispatch(1), apart.shader.dispatch(1)];
  buildWall(5, { destination });
  dispatched.push(after.shader.dispatch(1));
  engine.endFrame();
  expect(dispatched).toEqual([true, true, true]);
  expect([await before.read(), await after.read(), await apart.read()]).toEqual([4, 5, 9]);
});

it("gives a draw the structure as it was, though it is rebuilt before the frame ends", async () => {
  const { shader, measure } = createMaterial();
  const destination = buildWall(3);
  BindRayQuery(shader, destination);
  scene.onAfterRenderObservable.addOnce(() => {
    buildWall(4, { destination });
    device.flush();
  });
  expect([await measure(), await measure()]).toEqual([3, 4]);
});

it("does not turn snapshot rendering on", () => {
  const { shader } = createMaterial();
  BindRayQuery(shader, buildWall(3));
  expect(engine.snapshotRendering).toBe(false);
});

it("dispatches indirectly", async () => {
  const { shader, measure, read } = createCompute();
  const destination = buildWall(3);
  BindRayQuery(shader, destination);
  await measure();
  const counts = new StorageBuffer(engine, 12, /* read, write and indirect */ 3 | 64);
  counts.update(Uint32Array.of(1, 1, 1));
  await fillHeap(2 ** 20);
  buildWall(4, { destination });
  expect(shader.dispatchIndirect(counts)).toBe(true);
  expect(await read()).toBe(4);
});

it("throws from a dispatch on a disposed TLAS, but lets a scene go on rendering", async () => {
  const [compute, material] = [createCompute(), createMaterial()];
  const tlas = buildWall(3);
  for (const { shader } of [compute, material]) BindRayQuery(shader, tlas);
  await material.measure();
  tlas.dispose();
  expect(() => compute.shader.dispatch(1)).toThrow(/disposed/);

  const log = vi.spyOn(Logger, "Error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  for (let frame = 0; frame < 2; frame++) {
    engine.beginFrame();
    scene.render();
    engine.endFrame();
  }
  expect(log.mock.calls).toEqual([[expect.stringMatching(/"measure" cannot trace rays.*disposed/)]]);
});

it("refuses a GLSL material, and what is no shader", () => {
  const { shader } = createMaterial({ shaderLanguage: ShaderLanguage.GLSL });
  expect(() => BindRayQuery(shader, buildWall(3))).toThrow(/shader.*ShaderLanguage.WGSL/);
  expect(() => BindRayQuery({}, buildWall(3))).toThrow(/must be a ComputeShader or a ShaderMaterial/);
});
