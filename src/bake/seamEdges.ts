import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { Place } from "../baked/bakeData.js";
import type { Steps } from "../device/cpu/steps.js";
import { determinant } from "../math/matrices.js";
import type { AtlasPlan, Layout } from "./charts/atlasPlan.js";
import type { MeshUse, Surface } from "./receivers.js";
import { listTaps, type Seams } from "./seams.js";
import { areaOf, listCorners, listReversed, toWorld } from "./triangles.js";

/** Ends of edges that are this share of a texel apart are the same. */
const WELD = 1 / 32;
/** The cosine between normals beyond which an edge is a crease, where light may jump. */
const MIN_SMOOTHNESS = 0.95;
const PAIRS_PER_TEXEL = 1.5;
/** In texels. A shorter edge is next to others that are stitched, or on something too small to show a seam. */
const MIN_LENGTH = 0.2;

/** An edge of a chart, whose ends are in the order of their hashes. */
interface Edge {
  /** Both ends in the atlas. */
  readonly ends: number[];
  readonly normal: Vector3;
  /** From its front to its back in the atlas, or 0. */
  readonly toBack: number;
}

const [a, b, c] = [new Vector3(), new Vector3(), new Vector3()];

const nextCorner = (corner: number): number => (corner % 3 === 2 ? corner - 2 : corner + 1);

/** The corners at which an edge starts that no other triangle of the chart has. */
function listBorders(surface: Surface, { geometry }: Layout): number[] {
  const indices = geometry.indices ?? surface.indices;
  const { starts, corners } = listCorners(indices, geometry.uvs.length / 2);
  const borders: number[] = [];
  for (let corner = 0; corner < indices.length; corner++) {
    const from = indices[corner], to = indices[nextCorner(corner)]; // prettier-ignore
    // The end with fewer triangles is searched, since the other may be the hub of a fan.
    const isFrom = starts[from + 1] - starts[from] < starts[to + 1] - starts[to];
    const own = isFrom ? from : to, other = isFrom ? to : from; // prettier-ignore
    let sharers = 0;
    for (let i = starts[own]; i < starts[own + 1]; i++) {
      const next = nextCorner(corners[i]);
      if (indices[next] === other || indices[nextCorner(next)] === other) sharers++;
    }
    if (sharers === 1 && areaOf(surface, Math.floor(corner / 3)) > 0) borders.push(corner);
  }
  return borders;
}

function hashPoint({ x, y, z }: Vector3, scale: number): number {
  const mix = (hash: number, value: number): number => {
    const mixed = Math.imul(hash ^ Math.round(value * scale), 0x9e3779b1);
    return mixed ^ (mixed >>> 15);
  };
  return mix(mix(mix(1, x), y), z) >>> 6;
}

/** The smooth normal in the middle of the edge, on the front. `a`, `b` and `c` are the corners, and are written over. */
function normalAt({ normals, indices }: Surface, { matrix }: MeshUse, corner: number, isReversed: boolean): Vector3 {
  const face = b
    .subtractInPlace(a)
    .cross(c.subtractInPlace(a))
    .normalize()
    .scaleInPlace(isReversed ? -1 : 1);
  if (!normals || determinant(matrix) === 0) return face;
  const smooth = toWorld(matrix, normals, indices[corner], 0).addInPlace(
    toWorld(matrix, normals, indices[nextCorner(corner)], 0, a),
  );
  return smooth.normalize().scaleInPlace(Math.sign(smooth.dot(face)));
}

/** Points along the edges where charts meet on a smooth surface, of one mesh or of two. */
export function* findSeams(surfaces: readonly Surface[], plan: AtlasPlan): Steps<Seams> {
  const open = new Map<number, Edge>();
  const pairs: number[] = [];
  const join = (one: Edge, other: Edge, length: number): void => {
    const count = Math.ceil(PAIRS_PER_TEXEL * length);
    for (let side = 0; side <= +(one.toBack * other.toBack > 0); side++) {
      for (let t = 0.5 / count; t < 1; t += 1 / count) {
        for (const { ends, toBack } of [one, other])
          pairs.push(ends[0] + t * (ends[2] - ends[0]) + side * toBack, ends[1] + t * (ends[3] - ends[1]));
      }
    }
  };
  for (const [i, surface] of surfaces.entries()) {
    const { geometry, places } = plan.layouts[i];
    const { uvs } = geometry;
    const { positions, indices } = surface;
    const split = geometry.indices ?? indices;
    const borders = listBorders(surface, plan.layouts[i]);
    for (const [index, use] of surface.uses.entries()) {
      yield;
      const [x, y, width, height, page] = places.subarray(index * Place.Size);
      const top = y + page * plan.height;
      const [isReversed] = listReversed(use.entry);
      for (const corner of borders) {
        const next = nextCorner(corner);
        const from = 2 * split[corner], to = 2 * split[next]; // prettier-ignore
        const length = Math.sqrt(((uvs[to] - uvs[from]) * width) ** 2 + ((uvs[to + 1] - uvs[from + 1]) * height) ** 2);
        if (length < MIN_LENGTH) continue;
        const first = hashPoint(toWorld(use.matrix, positions, indices[corner], 1, a), plan.texelsPerUnit / WELD);
        const second = hashPoint(toWorld(use.matrix, positions, indices[next], 1, b), plan.texelsPerUnit / WELD);
        toWorld(use.matrix, positions, indices[nextCorner(next)], 1, c);
        const low = first < second ? from : to, high = from + to - low; // prettier-ignore
        const edge = {
          ends: [
            x + width * uvs[low],
            top + height * uvs[low + 1],
            x + width * uvs[high],
            top + height * uvs[high + 1],
          ],
          normal: normalAt(surface, use, corner, isReversed),
          toBack: use.isTwoSided ? width : 0,
        };
        const key = Math.min(first, second) * 2 ** 26 + Math.max(first, second);
        const other = open.get(key);
        if (!other) open.set(key, edge);
        else if (other.normal.dot(edge.normal) > MIN_SMOOTHNESS && open.delete(key)) join(edge, other, length);
      }
    }
  }
  return yield* listTaps(pairs, plan.width, plan.height * plan.pageCount);
}
