import type { Collider } from "@babylonjs/core/Collisions/collider.js";
import { Vector3, type Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { ShapeTrees } from "../accel/shapeTrees.js";
import { nearestOf, startOf, TriangleTest, velocityOf } from "../babylon/collider.js";
import { hasOwnCollisions, hasReversedFaces, listSubMeshes } from "../babylon/collisionHooks.js";
import { subMeshIdOf } from "../babylon/internals.js";
import { F64_ERROR } from "../queries/tolerance.js";
import type { SceneModel } from "../scene/sceneModel.js";
import type { Shape } from "../scene/shape.js";
import { FillMode } from "../scene/topology.js";
import { holdsSubMesh, type CollisionShapes } from "./collisionShapes.js";
import { SweptBall } from "../queries/sweptBall.js";
import { FEW_TRIANGLES, isAffine, TriangleSearch } from "./triangleSearch.js";

/** Covers the rounding of Babylon's test, as a share of the radius and of the motion. */
export const MARGIN = 2 ** -14;
/** Above the number of triangles in any submesh. */
const RANK_STEP = 2 ** 32;
const NO_VERTICES = new Float32Array(0);

/** Babylon reads vertices that were given as a plain array from that array. The tree has them as f32. */
function hasDoubles({ data }: Shape): boolean {
  const attribute = data.positionAttribute!;
  return Array.isArray(attribute.getData()) && attribute.byteStride === 12 && attribute.byteOffset === 0;
}

/**
 * Collides a body with one mesh. Of all the triangles that Babylon would test, only the nearest leaves a trace, and of
 * several as near, the first. The tree finds that one, by Babylon's own test, and the collider is given it alone.
 */
export class MeshCollision extends TriangleSearch<SweptBall> {
  private readonly test = new TriangleTest();
  private readonly subMeshes: SubMesh[] = [];
  /** By part: its place in Babylon's order, from 1. Zero if Babylon would not test it. */
  private ranks = new Int32Array(16);
  private shape: Shape | null = null;
  /** Tests each triangle itself, if a scan finds them in Babylon's order. */
  private direct: Collider | null = null;
  private host: AbstractMesh | null = null;
  private toEllipsoid!: Matrix;
  private isReversed: boolean = false;
  private vertices: ArrayLike<number> = NO_VERTICES;
  private stride: number = 3;
  private motionSquared: number = NaN;
  /** How far a corner in the tree can be from the same corner as Babylon computes it. */
  private rounding: number = NaN;
  // The nearest collision so far: its squared distance, and the triangle if it is one of this mesh.
  private nearest: number = NaN;
  private bestOrder: number = NaN;
  private bestPart: number = 0;
  private bestTriangle: number = 0;

  constructor(
    private readonly model: SceneModel,
    trees: ShapeTrees,
    private readonly shapes: CollisionShapes,
  ) {
    super(trees, new SweptBall());
  }

  /** Returns false to leave the mesh to Babylon. */
  collide(mesh: AbstractMesh, collider: Collider, toEllipsoid: Matrix): boolean {
    const source = this.model.entryOf(mesh)?.source;
    const shape = source && this.shapes.of(source);
    if (!shape || hasOwnCollisions(mesh, source.mesh) || !isAffine(toEllipsoid)) return false;
    this.nearest = nearestOf(collider);
    this.motionSquared = velocityOf(collider).lengthSquared();
    if (this.nearest === 0 || this.motionSquared === 0) return true;
    if (!this.enter(shape, collider, toEllipsoid)) return false;
    if (!this.meetsBounds(shape)) return true;
    const count = listSubMeshes(mesh, collider, this.subMeshes);
    try {
      if (this.rankParts(mesh, shape, count)) return this.collideNearest(mesh, shape, collider);
    } finally {
      // A disposed mesh must not be kept alive.
      for (let i = 0; i < count; i++) this.subMeshes[i] = undefined!;
      this.shape = this.direct = this.host = null;
      this.vertices = NO_VERTICES;
    }
    // Submeshes change with no signal.
    if (source.isCurrent) return false;
    this.model.readSource(source);
    return this.collide(mesh, collider, toEllipsoid);
  }

  protected mayMeet(corners: Float64Array): boolean {
    return !this.staysWithin(corners) && this.region.mayTouch(corners, this.limit);
  }

  /**
   * A body that is stuck in a mesh may hold thousands of triangles. One that stays within the sphere touches its surface
   * at no corner or edge, so Babylon finds it only if the centre starts right above its face.
   */
  private staysWithin(p: Float64Array): boolean {
    const { motion, radius } = this.region;
    const { limit, rounding } = this;
    const inner = radius < 2 ? (2 - radius) * (2 - radius) : 0;
    const dx = limit * motion[0], dy = limit * motion[1], dz = limit * motion[2]; // prettier-ignore
    for (let at = 0; at < 9; at += 3) {
      const x = p[at], y = p[at + 1], z = p[at + 2]; // prettier-ignore
      if (!(x * x + y * y + z * z < inner && (x - dx) ** 2 + (y - dy) ** 2 + (z - dz) ** 2 < inner)) return false;
    }
    const ux = p[3] - p[0], uy = p[4] - p[1], uz = p[5] - p[2], vx = p[6] - p[0], vy = p[7] - p[1], vz = p[8] - p[2]; // prettier-ignore
    const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx; // prettier-ignore
    // The weights of the corners at the centre's foot, times the squared area, and the most that rounding adds to them.
    const qx = ny * p[2] - nz * p[1], qy = nz * p[0] - nx * p[2], qz = nx * p[1] - ny * p[0]; // prettier-ignore
    const weightC = qx * ux + qy * uy + qz * uz;
    const weightB = -(qx * vx + qy * vy + qz * vz);
    const weightA = nx * nx + ny * ny + nz * nz - weightB - weightC;
    const error = 64 * rounding * (ux * ux + uy * uy + uz * uz + vx * vx + vy * vy + vz * vz + rounding);
    return weightA < -error || weightB < -error || weightC < -error;
  }

  protected visit(partIndex: number, triangle: number): void {
    const order = this.ranks[partIndex] * RANK_STEP + triangle;
    if (order < RANK_STEP || (this.nearest === 0 && order > this.bestOrder)) return;
    if (!this.readCorners(partIndex, triangle)) return;
    if (this.direct) return this.test.apply(this.direct, this.isTwoSided(0), this.host!);
    const distance = this.test.measure(this.isTwoSided(partIndex));
    if (!(distance < this.nearest || (distance === this.nearest && order < this.bestOrder))) return;
    this.nearest = distance;
    this.limit = Math.sqrt(distance / this.motionSquared);
    this.bestOrder = order;
    this.bestPart = partIndex;
    this.bestTriangle = triangle;
  }

  /** Starts a search of the shape. False if the matrix leaves it no area, or anything is not finite. */
  private enter(shape: Shape, collider: Collider, toEllipsoid: Matrix): boolean {
    const { region } = this;
    const start = startOf(collider);
    const speed = Math.sqrt(this.motionSquared);
    this.world.setOrigin(start.x, start.y, start.z);
    if (!(speed < Infinity) || !this.frame.placeInWorld(toEllipsoid.m, this.world)) return false;
    this.rounding = this.roundingOf(shape) + F64_ERROR * start.length();
    this.limit = Math.min(1, Math.sqrt(this.nearest) / speed);
    this.toEllipsoid = toEllipsoid;
    const { x, y, z } = velocityOf(collider);
    region.motion[0] = x;
    region.motion[1] = y;
    region.motion[2] = z;
    region.radius = 1 + MARGIN * (1 + speed) + this.rounding;
    region.enter(this.frame);
    return true;
  }

  /** False unless the shape holds each listed submesh as it is now. */
  private rankParts(mesh: AbstractMesh, shape: Shape, count: number): boolean {
    const { length } = shape.parts;
    if (length > this.ranks.length) this.ranks = new Int32Array(2 * length);
    const { ranks, subMeshes } = this;
    for (let i = 0; i < length; i++) ranks[i] = 0;
    for (let i = 0; i < count; i++) {
      const id = subMeshIdOf(subMeshes[i]);
      const partIndex = mesh.subMeshes[id] === subMeshes[i] ? id : mesh.subMeshes.indexOf(subMeshes[i]);
      if (!holdsSubMesh(shape, partIndex, subMeshes[i])) return false;
      ranks[partIndex] ||= i + 1;
    }
    return true;
  }

  private collideNearest(mesh: AbstractMesh, shape: Shape, collider: Collider): true {
    const isPlain = hasDoubles(shape);
    this.vertices = isPlain ? (shape.data.positionAttribute!.getData() as number[]) : shape.vertices.positions;
    this.stride = isPlain ? 3 : shape.vertices.stride;
    this.shape = shape;
    this.host = mesh;
    this.isReversed = hasReversedFaces(mesh);
    this.bestOrder = -1;
    this.direct = shape.triangleCount <= FEW_TRIANGLES && shape.parts.length === 1 ? collider : null;
    if (!this.direct) this.test.follow(collider);
    this.search(shape);
    if (this.bestOrder >= 0) {
      this.readCorners(this.bestPart, this.bestTriangle);
      this.test.apply(collider, this.isTwoSided(this.bestPart), mesh);
    }
    return true;
  }

  /** Babylon lets a body through the back of a triangle that has no material. */
  private isTwoSided(partIndex: number): boolean {
    return !!this.subMeshes[this.ranks[partIndex] - 1].getMaterial();
  }

  /** Gives the test a triangle as Babylon would. False if an index is out of range. */
  private readCorners(partIndex: number, triangle: number): boolean {
    const { vertices, stride, test } = this;
    const { parts, data } = this.shape!;
    const { topology, isIndexed, start } = parts[partIndex];
    const isStrip = topology === FillMode.Strip;
    const first = start + (isStrip ? triangle : 3 * triangle);
    const isOdd = isStrip && (isIndexed ? first : triangle) % 2 === 1;
    for (let corner = 0; corner < 3; corner++) {
      const vertex = isIndexed ? data.indices[first + corner] : first + corner;
      if (vertex >= data.vertexCount) return false;
      const at = vertex * stride;
      // Lists swap their outer corners, and strips their first two.
      const to = this.isReversed !== isOdd ? corner : isStrip ? (4 - corner) % 3 : 2 - corner;
      const x = vertices[at], y = vertices[at + 1], z = vertices[at + 2]; // prettier-ignore
      Vector3.TransformCoordinatesFromFloatsToRef(x, y, z, this.toEllipsoid, test.corners[to]);
    }
    return true;
  }
}
