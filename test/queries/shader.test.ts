import { afterAll, expect, it } from "vitest";
import { createDeviceAsync, Format, GeometryType, packInstanceDescs, StructureType } from "../../src/device/index.js";
import { transformPoint } from "../support/bruteForce.js";
import { requestGpuDevice } from "../support/gpu.js";
import { seededRandom } from "../support/random.js";
import { add, awkwardTriangles, nearestDistance, norm, sub } from "./reference.js";

const SHADER = /* wgsl */ `
struct Question { point: vec3f, maxDistance: f32, mask: f32 }
@group(0) @binding(0) var<storage> questions: array<Question>;
@group(0) @binding(1) var<storage, read_write> answers: array<mat3x4f>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
  let question = questions[id.x];
  let found = traceClosestPoint(u32(question.mask), question.point, question.maxDistance);
  let hit = found.hit;
  answers[id.x] = mat3x4f(
    vec4f(found.position, hit.t),
    vec4f(hit.u, hit.v, f32(hit.instanceIndex), f32(hit.primitiveIndex)),
    vec4f(f32(rayHitFound(hit)), f32(rayHitFrontFace(hit)), 0, 0),
  );
}`;

const gpu = await requestGpuDevice();
const device = await createDeviceAsync({ gpu });
const library = device.createRayQueryLibrary({ group: 1, pages: 1 });
const module = gpu.createShaderModule({ code: library.code + SHADER });
const pipeline = await gpu.createComputePipelineAsync({ layout: "auto", compute: { module } });
afterAll(() => device.dispose());

function buildScene(positions, descs) {
  const vertexBuffer = { startAddress: device.createBuffer(positions).address, strideInBytes: 12 };
  const triangles = { vertexFormat: Format.R32G32B32_FLOAT, vertexCount: positions.length / 3, vertexBuffer };
  const blas = device.build({
    type: StructureType.BottomLevel,
    geometryDescs: [{ type: GeometryType.Triangles, triangles }],
  });
  const packed = packInstanceDescs(descs.map((desc) => ({ accelerationStructure: blas.address, ...desc })));
  return device.build({
    type: StructureType.TopLevel,
    numDescs: descs.length,
    instanceDescs: device.createBuffer(packed).address,
  });
}

async function ask(tlas, questions) {
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const size = 48 * questions.length;
  const usages = [STORAGE | COPY_DST, STORAGE | COPY_SRC, MAP_READ | COPY_DST];
  const [input, output, readable] = usages.map((usage) => gpu.createBuffer({ size, usage }));
  const floats = questions.flatMap(({ point, maxDistance = Infinity, mask = 0xff }) => [
    ...point,
    maxDistance,
    mask,
    0,
    0,
    0,
  ]);
  gpu.queue.writeBuffer(input, 0, Float32Array.from(floats));
  const groups = [
    [input, output].map((buffer, binding) => ({ binding, resource: { buffer } })),
    library.getBindGroupEntries(tlas),
  ];
  const encoder = gpu.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  groups.forEach((entries, i) =>
    pass.setBindGroup(i, gpu.createBindGroup({ layout: pipeline.getBindGroupLayout(i), entries })),
  );
  pass.dispatchWorkgroups(questions.length);
  pass.end();
  encoder.copyBufferToBuffer(output, 0, readable, 0, size);
  gpu.queue.submit([encoder.finish()]);
  await readable.mapAsync(GPUMapMode.READ);
  const answers = [...new Float32Array(readable.getMappedRange())];
  return questions.map((_, i) => {
    const [x, y, z, distance, u, v, instance, primitive, isFound, isFront] = answers.slice(12 * i);
    return { position: [x, y, z], distance, u, v, instance, primitive, isFound, isFront };
  });
}

it.each([1, 14])(
  "traceClosestPoint agrees with brute force on %i sheared instances",
  { timeout: 120_000 },
  async (count) => {
    const random = seededRandom(count);
    const signed = (size) => Math.fround((2 * random() - 1) * size);
    const positions = awkwardTriangles(random, 120);
    const descs = Array.from({ length: count }, (_, i) => ({
      transform: Array.from({ length: 12 }, (_, k) => signed(k % 4 === 3 ? 6 : i % 2 && k % 5 ? 0 : 1.5)),
      instanceMask: 1 << (i % 3),
    }));
    const triangles = descs.map(({ transform }) =>
      Array.from({ length: 120 }, (_, i) => ({
        corners: [0, 3, 6].map((at) => transformPoint(transform, [...positions.subarray(9 * i + at, 9 * i + at + 3)])),
      })),
    );
    const questions = Array.from({ length: 120 }, (_, i) => ({
      point: add(triangles[i % count][i].corners[0], [1, 1, 1].map(signed), i % 2 ? 0.2 : 5).map(Math.fround),
      maxDistance: i % 3 ? Infinity : 0.5,
      mask: i % 5 ? 0xff : 5,
    }));
    const answers = await ask(buildScene(positions, descs), questions);
    questions.forEach(({ point, maxDistance, mask }, i) => {
      const { position, distance, u, v, instance, primitive, isFound } = answers[i];
      const expected = nearestDistance(triangles.filter((_, k) => descs[k].instanceMask & mask).flat(), [point]);
      expect(isFound).toBe(+(expected <= maxDistance));
      if (!isFound) return expect(distance).toBe(-1);
      const [a, b, c] = triangles[instance][primitive].corners;
      expect(distance).toBeCloseTo(expected, 4);
      expect(norm(sub(position, point))).toBeCloseTo(expected, 4);
      expect(norm(sub(add(add(a, sub(b, a), u), sub(c, a), v), position))).toBeCloseTo(0, 4);
    });
  },
);

it("traceClosestPoint tells the sides apart, and finds nothing for bad input or in what rays cannot hit", async () => {
  const positions = Float32Array.of(0, 0, 1, 0, 1, 1, 1, 0, 1, NaN, 0, 0, 0, 1, 0, 1, 0, 0);
  const transform = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];
  const tlas = buildScene(positions, [
    { transform, instanceMask: 1 },
    { transform: transform.with(10, 0), instanceMask: 1 },
    { transform: transform.with(11, -1), instanceMask: 1, accelerationStructure: 0 },
  ]);
  const point = [0.25, 0.25, 0];
  const bad = [{ point: [NaN, 0, 0] }, { point, maxDistance: -1 }, { point, maxDistance: NaN }, { point, mask: 2 }];
  const answers = await ask(tlas, [{ point }, { point: point.with(2, 3) }, ...bad]);
  expect(answers.map(({ distance }) => distance)).toEqual([1, 2, -1, -1, -1, -1]);
  const hits = await device.traceRaysAsync(tlas, Float32Array.of(...point, 0, 0, 0, 1, 9));
  expect([answers[0].isFront, answers[1].isFront]).toEqual([+hits.frontFace(0), +!hits.frontFace(0)]);
});
