import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import { RigTable } from "../../accel/rigTable.js";
import { traversalExterns } from "../../device/gpu/trace/traversalExterns.js";
import type { SceneModel } from "../../scene/sceneModel.js";
import type { Shape } from "../../scene/shape.js";
import { link } from "../../shader/module.js";
import type { Kernel, QuadArray } from "../backend/backend.js";
import { GridImages, type Grid } from "../gbuffer/grid.js";
import type { View } from "../gbuffer/view.js";
import noSrgbView from "../scene/noSrgbView.wgsl";
import type { TracedScene } from "../scene/tracedScene.js";
import motion from "./motion.wgsl";
import { Movers, type MoverSettings } from "./movers.js";

/** An image that has not been drawn for this many of its view's frames is freed. */
const IDLE_FRAMES = 60;
/** So short a ray seldom meets two boxes of a node, and every thread clears its stack. */
const STACK_SIZE = 16;

interface Compilation {
  pageCount: number;
  kernel: Kernel;
  done: Promise<void>;
  isReady: boolean;
  error?: unknown;
}

/** What is kept for one view. */
class ViewMotion {
  /** By stride, with the view's frame in which each was last drawn. */
  readonly images = new Map<number, { images: GridImages; frame: number }>();
  frame: number = -1;
  settings: MoverSettings | null = null;

  constructor(readonly movers: Movers) {}

  dispose(): void {
    this.movers.dispose();
    for (const { images } of this.images.values()) images.dispose();
  }
}

/** How the surfaces that views see have moved: by transforms, bones, morphs and edits of their vertices. */
export class MotionVectors {
  private readonly store: QuadArray;
  private readonly rigs: RigTable;
  private readonly observer: Observer<Shape>;
  /** The kernel is compiled anew whenever the heap takes another page. */
  private compiling: Compilation | null = null;

  constructor(
    private readonly model: SceneModel,
    private readonly traced: TracedScene,
  ) {
    this.store = traced.backend.createQuads("rtRigs");
    this.rigs = new RigTable(this.store);
    this.observer = model.onShapeReleased.add((shape) => this.rigs.releaseShape(shape));
  }

  /** Compiles the kernel if the scene has skeletons, morphs or animations. Otherwise the first move starts that. */
  async prepareAsync(): Promise<void> {
    const { skeletons, morphTargetManagers, animationGroups, animatables } = this.model.scene;
    if ([skeletons, morphTargetManagers, animationGroups, animatables].some((list) => list?.length > 0)) {
      await this.compile().done;
    }
  }

  /**
   * An rgba16float image with a texel for each cell: where the cell's point was, minus where it is, in the world and in
   * units of its footprint; and 1 if it has moved. "Was" is in the last of the view's frames in which this was called.
   * Null if no mesh has moved since, or while the kernel compiles.
   */
  imageOf(view: View, grid: Grid): object | null {
    const { traced } = this;
    const kept = view.keep(this, () => new ViewMotion(new Movers(this.model, this.rigs)));
    if (kept.frame !== view.frame) {
      kept.frame = view.frame;
      kept.settings = kept.movers.update(traced.layout);
      for (const [stride, { images, frame }] of kept.images) {
        if (view.frame - frame > IDLE_FRAMES && kept.images.delete(stride)) images.dispose();
      }
    }
    if (!kept.settings) return null;
    const { kernel, isReady, error } = this.compile();
    if (error) throw error;
    if (!isReady) return null;

    const { stride } = grid;
    const known = kept.images.get(stride);
    const images = known?.images ?? new GridImages(traced.backend, grid);
    const output = images.get("motion vectors");
    if (known?.frame === view.frame) return output;
    kept.images.set(stride, { images, frame: view.frame });
    const settings = { ...kept.settings, stride };
    view.dispatch(kernel, { ...traced.resources, ...this.store.resources, settings, output }, grid);
    return output;
  }

  /** What views keep goes with them. */
  dispose(): void {
    this.observer.remove();
    this.store.dispose();
  }

  private compile(): Compilation {
    const { backend, heapPages } = this.traced;
    const pageCount = heapPages.count;
    if (pageCount === this.compiling?.pageCount) return this.compiling;
    const kernel = backend.createKernel(
      "motion vectors",
      link(motion, traversalExterns(heapPages, STACK_SIZE), noSrgbView),
    );
    const done = kernel.prepareAsync();
    const compiling: Compilation = (this.compiling = { pageCount, kernel, done, isReady: false });
    done.then(
      () => (compiling.isReady = true),
      (error) => (compiling.error = error),
    );
    return compiling;
  }
}
