// What only the GPU back end can do: inputs that the CPU never sees, and RayQuery in any shader stage.
import { expect, it } from "vitest";
import { BuildFlags, ElementsLayout, packAddresses } from "../../../src/device/index.js";
import { bruteForce, judgeHit } from "../../support/bruteForce.js";
import { computePipeline, dispatch } from "./shaderQuery.js";
import { A, layers, R, range, ray, soup, translation } from "./shapes.js";

const WRITE_DESCS = /* wgsl */ `
struct Desc { rows: mat3x4f, idAndMask: u32, contributionAndFlags: u32, blas: vec2u }
struct Job { blas: vec2u, descs: vec2u, z: f32 }
@group(0) @binding(0) var<storage> job: Job;
@group(0) @binding(1) var<storage, read_write> descs: array<Desc>;
@group(0) @binding(2) var<storage, read_write> pointers: array<vec2u>;
@compute @workgroup_size(50) fn main(@builtin(global_invocation_id) id: vec3u) {
  descs[id.x] = Desc(mat3x4f(1, 0, 0, f32(id.x), 0, 1, 0, 0, 0, 0, 1, job.z), id.x | 0xff000000, 0, job.blas);
  pointers[id.x] = job.descs + vec2u(64 * (arrayLength(&descs) - 1 - id.x), 0);
}`;

// Two queries are live at once: the inner one runs whole for each candidate of the outer.
const DRAW = /* wgsl */ `
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
  return vec4f(vec2f(vec2u(i & 1, i >> 1)) * 4 - 1, 0, 1);
}
@fragment fn shade(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
  let ray = RayDescriptor(vec3f(pixel.xy / 8 - 1, -2), 0, vec3f(0, 0, 1), 100);
  var outer: RayQuery;
  var inner: RayQuery;
  rayQueryTraceRayInline(&outer, RAY_FLAG_NONE, 1, ray);
  while (rayQueryProceed(&outer)) {
    rayQueryTraceRayInline(&inner, RAY_FLAG_FORCE_OPAQUE, 2, ray);
    rayQueryProceed(&inner);
    if (rayQueryCandidateTriangleRayT(&outer) < rayQueryCommittedRayT(&inner)) { rayQueryCommitNonOpaqueTriangleHit(&outer); }
  }
  if (rayQueryCommittedStatus(&outer) == COMMITTED_NOTHING) { return vec4f(0); }
  let side = select(-1.0, 1.0, rayQueryCommittedTriangleFrontFace(&outer));
  // The depth comes from the corners, which tests them as well.
  let uv = rayQueryCommittedTriangleBarycentrics(&outer);
  let t = (rayQueryCommittedTriangleObjectPositions(&outer) * vec3f(1 - uv.x - uv.y, uv)).z - ray.origin.z;
  let primitive = f32(rayQueryCommittedPrimitiveIndex(&outer));
  return vec4f(side * t, uv, primitive);
}`;

export function gpuOnlyTests(rig) {
  const resident = (data) => rig.device.importBuffer(rig.gpuBuffer(data)).address;

  it("I12 B3 B21: descs and pointers written by a compute shader are built and updated", async () => {
    const { device, gpu } = rig;
    const pipeline = await computePipeline(gpu, WRITE_DESCS);
    const blas = rig.blas(rig.triangles(A));
    const [descs, pointers] = [64, 8].map((size) => device.createBuffer(300 * size));
    const write = (z) => {
      const job = Uint8Array.of(
        ...packAddresses([blas.address, descs.address]),
        ...new Uint8Array(Float32Array.of(z, 0).buffer),
      );
      dispatch(gpu, pipeline, 6, [rig.gpuBuffer(job), descs.gpuBuffer, pointers.gpuBuffer]);
    };
    const common = { numDescs: 300, flags: BuildFlags.AllowUpdate };
    const inputs = [
      { ...common, instanceDescs: descs.address },
      { ...common, instanceDescs: pointers.address, descsLayout: ElementsLayout.ArrayOfPointers },
    ];
    write(1);
    const tlases = inputs.map((each) => device.build(each));
    write(2);
    const updated = tlases.map((tlas, i) => device.update(device.clone(tlas), inputs[i]));
    write(3);
    for (const [i, tlas] of [...tlases, ...updated].entries()) {
      const hits = await rig.trace(
        tlas,
        range(300).map((x) => R.with(0, x + 0.25)),
      );
      const found = range(300).map((x) => [hits.t(x), hits.instanceID(x), hits.instanceIndex(x)]);
      expect(found).toEqual(range(300).map((x) => [i < 2 ? 3 : 4, x, i % 2 ? 299 - x : x]));
    }
  });

  it("B9: an imported buffer without COPY_SRC may be rewritten or destroyed right after build", async () => {
    const buffer = rig.gpuBuffer(new Float32Array(A));
    const vertexBuffer = { startAddress: rig.device.importBuffer(buffer).address, strideInBytes: 12 };
    const blases = [1, 2, 3].map((z) => {
      rig.gpu.queue.writeBuffer(buffer, 0, new Float32Array(layers(z)));
      return rig.blas(rig.triangles(A, { vertexBuffer }));
    });
    buffer.destroy();
    expect(await Promise.all(blases.map((blas) => rig.corners(blas)))).toEqual([1, 2, 3].map((z) => [layers(z)]));
  });

  it("B9: inside a batch, the device's own writes stay in order with its builds", async () => {
    const startAddress = resident(new Float32Array(A));
    const blases = rig.device.batch(() =>
      [1, 2].map((z) => {
        rig.device.writeBuffer(startAddress, new Float32Array(layers(z)));
        return rig.blas(rig.triangles(A, { vertexBuffer: { startAddress, strideInBytes: 12 } }));
      }),
    );
    expect(await Promise.all(blases.map((blas) => rig.corners(blas)))).toEqual([[layers(1)], [layers(2)]]);
  });

  it("G14: an index out of range that only the GPU sees makes its triangle inactive", async () => {
    const indexBuffer = resident(Uint32Array.of(0, 1, 6, 0, 0xffffffff, 2, 0x40000000, 1, 2, 3, 4, 5));
    const blas = rig.blas(
      rig.triangles([...layers(0, 1), ...A], { vertexCount: 6, indexFormat: 42, indexCount: 12, indexBuffer }),
    );
    expect(await rig.hit(rig.tlas([{ blas }]))).toMatchObject({ t: 3, primitiveIndex: 3 });
    expect(await rig.corners(blas)).toEqual([[...range(27).map(() => NaN), ...layers(1)]]);
  });

  it("I8 I12: addresses that only the GPU sees and that name no BLAS are misses", async () => {
    const stale = rig.blas(rig.triangles(A));
    stale.dispose();
    const good = rig.blas(rig.triangles(layers(1)));
    const other = rig.scene(rig.triangles(A));
    const addresses = [
      stale.address,
      other.address,
      resident(new Float32Array(A)),
      good.address + 256,
      256,
      2 ** 53 - 1,
    ];
    const descs = rig.pack([
      ...addresses.map((accelerationStructure) => ({ accelerationStructure })),
      {},
      { blas: good },
    ]);
    descs.fill(0xff, 6 * 64 + 48, 7 * 64);
    const tlas = rig.device.build({ numDescs: 8, instanceDescs: resident(descs) });
    expect(await rig.hit(tlas)).toMatchObject({ t: 3, instanceIndex: 7 });
    await rig.validate(tlas);
    good.dispose();
    rig.blas(rig.triangles(A));
    expect(await rig.hit(tlas)).toBe(null);
    expect((await rig.hit(other)).t).toBe(2);
  });

  it("B4 I12: pointers that only the GPU sees and that name no desc are inactive", async () => {
    const blas = rig.blas(rig.triangles(A));
    const [gone, descs] = [0, 1].map((z) =>
      rig.device.createBuffer(rig.pack([{ blas, transform: translation(0, 0, z) }])),
    );
    gone.dispose();
    const { address } = descs;
    const pointers = packAddresses([
      gone.address,
      address + 16,
      address + 64,
      address + 2 ** 32 - 16,
      blas.address,
      8,
      address,
    ]);
    const tlas = rig.device.build({
      numDescs: 7,
      descsLayout: ElementsLayout.ArrayOfPointers,
      instanceDescs: resident(pointers),
    });
    const { candidates } = await rig.query(tlas, { flags: 2 });
    expect(candidates.map((c) => [c.instanceIndex, c.t])).toEqual([[6, 3]]);
  });

  it("Q17: two queries at once in a fragment shader", async () => {
    const { device, gpu } = rig;
    const library = device.createRayQueryLibrary({ group: 0, firstBinding: 3 });
    const module = gpu.createShaderModule({ code: library.code + DRAW });
    const layout = gpu.createBindGroupLayout({ entries: library.getLayoutEntries(GPUShaderStage.FRAGMENT) });
    const pipeline = await gpu.createRenderPipelineAsync({
      layout: gpu.createPipelineLayout({ bindGroupLayouts: [layout] }),
      vertex: { module },
      fragment: { module, targets: [{ format: "rgba32float" }] },
    });
    const triangles = soup(300, 1);
    const wall = rig.blas(rig.triangles([-9, -9, 0.25, -9, 20, 0.25, 20, -9, 0.25]));
    const tlas = rig.tlas([
      { blas: rig.blas(rig.triangles(triangles, { flags: 0 })), instanceMask: 1 },
      { blas: wall, instanceMask: 2 },
    ]);

    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
    const texture = gpu.createTexture({ size: [16, 16], format: "rgba32float", usage });
    const output = device.createBuffer(16 * 256);
    const encoder = gpu.createCommandEncoder();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: texture.createView(), loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, gpu.createBindGroup({ layout, entries: library.getBindGroupEntries(tlas) }));
    pass.draw(3);
    pass.end();
    encoder.copyTextureToBuffer({ texture }, { buffer: output.gpuBuffer, bytesPerRow: 256 }, [16, 16]);
    gpu.queue.submit([encoder.finish()]);

    const pixels = new Float32Array(await device.readBufferAsync(output.address, output.byteLength));
    const rays = range(256).flatMap((i) =>
      ray([((i % 16) + 0.5) / 8 - 1, ((i >> 4) + 0.5) / 8 - 1, -2], [0, 0, 1], 0, 2.25),
    );
    const expected = bruteForce([{ triangles }], new Float32Array(rays));
    const faults = expected.map((possible, i) => {
      const [t, u, v, primitiveIndex] = pixels.subarray(4 * i);
      const found = { t: Math.abs(t), u, v, primitiveIndex, frontFace: t > 0, instanceIndex: 0, geometryIndex: 0 };
      return judgeHit(possible, t === 0 ? null : found);
    });
    expect(expected.filter((possible) => possible.length).length).toBeGreaterThan(50);
    expect(faults.filter(Boolean)).toEqual([]);
  });
}
