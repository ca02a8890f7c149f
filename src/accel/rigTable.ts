import { RangeAllocator } from "../device/gpu/memory/rangeAllocator.js";
import { roundUp } from "../device/gpu/webgpu.js";
import type { Pose } from "../scene/pose.js";
import type { Shape } from "../scene/shape.js";
import { recordOf } from "../shader/records.js";
import deform from "./deform.wgsl";
import type { QuadList } from "./quadList.js";

const POSE = recordOf(deform, "RtPose");
const POSE_WORDS = roundUp(POSE.words, 4);

type Words = Uint32Array | Float32Array;

/** The bones and weights of one moment. */
export type PoseValues = Pick<Pose, "boneMatrices" | "morphs">;

/** Sizes and offsets are in bytes. */
interface Store {
  readonly capacity: number;
  reserve(byteLength: number): void;
  write(offset: number, data: ArrayBufferView): void;
}

/** In words. It starts at 0 if there was no room. */
interface Block {
  start: number;
  size: number;
  version: number;
}

/** The array that deform.wgsl reads: resting vertices, skins and morph targets, each uploaded when first needed. */
export class RigTable {
  private readonly allocator: RangeAllocator;
  private readonly blocks = new Map<object, Map<unknown, Block>>();

  constructor(private readonly store: Store) {
    // The first quad is left to its user, so that 0 can stand for no block.
    this.allocator = new RangeAllocator(4, store.capacity / 4);
  }

  /**
   * The word at which an array starts, or 0 if there is no room for it.
   * @param read Is asked for the array unless `owner` has this version of it here.
   */
  keep(owner: object, key: unknown, version: number, read: () => Words): number {
    let blocks = this.blocks.get(owner);
    if (!blocks) this.blocks.set(owner, (blocks = new Map()));
    let block = blocks.get(key);
    if (block?.version === version) return block.start;
    if (block?.start) this.allocator.free(block.start, block.size);
    const data = read();
    const size = roundUp(data.length || 1, 4);
    blocks.set(key, (block = { start: this.allocator.allocate(size) ?? 0, size, version }));
    this.store.reserve(4 * this.allocator.top);
    if (block.start) this.store.write(4 * block.start, data);
    return block.start;
  }

  /** Frees all that `owner` keeps. */
  release(owner: object): void {
    for (const { start, size } of this.blocks.get(owner)?.values() ?? []) if (start) this.allocator.free(start, size);
    this.blocks.delete(owner);
  }

  /** Others that share its vertices upload them again. */
  releaseShape(shape: Shape): void {
    this.release(shape);
    this.release(shape.data);
  }

  /**
   * Adds an `RtPose` of the shape to a list. Returns its first word, or -1 if there is no room for the rig.
   * @param rest Where other resting vertices than the shape's own start.
   */
  writePose(list: QuadList, shape: Shape, { boneMatrices, morphs }: PoseValues, rest?: number): number {
    const { data, pose } = shape;
    const skin = pose?.skin;
    const influenceCount = skin?.influenceCount ?? 0;
    rest ??= this.keep(data, "rest", data.version, () => data.positions);
    const joints = skin ? this.keep(data, influenceCount, data.version, () => skin.joints) : rest;
    const weights = skin ? this.keep(data, -influenceCount, data.version, () => skin.weights) : rest;
    let fits = rest > 0 && joints > 0 && weights > 0;

    const boneCount = boneMatrices.length >> 4;
    const at = list.extend(POSE_WORDS + 16 * boneCount);
    list.floats.set(boneMatrices.subarray(0, 16 * boneCount), at + POSE_WORDS);
    let morphCount = 0;
    morphs.forEach(({ target, weight }, index) => {
      if (weight === 0) return;
      const morph = list.extend(4);
      list.words[morph] = this.keep(shape, index, pose!.morphVersion, () => new Float32Array(target));
      list.floats[morph + 1] = weight;
      fits &&= list.words[morph] > 0;
      morphCount++;
    });
    const values = { rest, joints, weights, influenceCount, boneCount, morphCount };
    for (const [name, value] of Object.entries(values)) list.words[at + POSE.fields[name].offset] = value;
    if (!fits) list.length = at;
    return fits ? at : -1;
  }
}
