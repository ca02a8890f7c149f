import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { emptyBoxes } from "../scene/bounds.js";
import type { Shape } from "../scene/shape.js";
import type { RayTracing } from "./rayTracing.js";

/** What `whenReadyAsync` prepares. */
export interface ReadyOptions {
  /** The CPU's trees for picks and casts. Default true. */
  picking?: boolean;
  /** The device and the TLAS. By default only if they are in use, or the back end was set to "gpu". */
  batches?: boolean;
  /** Copies of the textures that `alphaTest` needs. Default: `pickOptions.alphaTest`. */
  alphaTest?: boolean;
  /** Called as the CPU's builds advance, with numbers of triangles. */
  onProgress?: (done: number, total: number) => void;
}

/** Returns whether anything had to be built. */
export async function prepareAsync(rt: RayTracing, options: ReadyOptions): Promise<boolean> {
  const { model, cpuBlases, picker, batches: backend } = rt;
  const { picking = true, batches = backend.isInUse, alphaTest = rt.pickOptions.alphaTest, onProgress } = options;
  const countBuilds = (): number => cpuBlases.revision + (backend.gpu?.version ?? 0);
  const buildsBefore = countBuilds();
  model.refreshGeometry();

  const preparePicks = async (): Promise<void> => {
    const shapes = new Set<Shape>();
    for (const { shape, problem, entries } of model.sources.values()) {
      if (shape && !problem && [...entries].some(({ options }) => !options.excluded)) shapes.add(shape);
    }
    await cpuBlases.prepareAsync([...shapes], onProgress);
    rt.checkAlive();
    picker.pickTree.refresh(null);
    picker.pickTree.optimize();
    rehearse(rt);
  };
  const prepareBatches = async (): Promise<void> => {
    const report = picking ? undefined : onProgress;
    for (let waiting = backend.prepare(report); waiting; waiting = backend.prepare(report)) {
      await waiting;
      rt.checkAlive();
    }
    rt.update().device.flush();
    await backend.gpu?.device.gpu.queue.onSubmittedWorkDone();
  };
  await Promise.all([
    picking && preparePicks(),
    batches && prepareBatches(),
    alphaTest && picker.cutOuts.prepareAsync(model.sources.values()),
  ]);
  rt.checkAlive();
  return countBuilds() !== buildsBefore;
}

/** Casts a few rays, so that the first real one does not wait for its code to be compiled. */
function rehearse({ picker, model }: RayTracing): void {
  const bounds = emptyBoxes(1);
  picker.pickTree.tree.bound(bounds);
  const center = Vector3.FromArray(bounds).addInPlace(Vector3.FromArray(bounds, 3)).scaleInPlace(0.5);
  // An app's own `intersects` should see no ray that the app did not ask for.
  const skipped = new Set([...picker.pickTree.unbounded].map((slot) => model.entries[slot]?.mesh));
  for (let i = 0; i < 4; i++) {
    const direction = new Vector3(Math.sin(i), Math.cos(2 * i), Math.cos(i));
    picker.pick(new Ray(center, direction), {}, (mesh) => !skipped.has(mesh));
  }
}
