import { laneMax, laneMin } from "../../bvh/nodes.js";
import type { Tree } from "../../bvh/tree.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { Frame } from "../frame.js";
import { Region } from "../region.js";
import type { Clipper } from "./clipper.js";
import { placePlanes, planesOfAll, type ClipPlane } from "./planes.js";

/** Visiting a mesh costs about as much as reading the materials of this many. */
const VISIT_COST = 8;
/** Covers the rounding of a change of frame, as a share of the coordinates. */
const ROUNDING = 2 ** -40;

/** Tells which boxes of one frame clip planes remove whole. */
export class BoxClipper {
  /** Four numbers for each plane. */
  private readonly planes = new Float64Array(24);
  private end: number = 0;

  /** @param m From the boxes' space to that of the planes. */
  enter(planes: readonly ClipPlane[], m: Float64Array): void {
    const local = this.planes;
    this.end = 0;
    for (const { x, y, z, d, slack } of planes) {
      for (let at = 0; at < 16; at += 4) local[this.end++] = x * m[at] + y * m[at + 1] + z * m[at + 2];
      local[this.end - 1] += d - slack - ROUNDING * (Math.abs(m[12]) + Math.abs(m[13]) + Math.abs(m[14]));
    }
  }

  removes(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): boolean {
    const { planes } = this;
    for (let at = 0; at < this.end; at += 4) {
      const x = planes[at] * (planes[at] > 0 ? minX : maxX);
      const y = planes[at + 1] * (planes[at + 1] > 0 ? minY : maxY);
      const z = planes[at + 2] * (planes[at + 2] > 0 ? minZ : maxZ);
      if (x + y + z + planes[at + 3] > ROUNDING * (Math.abs(x) + Math.abs(y) + Math.abs(z))) return true;
    }
    return false;
  }

  removesLane(f: Float32Array, at: number): boolean {
    // prettier-ignore
    return this.end > 0 && this.removes(
      laneMin(f, at, 0), laneMin(f, at, 1), laneMin(f, at, 2), laneMax(f, at, 0), laneMax(f, at, 1), laneMax(f, at, 2),
    );
  }
}

/** Another region, without the boxes that clip planes remove whole. */
export class ClippedRegion extends Region {
  private readonly boxes = new BoxClipper();
  /** The planes that cut all meshes; null until it has become worth finding them. */
  private worldPlanes: ClipPlane[] | null = null;
  private visits: number = 0;

  constructor(
    private readonly inner: Region,
    private readonly clipper: Clipper,
    private readonly world: Frame,
    private readonly entries: readonly (MeshEntry | null | undefined)[],
  ) {
    super();
  }

  enter(frame: Frame): void {
    // Any material may replace a plane of the scene, so the top level can use none before all have been read.
    if (frame.isWorld && !this.worldPlanes && ++this.visits * VISIT_COST >= this.entries.length) {
      this.worldPlanes = placePlanes(planesOfAll(this.entries), this.world);
    }
    this.boxes.enter(frame.isWorld ? (this.worldPlanes ?? []) : this.clipper.meshPlanes, frame.matrix);
    this.inner.enter(frame);
  }

  scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    if (this.boxes.removes(minX, minY, minZ, maxX, maxY, maxZ)) return Infinity;
    return this.inner.scoreBounds(minX, minY, minZ, maxX, maxY, maxZ);
  }

  override scoreNode(floats: Float32Array, node: number, scores: Float64Array): void {
    let removed = 0;
    for (let lane = 0; lane < 4; lane++) removed |= +this.boxes.removesLane(floats, node + lane) << lane;
    // One by one, since a user's callback must not be shown the others.
    if (removed) super.scoreNode(floats, node, scores);
    else this.inner.scoreNode(floats, node, scores);
  }

  override sift(tree: Tree, first: number, size: number, walk: { tMax: number }): number {
    return this.inner.sift(tree, first, size, walk);
  }
}
