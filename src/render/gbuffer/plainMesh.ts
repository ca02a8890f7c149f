import type { VertexBuffer } from "@babylonjs/core/Buffers/buffer.pure.js";
import type { DataBuffer } from "@babylonjs/core/Buffers/dataBuffer.js";
import { Constants } from "@babylonjs/core/Engines/constants.js";
import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { BaseTexture } from "@babylonjs/core/Materials/Textures/baseTexture.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { catchesShadows } from "../../babylon/material/catcher.js";
import { gpuTextureOf } from "../../babylon/gpuTextures.js";
import { isFrontClockwise } from "../../babylon/material/faces.js";
import { drawQuirksOf, hasOwnDrawCode } from "../../babylon/meshDraws.js";
import { updateSkeleton } from "../../babylon/skeletons.js";
import { bufferOf, writeCountOf } from "../../babylon/vertexData.js";
import { materialOf } from "../../scene/meshSource.js";
import type { Look } from "./plainLook.js";
import { ANY_MAP, Feature } from "./plainShader.js";

/** Beside the `Feature`s that a mesh decides. */
enum Setting {
  Unindexed = 1 << 12,
  Counterclockwise = 1 << 13,
  VertexAlpha = 1 << 14,
  NotPlain = 1 << 15,
}

/** What a material does with one mesh. */
enum Coverage {
  None,
  Tested,
  Whole,
}

/** Most lists are empty, and one that they share stays in the cache. */
const NONE: readonly never[] = [];
const THIN_KINDS = ["world0", "world1", "world2", "world3"];
const SKIN_KINDS = ["matricesIndices", "matricesWeights"];
/** WebGL does not convert them to floats. */
const WIDE_INTEGERS: number[] = [Constants.INT, Constants.UNSIGNED_INT];

export interface LookSource {
  /** As of this list. `known` is the one that the caller had before. */
  lookOf(material: Material, known?: Look): Look;
}

/** One submesh's draw. */
export interface Part {
  readonly look: Look;
  /** `Feature`s. */
  readonly features: number;
  /** By their names in the shader. */
  readonly attributes: readonly [string, VertexBuffer][];
  /** Of indices, or of vertices if there are none. */
  readonly start: number;
  readonly count: number;
  /** Before a mirroring transform. Null where Babylon does not look at the winding. */
  readonly isClockwise: boolean | null;
}

/** What a submesh was last read with. */
interface Seen {
  readonly look: Look | undefined;
  readonly version: number;
  readonly coverage: Coverage;
  readonly start: number;
  readonly count: number;
}

function settingsOf(mesh: Mesh): number {
  const { hasThinInstances } = mesh;
  const isSkinned = mesh.skeleton && mesh.useBones && mesh.computeBonesUsingShaders;
  const isPlain =
    !(
      mesh.morphTargetManager ||
      mesh.bakedVertexAnimationManager ||
      mesh.renderingGroupId ||
      hasOwnDrawCode(mesh) ||
      drawQuirksOf(mesh)
    ) &&
    !(hasThinInstances && mesh.hasInstances) &&
    !(isSkinned && (mesh.numBoneInfluencers !== 4 || !mesh.skeleton!.isUsingTextureForMatrices));
  if (!isPlain || (mesh.isBlocked && mesh.billboardMode)) return Setting.NotPlain;
  return (
    (hasThinInstances ? Feature.Thin : 0) |
    (isSkinned ? Feature.Skinned : 0) |
    (mesh.nonUniformScaling ? Feature.Stretched : 0) |
    (mesh.isBlocked ? Feature.Approximate : 0) |
    (mesh.isUnIndexed ? Setting.Unindexed : 0) |
    (mesh.sideOrientation ? Setting.Counterclockwise : 0) |
    (mesh.hasVertexAlpha ? Setting.VertexAlpha : 0)
  );
}

function drawnMaterialOf(mesh: Mesh, subMesh: SubMesh): Material | null {
  return mesh.material ? materialOf(mesh, subMesh) : mesh.getScene().defaultMaterial;
}

function coverageOf(look: Look | undefined, mesh: Mesh): Coverage {
  if (look?.isCatcher) return catchesShadows(look.material, mesh) ? Coverage.Whole : Coverage.None;
  if (!look || look.material.needAlphaBlendingForMesh(mesh)) return Coverage.None;
  return look.material.needAlphaTestingForMesh(mesh) ? Coverage.Tested : Coverage.Whole;
}

/** The draws of one mesh, which its instances share. */
export class PlainMesh {
  /** If not, Babylon must draw it. */
  isPlain: boolean = false;
  parts: Part[] = [];
  indices: DataBuffer | null = null;
  bones: BaseTexture | null = null;
  /** 0 if it has no thin instances. */
  thinCount: number = 0;
  /** Changes when its draws must be recorded again. */
  version: number = 0;
  private settings: number = -1;
  private seen: Seen[] = [];
  private position: VertexBuffer | undefined;
  private normal: VertexBuffer | undefined;
  /** The other attributes that were looked for, found or not. */
  private others: readonly [string, VertexBuffer | undefined][] = NONE;
  private updatable: readonly VertexBuffer[] = NONE;
  /** WebGPU draws a misaligned attribute from a copy, which each update replaces. */
  private copies: readonly [VertexBuffer, DataBuffer | null][] = NONE;
  private writeCount: number = 0;
  private boneTexture: object | null = null;

  constructor(readonly mesh: Mesh) {}

  /** Catches up with the mesh, and returns whether anything has changed. The scene's model has its pose. */
  update(looks: LookSource): boolean {
    const { mesh, writeCount, thinCount } = this;
    const settings = settingsOf(mesh);
    const isCurrent = settings === this.settings && (settings === Setting.NotPlain || this.isCurrent(looks));
    if (!isCurrent) this.read(settings, looks);
    this.thinCount = settings & Feature.Thin ? mesh.thinInstanceCount : 0;
    this.writeCount = 0;
    for (const attribute of this.updatable) this.writeCount += writeCountOf(attribute);
    return !isCurrent || writeCount !== this.writeCount || thinCount !== this.thinCount;
  }

  private isCurrent(looks: LookSource): boolean {
    const { mesh, seen } = this;
    const { geometry, subMeshes } = mesh;
    const buffers = geometry?.getVertexBuffers();
    const isIndexed = !(this.settings & Setting.Unindexed);
    if (buffers?.position !== this.position || buffers?.normal !== this.normal) return false;
    if (subMeshes.length !== seen.length || (isIndexed && (geometry?.getIndexBuffer() ?? null) !== this.indices))
      return false;
    for (const other of this.others) if (buffers?.[other[0]] !== other[1]) return false;
    for (const copy of this.copies) if (copy[0].effectiveBuffer !== copy[1]) return false;
    for (let i = 0; i < seen.length; i++) {
      const { look, version, coverage, start, count } = seen[i];
      const subMesh = subMeshes[i];
      if (drawnMaterialOf(mesh, subMesh) !== (look?.material ?? null)) return false;
      if (look && (looks.lookOf(look.material, look) !== look || look.version !== version)) return false;
      if (coverageOf(look, mesh) !== coverage) return false;
      if (start !== (isIndexed ? subMesh.indexStart : subMesh.verticesStart)) return false;
      if (count !== (isIndexed ? subMesh.indexCount : subMesh.verticesCount)) return false;
    }
    return !(this.settings & Feature.Skinned) || this.readBones() === this.boneTexture;
  }

  /** Returns what the GPU holds them in. */
  private readBones(): object | null {
    const { mesh } = this;
    updateSkeleton(mesh.skeleton!);
    this.bones = mesh.skeleton!.getTransformMatrixTexture(mesh);
    const internal = this.bones?.getInternalTexture();
    return internal ? gpuTextureOf(internal) : null;
  }

  private read(settings: number, looks: LookSource): void {
    const { mesh } = this;
    const buffers = mesh.geometry?.getVertexBuffers();
    const isIndexed = !(settings & Setting.Unindexed);
    this.version++;
    this.settings = settings;
    this.position = buffers?.position;
    this.normal = buffers?.normal;
    this.indices = (isIndexed && mesh.geometry?.getIndexBuffer()) || null;
    this.others = NONE;
    this.parts = [];
    this.bones = null;
    this.boneTexture = settings & Feature.Skinned ? this.readBones() : null;
    this.isPlain = settings !== Setting.NotPlain && isIndexed === !!this.indices && !this.bones === !this.boneTexture;
    this.seen = mesh.subMeshes.map((subMesh) => {
      const material = drawnMaterialOf(mesh, subMesh);
      const look = material ? looks.lookOf(material) : undefined;
      const coverage = coverageOf(look, mesh);
      const start = isIndexed ? subMesh.indexStart : subMesh.verticesStart;
      const count = isIndexed ? subMesh.indexCount : subMesh.verticesCount;
      if (coverage !== Coverage.None) this.isPlain &&= this.addPart(look!, coverage, start, count);
      return { look, version: look?.version ?? 0, coverage, start, count };
    });
    if (!this.isPlain) this.parts = [];
    const attributes = this.parts.flatMap((part) => part.attributes.map(([, attribute]) => attribute));
    const updatable = [...new Set(attributes)].filter((attribute) => attribute.isUpdatable());
    const copied = attributes.filter((attribute) => attribute.getWrapperBuffer() !== bufferOf(attribute));
    this.copies = copied.length > 0 ? copied.map((attribute) => [attribute, attribute.effectiveBuffer]) : NONE;
    this.updatable = updatable.length > 0 ? updatable : NONE;
  }

  /** Returns false if only Babylon can draw it. */
  private addPart(look: Look, coverage: Coverage, start: number, count: number): boolean {
    const { settings, normal } = this;
    const { material, desc } = look;
    if (!look.isPlain || (look.isCatcher && !normal)) return false;
    let features = look.features | (settings & (Setting.Unindexed - 1));
    if (coverage !== Coverage.Tested) features &= ~Feature.AlphaMap;
    else if (settings & Setting.VertexAlpha || this.find("instanceColor")) return false;
    else if (desc.alpha < desc.cutOff) return true;

    const attributes: [string, VertexBuffer | undefined][] = [["position", this.position]];
    const add = (name: string, kind: string = name): void => void attributes.push([name, this.find(kind)]);
    if (normal) {
      features |= Feature.Normals;
      attributes.push(["normal", normal]);
      if (features & Feature.NormalMap && this.find("tangent")) features |= Feature.Tangents;
    } else if (!desc.isStandard) features &= ~Feature.TwoSided;
    if (features & Feature.Tangents) add("tangent");
    if (features & ANY_MAP) add("uv", `uv${look.uvIndex ? look.uvIndex + 1 : ""}`);
    if (features & Feature.Skinned) for (const kind of SKIN_KINDS) add(kind);
    if (features & Feature.Thin) for (const kind of THIN_KINDS) add(kind);
    const isUsable = ([name, attribute]: (typeof attributes)[0]): boolean =>
      !!attribute?.getBuffer() &&
      !WIDE_INTEGERS.includes(attribute.type) &&
      attribute.getInstanceDivisor() === +THIN_KINDS.includes(name);
    if (!attributes.every(isUsable)) return false;
    const hasWinding = look.culling || material.sideOrientation !== null || look.features & Feature.TwoSided;
    const isClockwise = hasWinding ? isFrontClockwise(material, this.mesh) : null;
    this.parts.push({ look, features, attributes: attributes as Part["attributes"], start, count, isClockwise });
    return true;
  }

  private find(kind: string): VertexBuffer | undefined {
    const attribute = this.mesh.geometry?.getVertexBuffers()?.[kind];
    if (!this.others.some(([other]) => other === kind)) this.others = [...this.others, [kind, attribute]];
    return attribute;
  }
}
