import { PrimitiveKind } from "../bvh/layout.js";
import { Primitives } from "../bvh/primitives.js";
import { allocateTree } from "../device/cpu/buildStages.js";
import { Crossing, type Verdict } from "../device/cpu/walkRay.js";
import type { Shape } from "../scene/shape.js";
import type { TriangleList } from "../scene/topology.js";

/** Larger scratch arrays are not kept between scans. */
const KEPT_VERTICES = 2 ** 16;

/** Answers a ray with no BVH, at a few nanoseconds a triangle: a first pick need not wait for a build. */
export class ShapeScanner {
  /** The triangle test that BVHs use, so that both give the same answer. It reads each triangle from `corners`. */
  private readonly crossing = new Crossing();
  private readonly corners = new Float32Array(9);
  private readonly tree = allocateTree(
    { kind: PrimitiveKind.Triangles, flags: 0, primitiveCount: 1 },
    new Primitives(this.corners, 3, null, [], false),
  );
  private keptSides = new Uint8Array(0);

  /** As `walkRay`, in the order of the triangles. */
  scan(shape: Shape, ray: Float64Array, visit: (crossing: Crossing) => Verdict): void {
    const { crossing } = this;
    const { walk } = crossing;
    const { parts, data } = shape;
    const { positions, stride } = shape.vertices;
    const sides = this.keptSides.length >= data.vertexCount ? this.keptSides : new Uint8Array(data.vertexCount);
    if (sides.length <= KEPT_VERTICES) this.keptSides = sides;
    findSides(positions, stride, ray, sides);
    crossing.begin(this.tree, ray);
    for (let part = 0; part < parts.length; part++) {
      const list = shape.triangles(part);
      const { start } = parts[part];
      for (let i = nextStraddling(list, start, sides, 0); i >= 0; i = nextStraddling(list, start, sides, i + 1)) {
        for (let corner = 0; corner < 3; corner++) {
          const from = stride * (list.indices ? list.indices[3 * i + corner] : start + 3 * i + corner);
          for (let k = 0; k < 3; k++) this.corners[3 * corner + k] = positions[from + k];
        }
        walk.first = 0;
        walk.end = 1;
        if (!crossing.findNext()) continue;
        crossing.geometryIndex = part;
        crossing.primitiveIndex = i;
        if (!crossing.offer(visit)) return;
      }
    }
  }
}

/** Four bits for each vertex: whether it is clearly left of, right of, above or below the ray. */
function findSides(positions: Float32Array, stride: number, ray: Float64Array, sides: Uint8Array): void {
  const x = Math.abs(ray[4]);
  const y = Math.abs(ray[5]);
  const z = Math.abs(ray[6]);
  const along = z > x && z > y ? 2 : y > x ? 1 : 0;
  const right = (along + 1) % 3;
  const up = (along + 2) % 3;
  const rightSlope = ray[4 + right] / ray[4 + along];
  const upSlope = ray[4 + up] / ray[4 + along];
  const rightOffset = ray[right] - rightSlope * ray[along];
  const upOffset = ray[up] - upSlope * ray[along];
  const margin = 2 * ray[8] + (Math.abs(ray[0]) + Math.abs(ray[1]) + Math.abs(ray[2])) * 2 ** -36;
  for (let vertex = 0, at = 0; at < positions.length; vertex++, at += stride) {
    const depth = positions[at + along];
    const a = positions[at + right] - rightSlope * depth - rightOffset;
    const b = positions[at + up] - upSlope * depth - upOffset;
    sides[vertex] = +(a > margin) | (+(a < -margin) << 1) | (+(b > margin) << 2) | (+(b < -margin) << 3);
  }
}

/** The next triangle, from `first` on, that is not wholly to one side; -1 if there is none. */
function nextStraddling({ indices, count }: TriangleList, start: number, sides: Uint8Array, first: number): number {
  if (indices) {
    for (let i = first, at = 3 * first; i < count; i++, at += 3) {
      if ((sides[indices[at]] & sides[indices[at + 1]] & sides[indices[at + 2]]) === 0) return i;
    }
  } else {
    for (let i = first, at = start + 3 * first; i < count; i++, at += 3) {
      if ((sides[at] & sides[at + 1] & sides[at + 2]) === 0) return i;
    }
  }
  return -1;
}
