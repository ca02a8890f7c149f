import type { WebGPUEngine } from "@babylonjs/core/Engines/webgpuEngine.pure.js";
import type { Matrix, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { destroyAfterFrame } from "../../babylon/webGpuFrame.js";

/** `VERTEX | COPY_DST`. */
const MATRIX_USAGE = 0x28;
/** A world matrix without its last row: three axes and an origin. */
export const MATRIX_FLOATS = 12;

/** One indexed draw. */
export interface Draw {
  readonly pipeline: GPURenderPipeline;
  readonly positions: GPUBuffer;
  readonly positionOffset: number;
  readonly normals: GPUBuffer;
  readonly normalOffset: number;
  readonly indices: GPUBuffer;
  readonly indexFormat: GPUIndexFormat;
  readonly indexStart: number;
  readonly indexCount: number;
}

function isSame(a: Draw, b: Draw | undefined): boolean {
  return (
    a.pipeline === b?.pipeline &&
    a.positions === b.positions &&
    a.positionOffset === b.positionOffset &&
    a.normals === b.normals &&
    a.normalOffset === b.normalOffset &&
    a.indices === b.indices &&
    a.indexFormat === b.indexFormat &&
    a.indexStart === b.indexStart &&
    a.indexCount === b.indexCount
  );
}

/** Draws that are listed anew in each frame, but recorded again, or their matrices uploaded, only if they differ. */
export class DrawGroup {
  private readonly draws: Draw[] = [];
  private count: number = 0;
  private bundle: GPURenderBundle | null = null;
  private matrices = new Float32Array(16 * MATRIX_FLOATS);
  private buffer: GPUBuffer | null = null;
  private hasMoved: boolean = true;

  constructor(
    private readonly engine: WebGPUEngine,
    private readonly gpu: GPUDevice,
  ) {}

  /** @param offset Is taken from the matrix's origin. */
  add(draw: Draw, { m }: Matrix, offset: Vector3): void {
    if (!isSame(draw, this.draws[this.count])) {
      this.draws[this.count] = draw;
      this.bundle = null;
    }
    const at = MATRIX_FLOATS * this.count++;
    if (at === this.matrices.length) this.grow();
    for (let axis = 0; axis < 3; axis++) this.write(at + 3 * axis, m[4 * axis], m[4 * axis + 1], m[4 * axis + 2]);
    this.write(at + 9, m[12] - offset.x, m[13] - offset.y, m[14] - offset.z);
  }

  /** Ends this frame's list. Null if it is empty. */
  finish(startBundle: () => GPURenderBundleEncoder): GPURenderBundle | null {
    const { draws, count, matrices, gpu } = this;
    if (draws.length > count) this.bundle = null;
    draws.length = count;
    this.count = 0;
    if (count === 0) return null;
    this.buffer ??= gpu.createBuffer({ label: "ray tracing matrices", size: matrices.byteLength, usage: MATRIX_USAGE });
    if (this.hasMoved) gpu.queue.writeBuffer(this.buffer, 0, matrices);
    this.hasMoved = false;
    return (this.bundle ??= this.record(startBundle()));
  }

  dispose(): void {
    if (this.buffer) destroyAfterFrame(this.engine, this.buffer);
    this.buffer = this.bundle = null;
  }

  private write(at: number, x: number, y: number, z: number): void {
    const { matrices } = this;
    const { fround } = Math;
    if (matrices[at] === fround(x) && matrices[at + 1] === fround(y) && matrices[at + 2] === fround(z)) return;
    matrices[at] = x;
    matrices[at + 1] = y;
    matrices[at + 2] = z;
    this.hasMoved = true;
  }

  private grow(): void {
    const matrices = new Float32Array(2 * this.matrices.length);
    matrices.set(this.matrices);
    this.matrices = matrices;
    this.hasMoved = true;
    this.dispose();
  }

  private record(encoder: GPURenderBundleEncoder): GPURenderBundle {
    encoder.setVertexBuffer(2, this.buffer);
    this.draws.forEach((draw, i) => {
      if (draw.pipeline !== this.draws[i - 1]?.pipeline) encoder.setPipeline(draw.pipeline);
      encoder.setVertexBuffer(0, draw.positions, draw.positionOffset);
      encoder.setVertexBuffer(1, draw.normals, draw.normalOffset);
      encoder.setIndexBuffer(draw.indices, draw.indexFormat);
      encoder.drawIndexed(draw.indexCount, 1, draw.indexStart, 0, i);
    });
    return encoder.finish();
  }
}
