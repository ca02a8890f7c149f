import { Commands } from "../device/gpu/commands.js";
import type { GpuDevice } from "../device/gpu/gpuDevice.js";
import { getKernel, type Kernel } from "../device/gpu/kernels.js";
import { PagedBuffer } from "../device/gpu/memory/pagedBuffer.js";
import { RangeAllocator } from "../device/gpu/memory/rangeAllocator.js";
import { BINDING_ALIGNMENT, roundUp } from "../device/gpu/webgpu.js";
import type { Shape } from "../scene/shape.js";
import { declareConstants } from "../shader/declarations.js";
import { link, wgsl } from "../shader/module.js";
import { pack, recordOf } from "../shader/records.js";
import shader from "./pose.wgsl";
import { QuadList } from "./quadList.js";
import { RigTable } from "./rigTable.js";

const TASK_VERTICES = 128;
const MAX_WORKGROUPS = 2 ** 15;
const BATCH = recordOf(shader, "PoseBatch");
const TASK = recordOf(shader, "PoseTask");

/** In bytes. A shape's indices follow its vertices, so that builds take a whole crowd in one copy. */
interface PosedShape {
  readonly start: number;
  readonly size: number;
  /** By part. */
  readonly indices: readonly number[];
}

export interface PosedShapes {
  readonly buffer: GPUBuffer;
  readonly shapes: ReadonlyMap<Shape, PosedShape>;
}

/** Poses skinned and morphed meshes in compute, all in one dispatch. A frame uploads only bones and weights. */
export class GpuPoser {
  private readonly commands: Commands;
  private readonly rigMemory: PagedBuffer;
  private readonly rigs: RigTable;
  private readonly memory: PagedBuffer;
  private readonly allocator: RangeAllocator;
  private readonly shapes = new Map<Shape, PosedShape>();
  private readonly list = new QuadList();
  private round: number = 0;

  constructor(
    device: GpuDevice,
    private readonly kernel: Kernel,
  ) {
    this.commands = new Commands(device.gpu, device.errors);
    this.rigMemory = new PagedBuffer(this.commands, "rtRigs", 1);
    this.rigs = new RigTable(this.rigMemory);
    this.memory = new PagedBuffer(this.commands, "posed", 1);
    this.allocator = new RangeAllocator(0, this.memory.capacity);
  }

  static async compileAsync(gpu: GPUDevice): Promise<Kernel> {
    const kernel = getKernel(gpu, "pose", () => link(shader, wgsl(declareConstants("", { TASK_VERTICES }))));
    await kernel.prepareAsync();
    return kernel;
  }

  get byteLength(): number {
    return this.rigMemory.byteLength + this.memory.byteLength;
  }

  /** Returns where each shape has been posed, but for those that there is no room for, which the CPU must pose. */
  pose(shapes: readonly Shape[]): PosedShapes | undefined {
    const { list, rigs, commands, rigMemory } = this;
    const results = new Map<Shape, PosedShape>();
    const poses: number[] = [];
    list.length = 0;
    for (const shape of shapes) {
      const posed = shape.pose && (this.shapes.get(shape) ?? this.add(shape));
      const pose = posed ? rigs.writePose(list, shape, shape.pose!) : -1;
      if (pose < 0) continue;
      results.set(shape, posed!);
      poses.push(pose / 4);
    }
    if (results.size === 0) return undefined;

    const tasks = list.length / 4;
    [...results].forEach(([{ data }, { start }], i) => {
      const task = pack(TASK, { pose: poses[i], firstVertex: 0, vertexCount: data.vertexCount, output: start / 4 });
      for (let vertex = 0; vertex < data.vertexCount; vertex += TASK_VERTICES) {
        const at = list.extend(TASK.words);
        task[TASK.fields.firstVertex.offset] = vertex;
        list.words.set(task, at);
      }
    });
    const taskCount = list.length / 4 - tasks;
    const base = rigs.keep(this, "poses", ++this.round, () => list.used) / 4;
    if (base === 0) return undefined;
    rigMemory.write(0, pack(BATCH, { base, tasks, taskCount }));
    const resources = { ...rigMemory.resources, ...this.memory.resources };
    const workgroups = Math.min(taskCount, MAX_WORKGROUPS);
    commands.guard(() => this.kernel.run(commands.encoder, resources, workgroups, { label: "ray tracing pose" }));
    commands.submit();
    return { buffer: this.memory.pages[0], shapes: results };
  }

  release(shape: Shape): void {
    const posed = this.shapes.get(shape);
    if (!posed) return;
    this.shapes.delete(shape);
    this.allocator.free(posed.start, posed.size);
    this.rigs.releaseShape(shape);
    if (this.shapes.size > 0) return;
    this.rigs.release(this);
    for (const memory of [this.rigMemory, this.memory]) memory.resize(0);
  }

  dispose(): void {
    for (const memory of [this.rigMemory, this.memory]) memory.dispose();
  }

  private add(shape: Shape): PosedShape | null {
    const lists = shape.parts.map((_, partIndex) => shape.triangles(partIndex).indices);
    let size = roundUp(12 * shape.data.vertexCount, BINDING_ALIGNMENT);
    const offsets = lists.map((list) => {
      const offset = size;
      size += roundUp(list?.byteLength ?? 0, BINDING_ALIGNMENT);
      return offset;
    });
    const start = this.allocator.allocate(size);
    if (start === null) return null;
    const posed = { start, size, indices: offsets.map((offset) => start + offset) };
    this.memory.reserve(this.allocator.top);
    lists.forEach((list, partIndex) => list && this.memory.write(posed.indices[partIndex], list));
    this.shapes.set(shape, posed);
    return posed;
  }
}
