import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { InstancedMesh } from "@babylonjs/core/Meshes/instancedMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { InstanceFlags } from "../dxr/enums.js";
import { subMeshIdOf } from "../babylon/internals.js";
import { facesBackward, fillModeOf, isSkybox } from "../babylon/material/faces.js";
import { skeletonOf } from "./deform.js";
import type { GeometryData } from "./geometryData.js";
import type { MeshEntry } from "./meshEntry.js";
import { Pose } from "./pose.js";
import { Shape } from "./shape.js";
import { countTriangles, FillMode, type Part } from "./topology.js";

/** The mode of a submesh that has no material, and so is not drawn. */
const UNDRAWN = -1;
const FLIPPED = 16;
const FACELESS = 32;
/** Id, start, count and mode of each submesh. */
const LAYOUT_STRIDE = 4;
/** Checking this many costs about as much as the rest of a pick. */
const FEW_SUBMESHES = 32;

/** The mesh that holds the geometry: the source of an instance, or else the mesh itself. */
export function sourceMeshOf(mesh: AbstractMesh): Mesh {
  return (mesh as InstancedMesh).sourceMesh ?? (mesh as Mesh);
}

/** Unlike `getMaterial`, this neither makes the default material nor depends on the render pass. */
export function materialOf(mesh: Mesh, subMesh: SubMesh): Material | null {
  const { material } = mesh;
  return material && "subMaterials" in material
    ? (material as MultiMaterial).getSubMaterial(subMesh.materialIndex)
    : material;
}

/** How one mesh is drawn, which its instances share. */
export class MeshSource {
  readonly entries = new Set<MeshEntry>();
  data: GeometryData | null = null;
  /** Null if no triangles are drawn. */
  shape: Shape | null = null;
  /** Some submesh draws lines or points. */
  hasLines: boolean = false;
  /** Some submesh draws a line list, the only one of those that stock picking tests rather than taking the box. */
  hasLineList: boolean = false;
  /** Its vertex buffer holds quads or ribbons that only a shader gives their place. */
  readonly isExpandedInShader: boolean;
  isBaked: boolean = false;
  /**
   * Its many submeshes share out all of its triangles. An edit of one can then take triangles away but uncover none,
   * so a query need only check the submeshes that it reaches.
   */
  isTiled: boolean = false;
  /** As of the last `read`: see `readFlags`. */
  flags: number = 0;
  /** As of the last `read`. */
  material: Material | null = null;

  private layout: number[] = [];
  private isUnIndexed: boolean = false;
  private shapeVersion: number = -1;
  private isReadable: boolean = true;

  constructor(
    readonly mesh: Mesh,
    private readonly onShapeReleased: (shape: Shape) => void,
  ) {
    this.isExpandedInShader = /^(GreasedLine|GaussianSplatting)/.test(mesh.getClassName());
  }

  /** Why picks of its triangles are left to Babylon, if they are. */
  get problem(): string | null {
    if (!this.shape) return null;
    if (!this.isReadable) return "its vertices or indices are not on the CPU";
    return this.isBaked ? "its vertex animation is baked into a texture" : this.shape.problem;
  }

  /** Whether the front, which is the side that is drawn, is the side that DXR calls the back. */
  get isCounterclockwise(): boolean {
    const { mesh, shape } = this;
    return !!shape && facesBackward(materialOf(mesh, mesh.subMeshes[shape.parts[0].subMeshIndex]), mesh);
  }

  /** Whether it is scenery that stands for the distance. Stock picking hits it; rays and queries do not. */
  get isBackdrop(): boolean {
    return this.mesh.infiniteDistance || isSkybox(this.mesh.material);
  }

  get isAlphaTested(): boolean {
    const { mesh } = this;
    for (const subMesh of mesh.subMeshes) if (materialOf(mesh, subMesh)?.needAlphaTestingForMesh(mesh)) return true;
    return false;
  }

  /** `InstanceFlags`, which a change of material can alter with no build, then a bit each for a level of detail and a backdrop. */
  readFlags(): number {
    if (!this.shape) return InstanceFlags.None;
    return (
      (this.isCounterclockwise ? InstanceFlags.TriangleFrontCounterclockwise : 0) |
      (this.isAlphaTested ? InstanceFlags.ForceNonOpaque : 0) |
      (+this.mesh.isBlocked << 8) |
      (+this.isBackdrop << 9)
    );
  }

  /** Checks what Babylon changes with no signal. */
  get isCurrent(): boolean {
    return this.isCurrentAt(-1);
  }

  /** The same, but of a tiled mesh's submeshes only the first and this one are checked; all if it is -1. */
  isCurrentAt(subMeshIndex: number): boolean {
    const { mesh, data } = this;
    if ((mesh.geometry ?? null) !== (data?.geometry ?? null)) return false;
    if (!data) return true;
    if ((data.geometry.getVertexBuffer("position") ?? undefined) !== data.positionAttribute) return false;
    return !this.readLayout(false, this.isTiled ? subMeshIndex : -1);
  }

  /** Catches up with the mesh. Returns whether anything changed. */
  read(data: GeometryData | null): boolean {
    const { mesh, shape: previous, problem, flags } = this;
    this.data = data;
    data?.read();
    this.isUnIndexed = mesh.isUnIndexed;
    const isRearranged = this.readLayout(false);
    this.readLayout(true);
    this.hasLines = this.hasLineList = false;
    const parts = data?.vertexCount && !this.isExpandedInShader ? this.listParts(data) : [];
    this.isReadable = parts.length === 0 || data!.isReadable;
    const tiled = parts.reduce(
      (end, part) => (part.start === end && !part.topology ? end + part.count - (part.count % 3) : NaN),
      0,
    );
    this.isTiled = parts.length > FEW_SUBMESHES && !this.hasLines && tiled === (data!.indexCount || data!.vertexCount);
    this.isBaked = mesh.bakedVertexAnimationManager?.isEnabled === true;
    const shape = parts.length > 0 ? this.findShape(data!, parts) : null;
    if (shape) shape.users++;
    this.release();
    this.shape = shape;
    this.flags = this.readFlags();
    this.material = mesh.material;
    const hasMoved = this.readPose();
    return hasMoved || flags !== this.flags || shape !== previous || isRearranged || problem !== this.problem;
  }

  /** Returns whether the vertices have moved since the last call. */
  readPose(): boolean {
    const { shape, shapeVersion } = this;
    shape?.pose?.read();
    this.shapeVersion = (shape ?? this.data)?.version ?? -1;
    return this.shapeVersion !== shapeVersion;
  }

  release(): void {
    const { shape } = this;
    this.shape = null;
    if (!shape || --shape.users > 0) return;
    if (!shape.pose) shape.data.shapes.delete(shape.key);
    this.onShapeReleased(shape);
  }

  /** Compares the submeshes with `layout`, and stores them if asked to. Returns whether they differ. */
  private readLayout(shouldStore: boolean, only: number = -1): boolean {
    const { mesh, layout, data } = this;
    const subMeshes = mesh.subMeshes ?? [];
    const isIndexed = data !== null && data.indexCount > 0;
    let isChanged = layout.length !== subMeshes.length * LAYOUT_STRIDE;
    if (shouldStore) layout.length = 0;
    let firstFacing: boolean | undefined;
    for (let i = 0; i < subMeshes.length; i = only < 0 ? i + 1 : i < only ? only : subMeshes.length) {
      const subMesh = subMeshes[i];
      const material = materialOf(mesh, subMesh);
      let mode = material ? material.fillMode : mesh.material ? UNDRAWN : FillMode.Triangles;
      const drawnMode = fillModeOf(material, mesh);
      if (mode !== UNDRAWN && mode <= FillMode.PointFill) mode = FillMode.Triangles;
      if (mode !== UNDRAWN && drawnMode > FillMode.Triangles && drawnMode < FillMode.Strip) mode += FACELESS;
      if (subMeshes.length > 1 && mode !== UNDRAWN) {
        const facing = facesBackward(material, mesh);
        if (facing !== (firstFacing ??= facing)) mode += FLIPPED;
      }
      const id = subMeshIdOf(subMesh);
      const start = isIndexed ? subMesh.indexStart : subMesh.verticesStart;
      const count = isIndexed ? subMesh.indexCount : subMesh.verticesCount;
      const at = i * LAYOUT_STRIDE;
      if (shouldStore) layout.push(id, start, count, mode);
      isChanged ||=
        layout[at] !== id || layout[at + 1] !== start || layout[at + 2] !== count || layout[at + 3] !== mode;
    }
    return isChanged;
  }

  private listParts(data: GeometryData): Part[] {
    const { layout } = this;
    const isIndexed = data.indexCount > 0;
    const parts: Part[] = [];
    for (let at = 0; at < layout.length; at += LAYOUT_STRIDE) {
      const [subMeshId, start, givenCount, mode] = layout.slice(at, at + LAYOUT_STRIDE);
      if (mode === UNDRAWN) continue;
      const topology = mode % FLIPPED;
      if (topology !== FillMode.Triangles && topology !== FillMode.Strip && topology !== FillMode.Fan) {
        this.hasLines = true;
        this.hasLineList ||= topology === FillMode.LineList;
        continue;
      }
      const count = Math.min(givenCount, (isIndexed ? data.indexCount : data.vertexCount) - start);
      const subMeshIndex = at / LAYOUT_STRIDE;
      const [isFlipped, hasFaces] = [(mode & FLIPPED) !== 0, mode < FACELESS];
      const part: Part = { subMeshIndex, subMeshId, topology, isIndexed, start, count, isFlipped, hasFaces };
      if ((isIndexed || this.isUnIndexed) && Number.isInteger(start) && start >= 0 && countTriangles(part) > 0) {
        parts.push(part);
      }
    }
    // Facing is told by the first part that has triangles.
    if (parts[0]?.isFlipped) for (const part of parts) part.isFlipped = !part.isFlipped;
    return parts;
  }

  private findShape(data: GeometryData, parts: Part[]): Shape {
    const { mesh, shape } = this;
    const key = `${data.topologyVersion}:${this.layout.join()}`;
    if (this.isReadable && !this.isBaked && (skeletonOf(mesh) || mesh.morphTargetManager)) {
      const isSame = shape?.data === data && shape.key === key && shape.pose?.isCurrent;
      return isSame ? shape : new Shape(key, data, parts, new Pose(mesh, data));
    }
    if (!data.shapes.has(key)) data.shapes.set(key, new Shape(key, data, parts, null));
    return data.shapes.get(key)!;
  }
}
