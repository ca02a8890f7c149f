import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { geometryIndexOf } from "../../bvh/primitives.js";
import { materialOf } from "../../scene/meshSource.js";
import type { Frame } from "../frame.js";
import { roundingOf } from "../segmentTriangle.js";
import type { ShapeWalk } from "../shapeWalk.js";
import { placePlanes, planesOfMaterial, planesOfMesh, type ClipPlane } from "./planes.js";
import { Side, sideOf, splitPolygon, type Polygon } from "./polygons.js";

/** The numbers at each corner of `Clipper.polygon`. */
export const CORNER_SIZE = 5;

/** The weights of a triangle's second and third corners. */
export interface Weights {
  u: number;
  v: number;
}

/** Cuts a walk's triangles by the clip planes. What is left of one is a fan of triangles, its pieces. */
export class Clipper {
  /** What is left of the last triangle: x, y and z in the query's space, then u and v. Null if that is all of it. */
  polygon: Polygon | null = null;
  /** Of the last triangle. */
  pieceCount: number = 0;
  private piece: number = 0;
  private readonly byMaterial = new Map<Material | null, ClipPlane[]>();
  private lastMesh: Mesh | null = null;
  private ofLastMesh: ClipPlane[] = [];

  /** It is good for as long as the origin of `world` and the scene stay as they are. */
  constructor(
    private readonly walk: ShapeWalk,
    private readonly world: Frame,
  ) {}

  /** The planes that cut all of the mesh that the walk is at. */
  get meshPlanes(): readonly ClipPlane[] {
    const { mesh } = this.walk.entry!.source;
    if (mesh === this.lastMesh) return this.ofLastMesh;
    const { material } = (this.lastMesh = mesh);
    const isMixed = material && "subMaterials" in material;
    return (this.ofLastMesh = isMixed ? placePlanes(planesOfMesh(mesh), this.world) : this.planesOf(mesh, material));
  }

  /** Cuts the triangle in the walk's `leafSlot`, given its corners in the query's space. Returns `pieceCount`. */
  cut(corners: Float64Array): number {
    const { entry, surface, tree, leafSlot } = this.walk;
    const { mesh } = entry!.source;
    const subMesh = mesh.subMeshes?.[surface.shape!.parts[geometryIndexOf(tree!, leafSlot)].subMeshIndex];
    // A callback may have disposed the mesh.
    if (!subMesh) return (this.pieceCount = 0);
    const rounding = roundingOf(corners);
    let polygon: Polygon | null = null;
    for (const plane of this.planesOf(mesh, materialOf(mesh, subMesh))) {
      const slack = plane.slack + rounding;
      const side: Side = polygon ? sideOf(polygon, CORNER_SIZE, plane, slack) : sideOf(corners, 3, plane, slack);
      if (side === Side.Above) return (this.pieceCount = 0);
      if (side === Side.Both) [polygon] = splitPolygon(polygon ?? withWeights(corners), CORNER_SIZE, plane, slack);
    }
    this.polygon = polygon;
    return (this.pieceCount = polygon ? polygon.length / CORNER_SIZE - 2 : 1);
  }

  /** Makes a piece the current one. If the triangle has been cut, the piece replaces `corners`. */
  readPiece(piece: number, corners: Float64Array): void {
    const { polygon } = this;
    if (!polygon) return;
    this.piece = piece;
    for (let axis = 0, at = CORNER_SIZE * (piece + 1); axis < 3; axis++, at++) {
      corners[axis] = polygon[axis];
      corners[3 + axis] = polygon[at];
      corners[6 + axis] = polygon[at + CORNER_SIZE];
    }
  }

  /** From weights on the current piece to those on the whole triangle. */
  toFace({ u, v }: Weights): Weights {
    const { polygon: p } = this;
    if (!p) return { u, v };
    const at = CORNER_SIZE * (this.piece + 1);
    const mix = (i: number): number => p[i] + u * (p[at + i] - p[i]) + v * (p[at + CORNER_SIZE + i] - p[i]);
    return { u: mix(3), v: mix(4) };
  }

  private planesOf(mesh: Mesh, material: Material | null): ClipPlane[] {
    let planes = this.byMaterial.get(material);
    if (!planes) {
      planes = placePlanes(planesOfMaterial(mesh.getScene(), material), this.world);
      this.byMaterial.set(material, planes);
    }
    return planes;
  }
}

function withWeights(p: Float64Array): Polygon {
  return [p[0], p[1], p[2], 0, 0, p[3], p[4], p[5], 1, 0, p[6], p[7], p[8], 0, 1];
}
