import { Matrix, type Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { storedMatrices } from "../babylon/thinInstances.js";
import type { PickingCore } from "../picking/pickingCore.js";
import { SweptRegion } from "../queries/sweptRegion.js";
import type { Shape } from "../scene/shape.js";
import { FillMode } from "../scene/topology.js";
import { isAffine, TriangleSearch } from "./triangleSearch.js";

/** Covers the rounding of Babylon's clipping, as a share of the decal's size. */
const MARGIN = 2 ** -20;

/** Whether the shape is at rest and has each triangle of the mesh's indices once, as a decal does. */
function hasAllTriangles({ pose, parts, data }: Shape): boolean {
  const end = parts.reduce(
    (at, { start, count, topology }) =>
      start === at && topology === FillMode.Triangles ? at + count - (count % 3) : NaN,
    0,
  );
  return !pose && data.isReadable && end === data.indexCount;
}

/** Finds the triangles of a mesh that may be in a decal's box, under any of its thin instances. */
export class DecalSearch extends TriangleSearch<SweptRegion> {
  private readonly halfSizes: number[];
  /** Where each starts in the indices. */
  private readonly found = new Set<number>();
  private shape: Shape | null = null;

  constructor(
    private readonly core: PickingCore,
    size: Vector3,
  ) {
    super(core.trees, new SweptRegion());
    this.halfSizes = [size.x, size.y, size.z].map((length) => Math.abs(length) * (0.5 + MARGIN));
    this.region.setBox(this.halfSizes, Matrix.IdentityReadOnly.m);
    this.limit = 0;
  }

  /** Their indices, in the mesh's order. Null leaves the mesh to Babylon. */
  find(mesh: AbstractMesh, toDecal: Matrix): number[] | null {
    const indices = mesh.getIndices();
    if (!indices?.length || !this.halfSizes.every(Number.isFinite)) return null;
    const isPosed = !!mesh.skeleton || !!mesh.morphTargetManager?.numTargets;
    const shape = (this.shape = isPosed ? null : this.shapeOf(mesh));
    const positions = shape ? null : isPosed ? mesh.getPositionData(true, true) : mesh.getVerticesData("position");
    if (!shape && !positions) return null;
    const thinMatrices = !mesh.isAnInstance && mesh.hasThinInstances ? storedMatrices(mesh) : null;
    const matrix = Matrix.Identity();
    for (let i = 0; i < (thinMatrices ? (mesh as Mesh).thinInstanceCount || 1 : 1); i++) {
      if (thinMatrices) Matrix.FromArrayToRef(thinMatrices, 16 * i, matrix);
      matrix.multiplyToRef(mesh.getWorldMatrix(), matrix).multiplyToRef(toDecal, matrix);
      if (!isAffine(matrix)) return null;
      // An instance that is scaled to nothing is one point.
      const hasArea = this.frame.placeInWorld(matrix.m, this.world);
      if (shape && hasArea) this.searchShape(shape);
      else this.scanPositions(positions ?? shape!.positions, indices, matrix.m);
    }
    const starts = Array.from(Uint32Array.from(this.found).sort());
    return starts.flatMap((at) => [indices[at], indices[at + 1], indices[at + 2]]);
  }

  protected mayMeet(corners: Float64Array): boolean {
    for (let axis = 0; axis < 3; axis++) {
      const a = corners[axis], b = corners[3 + axis], c = corners[6 + axis]; // prettier-ignore
      const reach = this.halfSizes[axis] + this.region.radius;
      if (Math.min(a, b, c) > reach || Math.max(a, b, c) < -reach) return false;
    }
    return true;
  }

  protected visit(partIndex: number, triangle: number): void {
    this.found.add(this.shape!.parts[partIndex].start + 3 * triangle);
  }

  private shapeOf(mesh: AbstractMesh): Shape | null {
    const { model } = this.core;
    model.refreshSources();
    const source = model.entryOf(mesh)?.source;
    if (source && !source.isCurrent) model.readSource(source);
    return source?.shape && hasAllTriangles(source.shape) ? source.shape : null;
  }

  private searchShape(shape: Shape): void {
    this.region.radius = this.roundingOf(shape);
    this.region.enter(this.frame);
    if (this.meetsBounds(shape)) this.search(shape);
  }

  /** For vertices that no tree holds, such as those that Babylon poses for each decal. */
  private scanPositions(positions: ArrayLike<number>, indices: ArrayLike<number>, m: ArrayLike<number>): void {
    const { corners } = this;
    for (let start = 0; start < indices.length; start += 3) {
      for (let corner = 0; corner < 3; corner++) {
        const at = 3 * indices[start + corner];
        const x = positions[at], y = positions[at + 1], z = positions[at + 2]; // prettier-ignore
        for (let i = 0; i < 3; i++) corners[3 * corner + i] = x * m[i] + y * m[4 + i] + z * m[8 + i] + m[12 + i];
      }
      if (this.mayMeet(corners)) this.found.add(start);
    }
  }
}
