import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { countSegments, SegmentReader, thresholdOf, widthsOf } from "../scene/lines.js";
import type { Shape } from "../scene/shape.js";
import { isClipped } from "./hitFilters.js";
import { worldOf } from "./pickingInfo.js";
import { ShapeSearch } from "./shapeSearch.js";
import { MAX_SLACK } from "./tolerance.js";

const point = new Vector3();

/**
 * The bottom level of a pick among lines and points. As in stock, a segment is hit if its nearest point to the ray is
 * within the threshold, and the hit is as far along the ray as that point is from the origin.
 */
export abstract class LineSearch extends ShapeSearch {
  /** Of the current mesh. */
  private threshold: number = NaN;
  private widths: number[] | undefined;
  private readonly ends = new SegmentReader();

  /** Tests the segments from `first` to `end` of a part, or those that `slots` names there. */
  visitSegments(partIndex: number, slots: Int32Array | null, first: number, end: number): void {
    const { surface, ray, threshold, widths } = this;
    const ends = this.ends.enter(surface.shape!, partIndex);
    const { positions: p, stride } = surface.shape!.vertices;
    const { originX, originY, originZ, speed } = ray;
    const dx = ray.directionX / speed, dy = ray.directionY / speed, dz = ray.directionZ / speed; // prettier-ignore
    const slack = MAX_SLACK / this.worldProbe.speed;
    for (let slot = first; slot < end; slot++) {
      const segment = slots ? slots[slot] : slot;
      ends.locate(segment);
      const a = ends.a * stride, b = ends.b * stride; // prettier-ignore
      let x = p[a] - originX, y = p[a + 1] - originY, z = p[a + 2] - originZ; // prettier-ignore
      if (a !== b) {
        const ux = p[b] - p[a], uy = p[b + 1] - p[a + 1], uz = p[b + 2] - p[a + 2]; // prettier-ignore
        const along = ux * dx + uy * dy + uz * dz;
        const vx = ux - along * dx, vy = uy - along * dy, vz = uz - along * dz; // prettier-ignore
        const share = -(x * vx + y * vy + z * vz) / (vx * vx + vy * vy + vz * vz);
        const s = share > 1 ? 1 : share > 0 ? share : 0;
        x += s * ux;
        y += s * uy;
        z += s * uz;
      }
      const depth = x * dx + y * dy + z * dz;
      const gap = (x - depth * dx) ** 2 + (y - depth * dy) ** 2 + (z - depth * dz) ** 2;
      if (!(gap < (widths ? threshold * (widths[ends.a] ?? 1) : threshold) ** 2 && depth > 0)) continue;
      const t = (surface.t = Math.sqrt(x * x + y * y + z * z) / speed);
      if (t < this.query.start || t > this.tMax + slack) continue;
      surface.partIndex = partIndex;
      surface.triangle = segment;
      if (!this.isBetter(t)) continue;
      if (this.query.clipPlanes) {
        // The ray's own point may be across a plane that the line lies in.
        point.set(originX + x, originY + y, originZ + z);
        Vector3.TransformCoordinatesToRef(point, worldOf(surface.mesh!, surface.thinIndex), point);
        if (isClipped(surface.mesh!.getScene(), this.material, point)) continue;
      }
      this.best.copy(surface);
      this.lead(t, this.entry!.order);
    }
    this.steps += end - first;
  }

  protected visitLines(lines: Shape): void {
    const entry = this.entry!;
    this.surface.shape = lines;
    this.threshold = thresholdOf(entry);
    this.widths = widthsOf(entry.source);
    if (!this.picker.lineTracer?.trace(this, entry, this.ray)) {
      for (const [i, part] of lines.parts.entries()) this.visitSegments(i, null, 0, countSegments(part));
    }
  }
}
