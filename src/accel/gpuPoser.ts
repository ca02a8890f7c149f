import type { ErrorWatch } from "../device/gpu/errorWatch.js";
import type { GpuDevice } from "../device/gpu/gpuDevice.js";
import { STORAGE_USAGE } from "../device/gpu/webgpu.js";
import type { Pose } from "../scene/pose.js";
import type { Shape } from "../scene/shape.js";
import { sourceOf } from "../shader/module.js";
import shader from "./pose.wgsl";

const WORKGROUP_SIZE = 128;
const HEADER_WORDS = 4;

/** What one posed mesh keeps on the GPU. */
interface Rig {
  /** Tells when the buffers must be made again. */
  key: string;
  /** In the order of the shader's bindings. */
  buffers: GPUBuffer[];
  bindGroup: GPUBindGroup;
}

/** Poses skinned and morphed meshes in compute. A frame uploads only bones and weights. */
export class GpuPoser {
  private readonly rigs = new Map<Shape, Rig>();
  private readonly gpu: GPUDevice;
  private readonly errors: ErrorWatch;

  constructor(
    device: GpuDevice,
    private readonly pipeline: GPUComputePipeline,
  ) {
    this.gpu = device.gpu;
    this.errors = device.errors;
  }

  static async compileAsync(gpu: GPUDevice): Promise<GPUComputePipeline> {
    const compute = {
      module: gpu.createShaderModule({ label: "pose", code: sourceOf(shader, 0) }),
      constants: { WORKGROUP_SIZE },
    };
    return gpu.createComputePipelineAsync({ label: "pose", layout: "auto", compute });
  }

  get byteLength(): number {
    return [...this.rigs.values()].flatMap((rig) => rig.buffers).reduce((sum, buffer) => sum + buffer.size, 0);
  }

  /** Returns the posed positions of each shape but those too large for one binding, which the CPU must pose. */
  pose(shapes: readonly Shape[]): Map<Shape, GPUBuffer> {
    const fitting = shapes.filter(({ pose }) => pose && this.fits(pose));
    return fitting.length === 0 ? new Map() : this.errors.guard(() => this.submit(fitting));
  }

  release(shape: Shape): void {
    for (const buffer of this.rigs.get(shape)?.buffers ?? []) buffer.destroy();
    this.rigs.delete(shape);
  }

  private submit(fitting: readonly Shape[]): Map<Shape, GPUBuffer> {
    const { gpu } = this;
    const results = new Map<Shape, GPUBuffer>();
    const encoder = gpu.createCommandEncoder({ label: "pose" });
    const pass = encoder.beginComputePass();
    pass.setPipeline(this.pipeline);
    for (const shape of fitting) {
      const { buffers, bindGroup } = this.rigOf(shape, shape.pose!);
      gpu.queue.writeBuffer(buffers[0], 0, packPose(shape.pose!));
      pass.setBindGroup(0, bindGroup);
      pass.dispatchWorkgroups(Math.ceil(shape.data.vertexCount / WORKGROUP_SIZE));
      results.set(shape, buffers.at(-1)!);
    }
    pass.end();
    gpu.queue.submit([encoder.finish()]);
    return results;
  }

  private fits({ data: { vertexCount }, morphs }: Pose): boolean {
    const { maxStorageBufferBindingSize, maxComputeWorkgroupsPerDimension } = this.gpu.limits;
    const bytesPerVertex = Math.max(12 * (1 + morphs.length), 32);
    return (
      vertexCount * bytesPerVertex <= maxStorageBufferBindingSize &&
      vertexCount <= maxComputeWorkgroupsPerDimension * WORKGROUP_SIZE
    );
  }

  private rigOf(shape: Shape, pose: Pose): Rig {
    const { data, morphs, skin, boneMatrices } = pose;
    const key = `${data.version} ${pose.morphVersion} ${boneMatrices.length}`;
    if (this.rigs.get(shape)?.key === key) return this.rigs.get(shape)!;
    this.release(shape);
    const { gpu } = this;
    const layer = data.vertexCount * 3;
    const positions = new Float32Array(layer * (1 + morphs.length));
    positions.set(data.positions);
    morphs.forEach(({ target }, i) => positions.set(target.slice(0, layer), (i + 1) * layer));
    const poseBytes = 4 * (HEADER_WORDS + boneMatrices.length + 4 * (morphs.length + 1));
    const buffers = [poseBytes, positions, skin?.joints ?? 4, skin?.weights ?? 4, 4 * layer].map((contents) => {
      const size = typeof contents === "number" ? contents : contents.byteLength;
      const buffer = this.errors.allocate({ label: "pose", size, usage: STORAGE_USAGE });
      if (typeof contents !== "number") gpu.queue.writeBuffer(buffer, 0, contents);
      return buffer;
    });
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    const bindGroup = gpu.createBindGroup({ layout: this.pipeline.getBindGroupLayout(0), entries });
    const rig = { key, buffers, bindGroup };
    this.rigs.set(shape, rig);
    return rig;
  }
}

/** The shader's `Pose`. */
function packPose({ data, skin, boneMatrices, morphs }: Pose): Float32Array<ArrayBuffer> {
  const morphRecords = morphs.flatMap(({ weight }, target) => (weight === 0 ? [] : [target, weight, 0, 0]));
  const floats = new Float32Array(HEADER_WORDS + boneMatrices.length + morphRecords.length);
  const header = [data.vertexCount, skin?.influenceCount ?? 0, boneMatrices.length >> 4, morphRecords.length / 4];
  new Uint32Array(floats.buffer).set(header);
  floats.set(boneMatrices, HEADER_WORDS);
  floats.set(morphRecords, HEADER_WORDS + boneMatrices.length);
  return floats;
}
