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
import { countTriangles, FillMode, isLines, type Part } from "./topology.js";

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
  /** Null if no lines or points are drawn. */
  lines: Shape | null = null;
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

  /** Why its picks are left to Babylon, if they are. */
  get problem(): string | null {
    const shape = this.shape ?? this.lines;
    if (!shape) return null;
    if (!this.isReadable) return "its vertices or indices are not on the CPU";
    return this.isBaked ? "its vertex animation is baked into a texture" : shape.problem;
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
    const { mesh, shape: previous, lines: previousLines, problem, flags } = this;
    this.data = data;
    data?.read();
    this.isUnIndexed = mesh.isUnIndexed;
    const isRearranged = this.readLayout(false);
    this.readLayout(true);
    const [parts, lineParts] = this.listParts(data);
    this.isReadable = parts.length + lineParts.length === 0 || data!.isReadable;
    const tiled = parts.reduce(
      (end, part) => (part.start === end && !part.topology ? end + part.count - (part.count % 3) : NaN),
      0,
    );
    this.isBaked = mesh.bakedVertexAnimationManager?.isEnabled === true;
    const shape = this.useShape(parts, previous);
    const lines = this.useShape(lineParts, previousLines);
    this.release();
    this.shape = shape;
    this.lines = lines;
    this.isTiled = parts.length > FEW_SUBMESHES && !lines && tiled === (data!.indexCount || data!.vertexCount);
    this.flags = this.readFlags();
    this.material = mesh.material;
    const hasMoved = this.readPose();
    const isOther = shape !== previous || lines !== previousLines || isRearranged;
    return hasMoved || flags !== this.flags || isOther || problem !== this.problem;
  }

  /** Returns whether the vertices have moved since the last call. */
  readPose(): boolean {
    const { shape, lines, shapeVersion } = this;
    shape?.pose?.read();
    lines?.pose?.read();
    this.shapeVersion = (shape ?? lines ?? this.data)?.version ?? -1;
    return this.shapeVersion !== shapeVersion;
  }

  release(): void {
    const shapes = [this.shape, this.lines];
    this.shape = this.lines = null;
    for (const shape of shapes) {
      if (!shape || --shape.users > 0) continue;
      if (!shape.pose) shape.data.shapes.delete(shape.key);
      this.onShapeReleased(shape);
    }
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
      // Points that have no indices, as in a `PointsCloudSystem`, are not the corners of triangles.
      if (mode === FillMode.PointFill && !isIndexed) mode = FillMode.PointList;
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

  /** Those with triangles, and those with lines or points. */
  private listParts(data: GeometryData | null): [Part[], Part[]] {
    const { layout, mesh, isExpandedInShader } = this;
    const [parts, lineParts]: Part[][] = [[], []];
    const className = mesh.getClassName();
    if (!data?.vertexCount || className.startsWith("GaussianSplatting")) return [parts, lineParts];
    const isIndexed = data.indexCount > 0;
    for (let at = 0; at < layout.length; at += LAYOUT_STRIDE) {
      const [subMeshId, start, givenCount, mode] = layout.slice(at, at + LAYOUT_STRIDE);
      const count = Math.min(givenCount, (isIndexed ? data.indexCount : data.vertexCount) - start);
      if (mode === UNDRAWN || !(Number.isInteger(start) && start >= 0 && count > 0)) continue;
      const topology = className === "GreasedLineMesh" ? FillMode.Greased : mode % FLIPPED;
      const subMeshIndex = at / LAYOUT_STRIDE;
      const [isFlipped, hasFaces] = [(mode & FLIPPED) !== 0, mode < FACELESS && !isExpandedInShader];
      const part: Part = { subMeshIndex, subMeshId, topology, isIndexed, start, count, isFlipped, hasFaces };
      if (isLines(topology)) lineParts.push(part);
      else if ((isIndexed || this.isUnIndexed) && countTriangles(part) > 0) parts.push(part);
    }
    // Facing is told by the first part that has triangles.
    if (parts[0]?.isFlipped) for (const part of parts) part.isFlipped = !part.isFlipped;
    return [parts, lineParts];
  }

  private useShape(parts: Part[], previous: Shape | null): Shape | null {
    if (parts.length === 0) return null;
    const shape = this.findShape(this.data!, parts, previous);
    shape.users++;
    return shape;
  }

  private findShape(data: GeometryData, parts: Part[], previous: Shape | null): Shape {
    const { mesh } = this;
    const key = [data.topologyVersion, parts[0].topology, parts[0].hasFaces, this.layout].join();
    if (this.isReadable && !this.isBaked && (skeletonOf(mesh) || mesh.morphTargetManager)) {
      const isSame = previous?.data === data && previous.key === key && previous.pose?.isCurrent;
      return isSame ? previous : new Shape(key, data, parts, new Pose(mesh, data));
    }
    if (!data.shapes.has(key)) data.shapes.set(key, new Shape(key, data, parts, null));
    return data.shapes.get(key)!;
  }
}
