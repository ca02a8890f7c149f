import type { FloatArray } from "@babylonjs/core/types.js";
import { BOX_SIZE, boundPoints, emptyBoxes, includeBox, includePoint, transformBox } from "../math/bounds.js";
import type { Skin } from "./deform.js";
import { Pose } from "./pose.js";

const scratchBox = new Float64Array(BOX_SIZE);
/** Of a box's size: covers the f32 rounding of posed vertices. */
const POSE_MARGIN = 2 ** -16;

export function enablePoseBounds(): void {
  Pose.createBounder = (pose) => new PoseBounder(pose);
}

/** Bounds a pose without posing its vertices. It is good for one set of vertices and bones. */
export class PoseBounder {
  /** Around the resting vertices that each bone moves. */
  private boneBoxes: Float64Array | null = null;
  /** Around each target's offsets. */
  private readonly offsetBoxes = new Map<FloatArray, Float64Array>();

  constructor(private readonly pose: Pose) {}

  /** A skinned vertex is a weighted mean of its bones' results, so the bones' boxes together contain it. */
  bound(): Float64Array {
    const { skin, data, boneMatrices } = this.pose;
    const offsets = this.boundMorphOffsets();
    const bounds = emptyBoxes(1);
    const boxes = skin ? (this.boneBoxes ??= this.boundBones(skin)) : data.bounds;
    for (let bone = 0; bone * BOX_SIZE < boxes.length; bone++) {
      for (let i = 0; i < BOX_SIZE; i++) scratchBox[i] = boxes[bone * BOX_SIZE + i] + offsets[i];
      // The last box holds the vertices that no bone moves.
      if ((bone + 1) * BOX_SIZE < boxes.length) transformBox(scratchBox, 0, boneMatrices, bone * 16, scratchBox, 0);
      includeBox(bounds, 0, scratchBox, 0);
    }
    for (let axis = 0; axis < 3 && bounds[axis] <= bounds[axis + 3]; axis++) {
      const margin = (Math.abs(bounds[axis]) + Math.abs(bounds[axis + 3])) * POSE_MARGIN;
      bounds[axis] -= margin;
      bounds[axis + 3] += margin;
    }
    return bounds;
  }

  /** For when the targets' vertices have changed. */
  forgetTargets(): void {
    this.offsetBoxes.clear();
  }

  private boundMorphOffsets(): Float64Array {
    const sum = new Float64Array(BOX_SIZE);
    for (const { target, weight } of this.pose.morphs) {
      if (weight === 0) continue;
      let box = this.offsetBoxes.get(target);
      if (!box)
        this.offsetBoxes.set(target, (box = boundPoints(this.pose.data.positions.map((x, i) => target[i] - x))));
      for (let i = 0; i < BOX_SIZE; i++) sum[i] += weight * box[weight > 0 ? i : (i + 3) % BOX_SIZE];
    }
    return sum;
  }

  private boundBones({ joints, weights, influenceCount }: Skin): Float64Array {
    const boneCount = this.pose.boneMatrices.length >> 4;
    const boxes = emptyBoxes(boneCount + 1);
    const { positions, vertexCount } = this.pose.data;
    for (let vertex = 0; vertex < vertexCount; vertex++) {
      let isMoved = false;
      for (let i = vertex * influenceCount, end = i + influenceCount; i < end; i++) {
        if (!(weights[i] > 0 && joints[i] < boneCount)) continue;
        includePoint(boxes, joints[i] * BOX_SIZE, positions, vertex * 3);
        isMoved = true;
      }
      if (!isMoved) includePoint(boxes, boneCount * BOX_SIZE, positions, vertex * 3);
    }
    return boxes;
  }
}
