import type { Skeleton } from "@babylonjs/core/Bones/skeleton.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { MorphTargetManager } from "@babylonjs/core/Morph/morphTargetManager.js";
import { morphDataVersion } from "../babylon/sceneSignals.js";
import { currentBoneMatrices } from "../babylon/skeletons.js";
import { boundPoints } from "../math/bounds.js";
import { morphVertices, readMorphs, readSkin, skeletonOf, skinVertices, type Morph, type Skin } from "./deform.js";
import type { GeometryData } from "./geometryData.js";
import type { PoseBounder } from "./poseBounds.js";

function areEqual(a: Float32Array, b: Float32Array): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

/** The bones and morph weights of one mesh, and what they do to its vertices. */
export class Pose {
  /** Null until its code has loaded. Until then a mesh is posed to find its bounds. */
  static createBounder: ((pose: Pose) => PoseBounder) | null = null;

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
  private bounder: PoseBounder | undefined;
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

  get bounds(): Float64Array {
    return (this.cachedBounds ??=
      (this.bounder ??= Pose.createBounder?.(this))?.bound() ?? boundPoints(this.positions));
  }

  /** Takes the bones and weights as they are now. Returns whether they changed. */
  read(): boolean {
    const isNewData = this.dataVersion !== this.data.version;
    if (isNewData) {
      this.dataVersion = this.data.version;
      this.cachedSkin = null;
      this.bounder = undefined;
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
      this.bounder = undefined;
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
    this.bounder?.forgetTargets();
    return true;
  }
}
