import type { Backend, Kernel } from "../../render/backend/backend.js";
import { GridImages, type Grid } from "../../render/gbuffer/grid.js";
import type { View } from "../../render/gbuffer/view.js";

/** The side of a texel, in cells. */
const SIDE = 4;
/** The most frames that are averaged. Nothing is reprojected, so in motion they are few. */
const HISTORY = { still: 64, moving: 3 };

/**
 * A coarse picture of the light that a view's surfaces reflect where the sky is hidden. The sky's shadow gives it its
 * outline, so it can do without the denoiser, at a small part of the cost.
 */
export class BlockerMap {
  private images: GridImages | null = null;
  private frames: number = 0;

  /** @param average The kernel of averageBlockers.wgsl. */
  constructor(
    private readonly backend: Backend,
    private readonly view: View,
    private readonly average: Kernel,
  ) {}

  /** Takes in a frame's rays. Returns the map, and the side of its texels in the view's pixels. */
  add(blockers: object, grid: Grid, hasChanged: boolean): { map: object; stride: number } {
    const { view } = this;
    const [width, height] = [grid.width, grid.height].map((cells) => Math.ceil(cells / SIDE));
    const stride = SIDE * grid.stride;
    if (this.images?.grid.stride !== stride) this.dispose();
    const images = (this.images ??= new GridImages(this.backend, { stride, width, height }));
    const isStill = view.isRepeating || (!hasChanged && view.pose.equals(view.previousPose));
    this.frames = Math.min(this.frames + 1, isStill ? HISTORY.still : HISTORY.moving);
    const [previous, output] = [0, 1].map((i) => images.get(`blockers ${(view.frame + i) % 2}`));
    const average = { side: SIDE, spacing: isStill ? 1 : 2, weight: 1 / this.frames };
    view.dispatch(this.average, { average, blockers, previous, output }, images.grid, { cost: SIDE });
    return { map: output, stride };
  }

  dispose(): void {
    this.images?.dispose();
    this.images = null;
    this.frames = 0;
  }
}
