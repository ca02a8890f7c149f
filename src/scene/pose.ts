import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import type { FloatArray } from "@babylonjs/core/types.js";
import { morphDataVersion } from "../babylon/sceneSignals.js";
import { currentBoneMatrices } from "../babylon/skeletons.js";
import { BOX_SIZE, boundPoints, emptyBoxes, includeBox, includePoint, transformBox } from "../math/bounds.js";
import { morphVertices, readMorphs, readSkin, skeletonOf, skinVertices, type Morph, type Skin } from "./deform.js";
import type { GeometryData } from "./geometryData.js";

const scratchBox = new Float64Array(BOX_SIZE);
/** Of a box's size: covers the f32 rounding of posed vertices. */
const POSE_MARGIN = 2 ** -16;

function areEqual(a: Float32Array, b: Float32Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** The bones and morph weights of one mesh, and what they do to its vertices. */
export class Pose {
  /** Counts changes to the bones and morphs. */
  version: number = 0;
  boneMatrices: Float32Array = new Float32Array(0);
  /** Every target, at rest or not. */
  morphs: Morph[] = [];
  /** Counts changes to the targets' vertices. */
  morphVersion: number = 0;
  /** What `skin` and `positions` keep. Statistics count them. */
  cachedSkin: Skin | null = null;
  posed: Float32Array = new Float32Array(0);

  readonly skeleton: Skeleton | null;
  private readonly manager: MorphTargetManager | null;
  private readonly influenceCount: number;
  private managerVersion: number = -1;
  private dataVersion: number = -1;
  /** Around the resting vertices that each bone moves. */
  private boneBoxes: Float64Array | null = null;
  /** Around each target's offsets. */
  private offsetBoxes = new Map<FloatArray, Float64Array>();
  private cachedBounds: Float64Array | null = null;
  private isPosed: boolean = false;

  constructor(
    private readonly mesh: Mesh,
    readonly data: GeometryData,
  ) {
    this.skeleton = skeletonOf(mesh);
    this.manager = mesh.morphTargetManager;
    this.influenceCount = mesh.numBoneInfluencers;
  }

  /** Whether the mesh is still deformed by the same things. */
  get isCurrent(): boolean {
    const { mesh } = this;
    return (
      this.skeleton === skeletonOf(mesh) &&
      this.manager === mesh.morphTargetManager &&
      this.influenceCount === mesh.numBoneInfluencers
    );
  }

  get skin(): Skin | null {
    return this.skeleton && (this.cachedSkin ??= readSkin(this.mesh, this.data.vertexCount));
  }

  get positions(): Float32Array {
    if (this.isPosed) return this.posed;
    const rest = this.data.positions;
    if (this.posed.length !== rest.length) this.posed = new Float32Array(rest.length);
    morphVertices(rest, this.morphs, 0, this.posed);
    if (this.skin) skinVertices(this.posed, this.skin, this.boneMatrices, 1);
    this.isPosed = true;
    return this.posed;
  }

  /** A skinned vertex is a weighted mean of its bones' results, so the bones' boxes together contain it. */
  get bounds(): Float64Array {
    if (this.cachedBounds) return this.cachedBounds;
    const offsets = this.boundMorphOffsets();
    const bounds = emptyBoxes(1);
    const boxes = this.skin ? (this.boneBoxes ??= this.boundBones(this.skin)) : this.data.bounds;
    for (let bone = 0; bone * BOX_SIZE < boxes.length; bone++) {
      for (let i = 0; i < BOX_SIZE; i++) scratchBox[i] = boxes[bone * BOX_SIZE + i] + offsets[i];
      // The last box holds the vertices that no bone moves.
      if ((bone + 1) * BOX_SIZE < boxes.length)
        transformBox(scratchBox, 0, this.boneMatrices, bone * 16, scratchBox, 0);
      includeBox(bounds, 0, scratchBox, 0);
    }
    for (let axis = 0; axis < 3 && bounds[axis] <= bounds[axis + 3]; axis++) {
      const margin = (Math.abs(bounds[axis]) + Math.abs(bounds[axis + 3])) * POSE_MARGIN;
      bounds[axis] -= margin;
      bounds[axis + 3] += margin;
    }
    return (this.cachedBounds = bounds);
  }

  /** Takes the bones and weights as they are now. Returns whether they changed. */
  read(): boolean {
    const isNewData = this.dataVersion !== this.data.version;
    if (isNewData) {
      this.dataVersion = this.data.version;
      this.cachedSkin = this.boneBoxes = null;
      this.offsetBoxes.clear();
    }
    const areBonesChanged = this.readBones();
    if (!this.readMorphs() && !areBonesChanged && !isNewData) return false;
    this.version++;
    this.cachedBounds = null;
    this.isPosed = false;
    return true;
  }

  private readBones(): boolean {
    if (!this.skeleton) return false;
    const matrices = currentBoneMatrices(this.skeleton, this.mesh);
    if (matrices.length !== this.boneMatrices.length) {
      this.boneMatrices = new Float32Array(matrices.length);
      this.boneBoxes = null;
    } else if (areEqual(matrices, this.boneMatrices)) {
      return false;
    }
    this.boneMatrices.set(matrices);
    return true;
  }

  private readMorphs(): boolean {
    const { manager } = this;
    if (!manager) return false;
    const previous = this.morphs;
    const morphs = (this.morphs = readMorphs(manager, "getPositions", this.data.vertexCount));
    const managerVersion = morphDataVersion(manager);
    const isSame = morphs.length === previous.length && morphs.every(({ target }, i) => target === previous[i].target);
    if (isSame && managerVersion === this.managerVersion) {
      return morphs.some(({ weight }, i) => weight !== previous[i].weight);
    }
    this.managerVersion = managerVersion;
    this.morphVersion++;
    this.offsetBoxes.clear();
    return true;
  }

  private boundMorphOffsets(): Float64Array {
    const sum = new Float64Array(BOX_SIZE);
    for (const { target, weight } of this.morphs) {
      if (weight === 0) continue;
      let box = this.offsetBoxes.get(target);
      if (!box) this.offsetBoxes.set(target, (box = boundPoints(this.data.positions.map((x, i) => target[i] - x))));
      for (let i = 0; i < BOX_SIZE; i++) sum[i] += weight * box[weight > 0 ? i : (i + 3) % BOX_SIZE];
    }
    return sum;
  }

  private boundBones({ joints, weights, influenceCount }: Skin): Float64Array {
    const boneCount = this.boneMatrices.length >> 4;
    const boxes = emptyBoxes(boneCount + 1);
    const { positions, vertexCount } = this.data;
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
