import { type TreeWalk } from "./treeWalk.js";

enum Bound {
  /** On the error of a sheared coordinate, as a fraction of its terms: pbrt's gamma(5), and as much for the ray's own. */
  Shear = 2 ** -49,
  /** The most by which the terms of a weight may exceed the area. */
  Cancellation = 2 ** 8,
  /** No tolerance widens a triangle by more than about this fraction of its width. */
  Rim = 2 ** -3,
}

/**
 * The watertight test of Woop, Benthin and Wald (2013), in doubles. Corners are sheared into the ray's frame, where
 * it runs along z through (0, 0). A shared corner lands on the same point in every triangle, and a shared edge gives
 * exactly opposite values, so nothing slips between.
 */
export class TriangleTest {
  t: number = NaN;
  u: number = NaN;
  v: number = NaN;
  isClockwise: boolean = false;
  /** Whether the ray passes outside the triangle, within the walk's tolerance. `u` and `v` are then on the rim. */
  isNearMiss: boolean = false;
  /** Clear this when the walk's ray changes. Many rays enter a BLAS and reach no leaf, so aiming waits for one. */
  isAimed: boolean = false;

  private axisX: number = 0;
  private axisY: number = 0;
  private axisZ: number = 0;
  private originX: number = NaN;
  private originY: number = NaN;
  private originZ: number = NaN;
  private shearX: number = NaN;
  private shearY: number = NaN;
  private directionZ: number = NaN;
  /** The sheared corners of a triangle that the ray only just misses. */
  private readonly rim = new Float64Array(6);
  private readonly ray = new Float64Array(6);

  /** @param isInclusive Edges, corners and both ends of the ray count, where DXR hits once and leaves the ends out. */
  constructor(
    readonly walk: TreeWalk,
    private readonly isInclusive: boolean,
  ) {}

  /** Advances the walk's leaf to just past the next triangle that is hit. False if it runs out. */
  findNext(): boolean {
    if (!this.isAimed) this.aim();
    const { walk, originX, originY, originZ, shearX, shearY, isInclusive } = this;
    const axisX = this.axisX & 3;
    const axisY = this.axisY & 3;
    const axisZ = this.axisZ & 3;
    const { ints } = walk.tree;
    const primitives = walk.tree.primitives!;
    const { positions } = primitives;
    const rimFraction = isInclusive ? Bound.Rim : 0;
    for (let slot = walk.first, end = walk.end; slot < end; slot++) {
      const { a: i, b: j, c: k } = primitives.locate(ints, slot);
      const az = positions[i + axisZ] - originZ;
      const bz = positions[j + axisZ] - originZ;
      const cz = positions[k + axisZ] - originZ;
      const ax = positions[i + axisX] - originX - shearX * az;
      const bx = positions[j + axisX] - originX - shearX * bz;
      const cx = positions[k + axisX] - originX - shearX * cz;
      const ay = positions[i + axisY] - originY - shearY * az;
      const by = positions[j + axisY] - originY - shearY * bz;
      const cy = positions[k + axisY] - originY - shearY * cz;
      // Each corner's weight, from the edge across from it.
      const a = bx * cy - by * cx;
      const b = cx * ay - cy * ax;
      const c = ax * by - ay * bx;
      // Weights of one sign sum to the same size with and without their signs.
      const area = a + b + c;
      const outside = Math.abs(a) + Math.abs(b) + Math.abs(c) - Math.abs(area);
      if (outside > Math.abs(area) * rimFraction) continue;

      let depthError = 0;
      let u = b / area;
      let v = c / area;
      if (isInclusive) {
        const reach = Math.abs(ax) + Math.abs(ay) + Math.abs(bx) + Math.abs(by) + Math.abs(cx) + Math.abs(cy);
        const depth = Math.abs(originZ) + Math.abs(az) + Math.abs(bz) + Math.abs(cz);
        const across = Math.abs(originX) + Math.abs(originY) + reach;
        const error = (across + (Math.abs(shearX) + Math.abs(shearY)) * depth) * Bound.Shear;
        const tolerance = error + walk.tolerance;
        // The second test keeps out triangles seen edge-on, whose weights are nothing but rounding.
        if (outside > 4 * tolerance * reach || Math.abs(area) <= error * reach * 2 ** -4) continue;
        depthError = (across + depth) * 4 * Bound.Shear;
        this.isNearMiss = false;
        if (outside > 0) {
          const { rim } = this;
          rim[0] = ax;
          rim[1] = ay;
          rim[2] = bx;
          rim[3] = by;
          rim[4] = cx;
          rim[5] = cy;
          const gap = this.moveToRim();
          if (gap > tolerance) continue;
          this.isNearMiss = gap > error;
          ({ u, v } = this);
        }
      } else {
        // On an edge, the side is that of a point moved a little along x, and less along y.
        const isPositive = area > 0;
        if ((a || cy - by || bx - cx) > 0 !== isPositive) continue;
        if ((b || ay - cy || cx - ax) > 0 !== isPositive) continue;
        if ((c || by - ay || ax - bx) > 0 !== isPositive) continue;
      }

      let z = az + u * (bz - az) + v * (cz - az);
      if (isInclusive && outside <= 0 && Math.abs(bx * cy) + Math.abs(cx * ay) > Bound.Cancellation * Math.abs(area)) {
        // A needle's weights have lost too many bits to give its depth. With one edge taken square to the other, none is lost.
        const ex = bx - ax, ey = by - ay, ez = bz - az; // prettier-ignore
        const lean = (ex * (cx - ax) + ey * (cy - ay)) / (ex * ex + ey * ey);
        const fx = cx - ax - lean * ex, fy = cy - ay - lean * ey, fz = cz - az - lean * ez; // prettier-ignore
        const along = (ay * fx - ax * fy) / (ex * fy - ey * fx);
        v = c / (ex * fy - ey * fx);
        u = along - lean * v;
        z = az + along * ez + v * fz;
      }
      let t = z / this.directionZ;
      if (isInclusive) {
        const error = depthError / Math.abs(this.directionZ);
        if (!(t + error >= walk.tMin && t - error <= walk.tMax)) continue;
        t = Math.max(t, walk.tMin);
      } else {
        // The t that is reported is the one that is compared, so a ray that resumes from it does not hit again.
        t = Math.fround(t);
        if (!(t > walk.tMin && t < walk.tMax)) continue;
      }
      this.t = t;
      this.u = Math.abs(u);
      this.v = Math.abs(v);
      this.isClockwise = area > 0 !== this.directionZ > 0;
      walk.first = slot + 1;
      return true;
    }
    walk.first = walk.end;
    return false;
  }

  /** Sets the weights to the point on the edges of `rim` that is nearest to the ray, and returns its distance. */
  private moveToRim(): number {
    const { rim } = this;
    let least = Infinity;
    for (let from = 4, to = 0; to < 6; from = to, to += 2) {
      const x = rim[to] - rim[from];
      const y = rim[to + 1] - rim[from + 1];
      const along = Math.min(Math.max(-(rim[from] * x + rim[from + 1] * y) / (x * x + y * y), 0), 1);
      const gap = Math.sqrt((rim[from] + along * x) ** 2 + (rim[from + 1] + along * y) ** 2);
      if (!(gap < least)) continue;
      least = gap;
      this.u = to === 2 ? along : from === 2 ? 1 - along : 0;
      this.v = to === 4 ? along : from === 4 ? 1 - along : 0;
    }
    return least;
  }

  /** Makes z the ray's longest axis. */
  private aim(): void {
    const { walk, ray } = this;
    ray[0] = walk.originX;
    ray[1] = walk.originY;
    ray[2] = walk.originZ;
    const x = Math.abs((ray[3] = walk.directionX));
    const y = Math.abs((ray[4] = walk.directionY));
    const z = Math.abs((ray[5] = walk.directionZ));
    const isZ = +(z > x) & +(z > y);
    this.axisZ = (isZ << 1) | (+(y > x) & (isZ ^ 1));
    this.axisX = (1 << this.axisZ) & 3;
    this.axisY = (1 << this.axisX) & 3;
    this.originX = ray[this.axisX];
    this.originY = ray[this.axisY];
    this.originZ = ray[this.axisZ];
    this.directionZ = ray[this.axisZ + 3];
    this.shearX = ray[this.axisX + 3] / this.directionZ;
    this.shearY = ray[this.axisY + 3] / this.directionZ;
    this.isAimed = true;
  }
}
