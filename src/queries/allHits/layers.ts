import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { LocalRay } from "../../accel/localRay.js";
import { SurfaceHit } from "../pickingInfo.js";

/** A triangle that a ray crosses, or passes within the room for near misses. */
export class Candidate extends SurfaceHit {
  /** Whether `castRay` would accept it, if it were the only triangle. */
  counts: boolean = false;
  isNearMiss: boolean = false;
}

/** Weights of a point inside a triangle that is on none of the lines along which meshes are usually divided. */
const INNER = [0.2871, 0.3347, 0.3782];
/** Normals with a smaller sine between them are those of one plane. */
const PARALLEL = 2 ** -10;

/** A candidate as the ray sees it: its corners are moved along the ray into the plane across it, around the ray. */
class Outline {
  readonly corners: Vector3[];
  readonly normal: Vector3;
  /** 1 or -1, by the side that the ray meets. */
  readonly facing: number;
  /** The least distance from a corner to the edge across from it. */
  readonly width: number;

  constructor(
    readonly hit: Candidate,
    center: Vector3,
    private readonly direction: Vector3,
  ) {
    const { shape, partIndex, triangle } = hit;
    const { positions, stride } = shape!.vertices;
    const [a, b, c] = (this.corners = [0, 1, 2].map((corner) =>
      Vector3.FromArray(positions, stride * shape!.vertexOf(partIndex, triangle, corner)).subtractInPlace(center),
    ));
    this.normal = b.subtract(a).cross(c.subtract(a));
    const area = this.normal.dot(direction);
    for (const corner of this.corners) direction.scaleAndAddToRef(-corner.dot(direction), corner);
    this.facing = area < 0 ? -1 : 1;
    this.width = Math.abs(area) / Math.max(Vector3.Distance(a, b), Vector3.Distance(b, c), Vector3.Distance(c, a));
    this.normal.normalize();
  }

  /** How far a point is inside the nearest edge; negative outside. */
  insetOf(point: Vector3): number {
    const insets = this.corners.map((from, i, corners) => {
      const edge = corners[(i + 1) % 3].subtract(from);
      return (this.facing * edge.cross(point.subtract(from)).dot(this.direction)) / edge.length();
    });
    return Math.min(...insets);
  }
}

/**
 * One candidate for each surface, out of those that a ray meets at one place on one mesh. The ray is moved a little
 * into one triangle. Its neighbours then lose it, however their vertices are numbered, while a surface that lies on
 * top keeps it in exactly one triangle.
 * @param room The widest near miss among the candidates, in the mesh's units.
 */
export function chooseLayers(candidates: Candidate[], ray: LocalRay, room: number): Candidate[] {
  const center = ray.pointAt(candidates[0].t, new Vector3());
  const direction = new Vector3(ray.directionX, ray.directionY, ray.directionZ).normalize();
  const outlines = candidates
    .sort((a, b) => +a.isNearMiss - +b.isNearMiss || a.partIndex - b.partIndex || a.triangle - b.triangle)
    .map((hit) => new Outline(hit, center, direction));
  const counting = outlines.filter(({ hit }) => hit.counts);
  if (counting.length < 2) return counting.map(({ hit }) => hit);
  // A sliver, such as those at the poles of a sphere, has no inside to move into.
  const first =
    counting.find(({ width }) => width > room) ?? outlines.reduce((a, b) => (b.width > a.width ? b : a), counting[0]);
  const moved = new Vector3();
  first.corners.forEach((corner, i) => corner.scaleAndAddToRef(INNER[i], moved));
  moved.scaleInPlace(Math.min(1, room / 2 / moved.length()));
  const layers = [first, ...outlines.filter((outline) => outline !== first && outline.insetOf(moved) > 0)];
  return withoutFolds(layers, room).map(({ hit }) => hit);
}

/** A ray that grazes an edge meets the front of one face and the back of the next. That is one crossing. */
function withoutFolds(layers: Outline[], room: number): Outline[] {
  const kept: Outline[] = [];
  const unpaired = new Set<Outline>();
  for (const layer of layers) {
    const isOnEdge = layer.insetOf(Vector3.ZeroReadOnly) <= room / 2;
    const foldsOnto = ({ facing, normal }: Outline): boolean =>
      facing !== layer.facing && normal.cross(layer.normal).length() > PARALLEL;
    const partner = isOnEdge && [...unpaired].find(foldsOnto);
    if (partner) {
      unpaired.delete(partner);
      continue;
    }
    kept.push(layer);
    if (isOnEdge) unpaired.add(layer);
  }
  return kept;
}
