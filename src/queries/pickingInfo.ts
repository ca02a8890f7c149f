import { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Matrix, Vector2, Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { readFloats } from "../babylon/vertexData.js";
import { concatenate, determinant, thicken } from "../math/matrices.js";
import { morphVertices, readMorphs, readSkin, skeletonOf, skinVertices } from "../scene/deform.js";
import { SegmentReader, stepOf } from "../scene/lines.js";
import { sourceMeshOf } from "../scene/meshSource.js";
import type { Shape } from "../scene/shape.js";
import { FillMode, isLines } from "../scene/topology.js";

/** Where on a mesh a ray has hit. */
export class SurfaceHit {
  mesh: AbstractMesh | null = null;
  shape: Shape | null = null;
  thinIndex: number = -1;
  partIndex: number = 0;
  /** Or the segment or point, in a shape of lines. */
  triangle: number = 0;
  t: number = NaN;
  /** DXR's weights, in the corner order of the BLAS. */
  u: number = NaN;
  v: number = NaN;

  copy(other: SurfaceHit): void {
    this.mesh = other.mesh;
    this.shape = other.shape;
    this.thinIndex = other.thinIndex;
    this.partIndex = other.partIndex;
    this.triangle = other.triangle;
    this.t = other.t;
    this.u = other.u;
    this.v = other.v;
  }
}

/** The vertices of the strips, fans and lines that were hit, which `faceId` does not tell. */
const stripCorners = new WeakMap<PickingInfo, { vertices: number[]; isSwapped: boolean }>();
/** Most scenes have none, and so save a look-up for each hit. */
let hasHitStrips = false;

/** Stock's, with normals and texture coordinates that are also right for posed meshes, thin instances and strips. */
export class TracedPickingInfo extends PickingInfo {
  override getNormal(useWorldCoordinates: boolean = false, useVerticesNormals: boolean = true): Vector3 | null {
    const mesh = this.pickedMesh;
    const corners = mesh && readCorners(this, useVerticesNormals ? "normal" : "position", 3);
    if (!corners) return null;
    const [a, b, c] = corners.map((corner) => Vector3.FromArray(corner));
    const local = useVerticesNormals
      ? Vector3.FromArray(interpolate(this, corners))
      : Vector3.Cross(a.subtract(b), c.subtract(b)).scaleInPlace(stripCorners.get(this)?.isSwapped ? -1 : 1);
    const world = normalToWorld(local, mesh, this.thinInstanceIndex);
    const facesAway = this.ray !== null && Vector3.Dot(world, this.ray.direction) > 0;
    return (useWorldCoordinates ? world : local).scaleInPlace(facesAway ? -1 : 1).normalize();
  }

  override getTextureCoordinates(uvSet: string = "uv"): Vector2 | null {
    const corners = this.pickedMesh && readCorners(this, uvSet, 2);
    return corners && Vector2.FromArray(interpolate(this, corners));
  }
}

/** Fills in every field that describes the surface: all but `distance`, `pickedPoint` and `ray`. */
export function describeSurface(hit: SurfaceHit, result: PickingInfo): void {
  const { partIndex, triangle } = hit;
  const shape = hit.shape!;
  const { subMeshId, start, topology } = shape.parts[partIndex];
  result.hit = true;
  result.pickedMesh = hit.mesh;
  result.thinInstanceIndex = hit.thinIndex;
  result.subMeshId = subMeshId;
  if (topology !== FillMode.Triangles && isLines(topology)) return describeSegment(hit, result);
  result.bu = 1 - hit.u - hit.v;
  result.bv = shape.isSwapped(partIndex, triangle) ? hit.v : hit.u;
  result.subMeshFaceId = shape.faceOf(partIndex, triangle);
  result.faceId = result.subMeshFaceId + start / 3;
  if (topology !== FillMode.Triangles) noteStripCorners(hit, result);
  else if (hasHitStrips) stripCorners.delete(result);
}

/** The weights are zero, as in stock, so normals and texture coordinates are those of the first vertex. */
function describeSegment({ shape, partIndex, triangle: segment }: SurfaceHit, result: PickingInfo): void {
  const part = shape!.parts[partIndex];
  const { a, b } = new SegmentReader().enter(shape!, partIndex).locate(segment);
  result.subMeshFaceId = segment;
  result.faceId = segment + part.start / stepOf(part);
  hasHitStrips = true;
  stripCorners.set(result, { vertices: [b, b, a], isSwapped: false });
}

/** The world matrix of a mesh, or of one of its thin instances. */
export function worldOf(mesh: AbstractMesh, thinIndex: number): Matrix {
  const world = mesh.worldMatrixFromCache;
  return thinIndex < 0 ? world : Matrix.FromArray(thinMatricesOf(mesh)!, 16 * thinIndex).multiply(world);
}

function noteStripCorners({ shape, partIndex, triangle }: SurfaceHit, result: PickingInfo): void {
  const vertices = [0, 1, 2].map((corner) => shape!.vertexOf(partIndex, triangle, corner));
  const isSwapped = shape!.isSwapped(partIndex, triangle) !== shape!.parts[partIndex].isFlipped;
  hasHitStrips = true;
  stripCorners.set(result, { vertices, isSwapped });
}

function interpolate({ bu, bv }: PickingInfo, [a, b, c]: Float32Array[]): number[] {
  return Array.from(a, (value, i) => value * bu + b[i] * bv + c[i] * (1 - bu - bv));
}

/** An attribute at the three corners, with positions and normals posed as they are now. */
function readCorners(info: PickingInfo, kind: string, size: number): Float32Array[] | null {
  const mesh = sourceMeshOf(info.pickedMesh!);
  const attribute = mesh.geometry?.getVertexBuffer(kind);
  if (!attribute) return null;
  const indices = mesh.getIndices();
  if (!indices?.length && mesh.getTotalIndices() > 0 && !stripCorners.has(info)) return null;
  const first = Math.round(info.faceId * 3);
  const vertices = stripCorners.get(info)?.vertices ?? [0, 1, 2].map((k) => indices?.[first + k] ?? first + k);
  const corners: Float32Array[] = [];
  for (const vertex of vertices) {
    const rest = readFloats(attribute, size, 1, vertex);
    if (!rest) return null;
    corners.push(size === 3 ? poseVertex(mesh, vertex, rest, kind === "position") : rest);
  }
  return corners;
}

function poseVertex(mesh: Mesh, vertex: number, rest: Float32Array, isPoint: boolean): Float32Array {
  const { morphTargetManager: manager } = mesh;
  const morphs = manager ? readMorphs(manager, isPoint ? "getPositions" : "getNormals", vertex + 1) : [];
  const posed = new Float32Array(3);
  morphVertices(rest, morphs, vertex, posed);
  const skeleton = skeletonOf(mesh);
  const skin = skeleton && readSkin(mesh, 1, vertex);
  if (skin) skinVertices(posed, skin, skeleton.getTransformMatrices(mesh), +isPoint);
  return posed;
}

/** By the inverse transpose, up to a positive factor. */
function normalToWorld(normal: Vector3, mesh: AbstractMesh, thinIndex: number): Vector3 {
  const matrices = thinIndex >= 0 ? thinMatricesOf(mesh) : null;
  const world = mesh.getWorldMatrix().m;
  const isThin = matrices !== null && thinIndex * 16 < matrices.length;
  const drawn = isThin ? concatenate(matrices, thinIndex * 16, world, new Float64Array(16)) : world;
  const m = thicken(drawn, 0) ?? drawn;
  const [x, y, z] = [0, 4, 8].map((at) => new Vector3(m[at], m[at + 1], m[at + 2]));
  const result = Vector3.Cross(y, z).scaleInPlace(normal.x);
  result.addInPlace(Vector3.Cross(z, x).scaleInPlace(normal.y)).addInPlace(Vector3.Cross(x, y).scaleInPlace(normal.z));
  return result.scaleInPlace(1 / (determinant(m) || 1));
}
