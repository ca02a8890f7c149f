import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { Containment, type PolygonTree } from "../../math/polygonTree.js";
import type { Shape } from "../../scene/shape.js";
import { readAlphaMaps } from "../cutOuts.js";
import type { Picker } from "../picker.js";
import type { CastOptions } from "../query.js";
import { DepthBuffer, inFrontOf, type SampleTest } from "./depthBuffer.js";
import { FaceWalk, type FaceSearch } from "./faceWalk.js";
import type { Rectangle, Screen } from "./screen.js";
import { Place, type LocalVolume } from "./volume.js";

const start = /* @__PURE__ */ new Vector3();
const end = /* @__PURE__ */ new Vector3();

/**
 * Tells what a camera sees in a rectangle. A depth buffer settles all that covers the centre of a pixel or lies well
 * behind other things. Rays settle the rest: faces that are smaller or thinner than a pixel, lines and points.
 */
export class Visibility extends FaceWalk {
  protected override seesLines: boolean = false;
  /** Whether some meshes are not in the buffer because they have holes, so that only a ray can tell. */
  private hasCutOuts: boolean = false;

  private readonly occluders: FaceSearch = {
    rank: (place, local, boxes, at) => this.rankInstances(place, local, boxes, at),
    visit: (place, partIndex) => {
      if (place & Place.Missed || !this.surface.shape!.parts[partIndex].hasFaces) return false;
      this.local.project();
      this.buffer.scan(this.local, null);
      return false;
    },
  };

  /** @param options Say what hides things. */
  static of(
    picker: Picker,
    screen: Screen,
    rectangle: Rectangle,
    lasso: PolygonTree | null,
    options: CastOptions,
  ): Visibility {
    const visibility = new Visibility(picker, screen, new DepthBuffer(rectangle, screen.pixelSize), lasso, options);
    visibility.run();
    return visibility;
  }

  private constructor(
    picker: Picker,
    private readonly screen: Screen,
    private readonly buffer: DepthBuffer,
    private readonly lasso: PolygonTree | null,
    private readonly options: CastOptions,
  ) {
    super(picker, { planes: screen.frustum(buffer.rectangle), screen, lasso: null }, options);
  }

  rankInstances(place: number, local: LocalVolume, boxes: Float64Array, at: number): number {
    return place & Place.Missed ? Infinity : this.rankBox(local, boxes, at);
  }

  /** Near boxes get low ranks, and hidden ones infinity. */
  rankBox(local: LocalVolume, boxes: Float64Array, at: number): number {
    if (!local.projectBox(boxes, at)) return 0;
    const { rectangle, nearest } = local;
    if (this.hides(rectangle, nearest)) return Infinity;
    // In perspective, depths are the negative reciprocals of distances.
    return this.screen.isPerspective ? -1 / nearest : Math.max(nearest, 0);
  }

  /** Whether all pixels in and around a rectangle show something that is nearer than a depth. */
  hides(rectangle: Float64Array, depth: number): boolean {
    return this.buffer.hides(rectangle[0], rectangle[1], rectangle[2], rectangle[3], depth);
  }

  /** Whether some of the polygon that was placed last can be seen. */
  shows(local: LocalVolume): boolean {
    local.project();
    const { rectangle: r, nearest, cornerCount } = local;
    if (this.hides(r, nearest)) return false;
    const length = Math.max(r[2] - r[0], r[3] - r[1]) / this.buffer.step;
    const covered = cornerCount > 2 ? this.buffer.scan(local, this.showsPixel) : 0;
    return covered < 0 || this.showsSpine(local, covered < length ? Math.ceil(length / 2) : 1);
  }

  protected visitShape(shape: Shape): void {
    const { mesh } = this.entry!.source;
    const hasHoles = (_: unknown, partIndex: number): boolean =>
      !!readAlphaMaps(this.materialOf(shape, partIndex), mesh);
    if (this.options.alphaTest && shape.parts.some(hasHoles)) this.hasCutOuts = true;
    else this.search(shape, this.occluders);
  }

  private readonly showsPixel: SampleTest = (x, y, depth) =>
    this.isInLasso(x, y) && (!this.hasCutOuts || this.isClear(x, y, depth));

  /** Tries the polygon's centre, and points on the way from there to each corner, which is divided in that many steps. */
  private showsSpine({ projected, depths, cornerCount }: LocalVolume, steps: number): boolean {
    let x = 0, y = 0, depth = 0; // prettier-ignore
    for (let i = 0; i < cornerCount; i++) {
      x += projected[2 * i] / cornerCount;
      y += projected[2 * i + 1] / cornerCount;
      depth += depths[i] / cornerCount;
    }
    if (this.showsPoint(x, y, depth)) return true;
    for (let i = 0; i < cornerCount; i++) {
      const toX = (projected[2 * i] - x) / steps, toY = (projected[2 * i + 1] - y) / steps, toDepth = (depths[i] - depth) / steps; // prettier-ignore
      for (let k = 1; k < steps; k++) if (this.showsPoint(x + k * toX, y + k * toY, depth + k * toDepth)) return true;
    }
    return false;
  }

  private showsPoint(x: number, y: number, depth: number): boolean {
    return !this.buffer.hides(x, y, x, y, depth) && this.isInLasso(x, y) && this.isClear(x, y, depth);
  }

  private isInLasso(x: number, y: number): boolean {
    return this.lasso?.locatePoint(x, y) !== Containment.Outside;
  }

  private isClear(x: number, y: number, depth: number): boolean {
    this.screen.lineOfSight(x, y, inFrontOf(depth), start, end);
    return !this.picker.isOccluded(start, end, this.options);
  }
}
