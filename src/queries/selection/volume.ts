import type { Numbers } from "../../math/matrices.js";
import { Containment, type PolygonTree } from "../../math/polygonTree.js";
import type { ClipPlane } from "../clipping/planes.js";
import { Side, sideOf, splitPolygon, type Polygon } from "../clipping/polygons.js";
import { F64_ERROR } from "../tolerance.js";
import type { Affine, Screen } from "./screen.js";

/** What is selected, in the world: what is in all of some half-spaces, and is seen in the lasso if there is one. */
export interface Volume {
  readonly planes: readonly Affine[];
  readonly screen: Screen | null;
  readonly lasso: PolygonTree | null;
}

/** Where something is: a bit for each boundary that it may cross. What lies within a box need only be tested against those. */
export enum Place {
  Inside = 0,
  /** A bit for each clip plane. What those remove is neither inside nor outside. */
  ClipPlanes = 0x3f,
  /** A bit for each of the volume's planes, of which the last stands for all further ones. */
  Planes = 0x0fffffc0,
  Lasso = 1 << 28,
  /** Comes with the bits of what was still to be tested. */
  Outside = 1 << 29,
  /** By a clip plane, wholly. */
  Removed = 1 << 30,
  /** Nothing here can be touched. */
  Missed = Outside | Removed,
  /** Not all that is left of it is known to be inside. */
  Astray = Planes | Lasso | Outside,
}

enum Slot {
  FirstPlane = 6,
  LastBit = 27,
}

/** A plane in a mesh's space. What is more than `slack` above it is outside. */
class LocalPlane implements ClipPlane {
  x: number = NaN;
  y: number = NaN;
  z: number = NaN;
  d: number = NaN;
  slack: number = NaN;

  /** Becomes the function of local points that gives what the one in the world gives for their images under `m`. */
  pullBack(x: number, y: number, z: number, d: number, m: Numbers): this {
    this.x = m[0] * x + m[1] * y + m[2] * z;
    this.y = m[4] * x + m[5] * y + m[6] * z;
    this.z = m[8] * x + m[9] * y + m[10] * z;
    this.d = m[12] * x + m[13] * y + m[14] * z + d;
    this.slack = F64_ERROR * (Math.abs(d) + Math.abs(this.d)) + Number.MIN_VALUE;
    return this;
  }
}

/** A volume in the space of one mesh, with the clip planes of one of its materials. */
export class LocalVolume {
  /** The part of the last polygon that is within all planes. */
  private corners: Polygon = [];
  /** After `project`: the number of those corners, an x and a y on screen for each, and its depth. */
  cornerCount: number = 0;
  readonly projected: Float64Array;
  readonly depths: Float64Array;
  /** On screen, around the box or polygon that was projected last. */
  readonly rectangle: Float64Array;
  /** No part of that box or polygon is nearer. */
  nearest: number = NaN;
  /** The screen's x, y, w and depth. */
  private readonly rows = new Float64Array(16);
  private readonly row = new LocalPlane();
  /** Six places for clip planes, then the volume's own. */
  private readonly planes: LocalPlane[] = [];
  private readonly everything: number;

  constructor(readonly volume: Volume) {
    const { planes, lasso } = volume;
    const planeCount = Slot.FirstPlane + planes.length;
    for (let i = 0; i < planeCount; i++) this.planes.push(new LocalPlane());
    // A cut adds one corner to a convex polygon. Rounding can make it add more.
    const corners = new Float64Array(6 * (3 + planeCount));
    this.depths = corners.subarray(0, corners.length / 3);
    this.projected = corners.subarray(corners.length / 3);
    this.rectangle = lasso?.rectangle ?? new Float64Array(4);
    this.everything = ((2 ** Math.min(planeCount, 30) - 1) & Place.Planes) | (lasso ? Place.Lasso : 0);
  }

  /** Moves into the space that `m` places in the world. Returns the place of something that is not yet tested. */
  enter(m: Numbers): number {
    const { planes, screen } = this.volume;
    for (let i = 0; i < planes.length; i++) {
      const plane = this.planes[Slot.FirstPlane + i].pullBack(
        -planes[i][0],
        -planes[i][1],
        -planes[i][2],
        -planes[i][3],
        m,
      );
      // So that what only touches the volume reaches into it.
      plane.d -= plane.slack;
      plane.slack = 0;
    }
    if (screen) {
      this.setRow(0, screen.x, m);
      this.setRow(4, screen.y, m);
      this.setRow(8, screen.w, m);
      this.setRow(12, screen.depth, m);
    }
    return this.everything;
  }

  /** Takes up to six clip planes in the world, and returns their bits. */
  clipBy(clipPlanes: readonly ClipPlane[], m: Numbers): number {
    for (let i = 0; i < clipPlanes.length; i++) {
      const { x, y, z, d } = clipPlanes[i];
      this.planes[i].pullBack(x, y, z, d, m);
    }
    return (1 << clipPlanes.length) - 1;
  }

  /** The place of a box that lies within something whose place is `outer`. */
  placeBox(boxes: Float64Array, at: number, outer: number): number {
    const { planes } = this;
    const halfX = (boxes[at + 3] - boxes[at]) / 2, halfY = (boxes[at + 4] - boxes[at + 1]) / 2, halfZ = (boxes[at + 5] - boxes[at + 2]) / 2; // prettier-ignore
    const x = boxes[at] + halfX, y = boxes[at + 1] + halfY, z = boxes[at + 2] + halfZ; // prettier-ignore
    if (!(halfX >= 0)) return Place.Removed;
    let place = outer & (Place.Lasso | Place.Outside);
    for (let left = outer & (Place.ClipPlanes | Place.Planes); left !== 0; left &= left - 1) {
      const bit = left & -left;
      for (let i = 31 - Math.clz32(bit), end = i < Slot.LastBit ? i + 1 : planes.length; i < end; i++) {
        const plane = planes[i];
        const height = plane.x * x + plane.y * y + plane.z * z + plane.d - plane.slack;
        const reach = Math.abs(plane.x) * halfX + Math.abs(plane.y) * halfY + Math.abs(plane.z) * halfZ;
        if (height > reach) return bit & Place.ClipPlanes ? Place.Removed : place | left | Place.Outside;
        place |= bit & -+(height > -reach);
      }
    }
    return place & Place.Lasso && this.projectBox(boxes, at) ? this.placeInLasso(place, null) : place;
  }

  /** The same for a triangle, a segment or a point, but exact: it is partly outside if any bits of the volume are left. */
  placePolygon(corners: Polygon, outer: number): number {
    const { planes } = this;
    let place = outer & Place.Lasso;
    for (let left = outer & (Place.ClipPlanes | Place.Planes); left !== 0; left &= left - 1) {
      const bit = left & -left;
      for (let i = 31 - Math.clz32(bit), end = i < Slot.LastBit ? i + 1 : planes.length; i < end; i++) {
        const plane = planes[i];
        const side = sideOf(corners, 3, plane, plane.slack);
        if (side === Side.Above) return bit & Place.ClipPlanes ? Place.Removed : Place.Outside;
        if (side !== Side.Both) continue;
        corners = splitPolygon(corners, 3, plane, plane.slack)[0];
        place |= bit;
      }
    }
    this.corners = corners;
    if (!(place & Place.Lasso)) return place;
    this.project();
    return this.placeInLasso(place, this.projected);
  }

  /** Sets `rectangle` and `nearest` for a box. Returns false if it reaches behind the eye, and so has no bounds. */
  projectBox(boxes: Float64Array, at: number): boolean {
    const { rows, rectangle } = this;
    const halfX = (boxes[at + 3] - boxes[at]) / 2, halfY = (boxes[at + 4] - boxes[at + 1]) / 2, halfZ = (boxes[at + 5] - boxes[at + 2]) / 2; // prettier-ignore
    const x = boxes[at] + halfX, y = boxes[at + 1] + halfY, z = boxes[at + 2] + halfZ; // prettier-ignore
    const wx = rows[8], wy = rows[9], wz = rows[10]; // prettier-ignore
    const w = wx * x + wy * y + wz * z + rows[11];
    const leastW = w - (Math.abs(wx) * halfX + Math.abs(wy) * halfY + Math.abs(wz) * halfZ);
    if (!(leastW > 0)) return false;
    const perW = 1 / w;
    const perLeastW = 1 / leastW;
    for (let axis = 0, i = 0; axis < 2; axis++, i += 4) {
      const center = (rows[i] * x + rows[i + 1] * y + rows[i + 2] * z + rows[i + 3]) * perW;
      const reach =
        Math.abs(rows[i] - center * wx) * halfX +
        Math.abs(rows[i + 1] - center * wy) * halfY +
        Math.abs(rows[i + 2] - center * wz) * halfZ;
      rectangle[axis] = center - reach * perLeastW;
      rectangle[axis + 2] = center + reach * perLeastW;
    }
    // Either the depth or w is a constant.
    const reach = Math.abs(rows[12]) * halfX + Math.abs(rows[13]) * halfY + Math.abs(rows[14]) * halfZ;
    this.nearest = (rows[12] * x + rows[13] * y + rows[14] * z + rows[15] - reach) * perLeastW;
    return true;
  }

  /** Projects what `placePolygon` has left of its polygon. */
  project(): void {
    const { rows, corners, projected, depths, rectangle } = this;
    let minX = Infinity, minY = Infinity, maxX = -Infinity, maxY = -Infinity, nearest = Infinity; // prettier-ignore
    const count = (this.cornerCount = Math.min(corners.length / 3, depths.length));
    for (let i = 0; i < count; i++) {
      const x = corners[3 * i], y = corners[3 * i + 1], z = corners[3 * i + 2]; // prettier-ignore
      const perW = 1 / (rows[8] * x + rows[9] * y + rows[10] * z + rows[11]);
      const screenX = (projected[2 * i] = (rows[0] * x + rows[1] * y + rows[2] * z + rows[3]) * perW);
      const screenY = (projected[2 * i + 1] = (rows[4] * x + rows[5] * y + rows[6] * z + rows[7]) * perW);
      depths[i] = (rows[12] * x + rows[13] * y + rows[14] * z + rows[15]) * perW;
      minX = Math.min(minX, screenX);
      minY = Math.min(minY, screenY);
      maxX = Math.max(maxX, screenX);
      maxY = Math.max(maxY, screenY);
      nearest = Math.min(nearest, depths[i]);
    }
    rectangle[0] = minX;
    rectangle[1] = minY;
    rectangle[2] = maxX;
    rectangle[3] = maxY;
    this.nearest = nearest;
  }

  private placeInLasso(place: number, polygon: Float64Array | null): number {
    const side = this.volume.lasso!.locate(polygon, this.cornerCount);
    return side === Containment.Inside
      ? place ^ Place.Lasso
      : side === Containment.Outside
        ? place | Place.Outside
        : place;
  }

  private setRow(at: number, world: Affine, m: Numbers): void {
    const { rows } = this;
    const { x, y, z, d } = this.row.pullBack(world[0], world[1], world[2], world[3], m);
    rows[at] = x;
    rows[at + 1] = y;
    rows[at + 2] = z;
    rows[at + 3] = d;
  }
}
