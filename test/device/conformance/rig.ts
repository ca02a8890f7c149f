import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { deserializeStructure } from "../../../src/bvh/serialization.js";
import { validateTree } from "../../../src/bvh/validate.js";
import {
  createDeviceAsync,
  Format,
  GeometryFlags,
  GeometryType,
  packInstanceDescs,
  StructureType,
} from "../../../src/device/index.js";
import { bruteForce, disagreements, IDENTITY, readHit } from "../../support/bruteForce.js";
import { requestGpuDevice } from "../../support/gpu.js";
import { runClassQuery } from "./queryScript.js";
import { runShaderQueries } from "./shaderQuery.js";
import { R } from "./shapes.js";

/** Numbers to five decimals and without -0, so that neat answers can be compared exactly. */
export function rounded(value) {
  if (typeof value === "number") return Math.round(value * 1e5) / 1e5 + 0;
  if (Array.isArray(value)) return value.map(rounded);
  if (!value || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rounded(item)]));
}

export const floats = (numbers) => (ArrayBuffer.isView(numbers) ? numbers : new Float32Array(numbers));

/** A device, and short ways to build and trace on it through its public interface. */
export class Rig {
  device;
  /** The GPUDevice, on the GPU back end. */
  gpu;
  /** Inputs go into imported GPU buffers, whose contents the CPU never sees. */
  isResident = false;

  constructor(backend) {
    this.backend = backend;
  }

  /** A GPUBuffer that the CPU cannot copy from. */
  gpuBuffer(data) {
    const size = Math.max(4, 4 * Math.ceil(data.byteLength / 4));
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
    const buffer = this.gpu.createBuffer({ size, usage, mappedAtCreation: true });
    new Uint8Array(buffer.getMappedRange()).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
    buffer.unmap();
    return buffer;
  }

  upload(data) {
    const { device } = this;
    return (this.isResident ? device.importBuffer(this.gpuBuffer(floats(data))) : device.createBuffer(floats(data)))
      .address;
  }

  /** A geometry desc of float triangles; `fields` replace those of its triangles desc. */
  triangles(positions, { flags = GeometryFlags.Opaque, indices, transform, ...fields } = {}) {
    const triangles = {
      vertexFormat: Format.R32G32B32_FLOAT,
      vertexCount: Math.floor(positions.length / 3),
      vertexBuffer: { startAddress: this.upload(positions), strideInBytes: 12 },
      transform3x4: transform && this.upload(transform),
    };
    if (indices) {
      triangles.indexFormat = indices instanceof Uint16Array ? Format.R16_UINT : Format.R32_UINT;
      triangles.indexCount = indices.length;
      triangles.indexBuffer = this.upload(indices);
    }
    return { type: GeometryType.Triangles, flags, triangles: { ...triangles, ...fields } };
  }

  boxes(bounds, { flags = 0, aabbCount = bounds.length / 6, offset = 0, strideInBytes = 24 } = {}) {
    const aabbs = { aabbCount, aabbs: { startAddress: this.upload(bounds) + offset, strideInBytes } };
    return { type: GeometryType.ProceduralPrimitiveAabbs, flags, aabbs };
  }

  blasInputs(geometries, flags = 0) {
    return { type: StructureType.BottomLevel, flags, geometryDescs: [geometries].flat() };
  }

  blas(geometries, flags = 0) {
    return this.device.build(this.blasInputs(geometries, flags));
  }

  /** Each instance is a desc with `blas` in place of an address, the identity and a full mask by default. */
  pack(instances) {
    const defaults = { transform: IDENTITY, instanceMask: 0xff };
    return packInstanceDescs(
      instances.map((desc) => ({ ...defaults, accelerationStructure: desc.blas?.address, ...desc })),
    );
  }

  tlasInputs(instances, flags = 0) {
    const instanceDescs = this.upload(this.pack(instances));
    return { type: StructureType.TopLevel, flags, numDescs: instances.length, instanceDescs };
  }

  tlas(instances, flags = 0) {
    return this.device.build(this.tlasInputs(instances, flags));
  }

  /** A TLAS with one instance of one BLAS. */
  scene(geometries, instance = {}) {
    return this.tlas([{ blas: this.blas(geometries), ...instance }]);
  }

  trace(tlas, rays, options) {
    return this.device.traceRaysAsync(tlas, Array.isArray(rays) ? new Float32Array(rays.flat()) : rays, options);
  }

  /** The rounded hit of one ray, or null. */
  async hit(tlas, ray = R, options = undefined) {
    return rounded(readHit(await this.trace(tlas, ray, options), 0));
  }

  /** The t of each ray, -1 for a miss. */
  async distances(tlas, rays, options) {
    const hits = await this.trace(tlas, rays, options);
    return rounded(Array.from({ length: hits.count }, (_, i) => hits.t(i)));
  }

  /** Runs scripts (see queryScript.ts) through this back end's RayQuery. The results are not rounded. */
  async queries(tlas, scripts) {
    return this.gpu
      ? runShaderQueries(this.device, tlas, scripts)
      : scripts.map((script) => runClassQuery(tlas, script));
  }

  async query(tlas, script = {}) {
    return rounded((await this.queries(tlas, [script]))[0]);
  }

  /** The corners that a BLAS holds, geometry by geometry. */
  async corners(blas) {
    return (await this.device.decodeAsync(blas)).geometries.map(({ data }) => [...data]);
  }

  /** Runs the tree validator, and returns what it checked. */
  async validate(structure) {
    const tree = deserializeStructure(await this.device.serializeAsync(structure));
    validateTree(tree.shape, tree.words);
    return tree;
  }

  async expectBruteForce(tlas, instances, rays, leastHits = 1) {
    const expected = bruteForce(instances, rays);
    expect(disagreements(expected, await this.trace(tlas, rays))).toEqual([]);
    expect(expected.filter((hits) => hits.some((hit) => hit.isCertain)).length).toBeGreaterThanOrEqual(leastHits);
  }
}

/** A rig for the enclosing suite. A WebGPU validation error fails the test that caused it. */
export function useRig(backend, adapt = (gpu) => gpu) {
  const rig = new Rig(backend);
  beforeAll(async () => {
    if (backend === "gpu") rig.gpu = adapt(await requestGpuDevice());
    rig.device = await createDeviceAsync({ gpu: rig.gpu });
  });
  beforeEach(() => rig.gpu?.pushErrorScope("validation"));
  afterEach(async () => {
    let error;
    try {
      rig.device.flush();
    } finally {
      error = await rig.gpu?.popErrorScope();
    }
    expect(error?.message).toBe(undefined);
  });
  afterAll(() => {
    rig.device?.dispose();
    rig.gpu?.destroy();
  });
  return rig;
}
