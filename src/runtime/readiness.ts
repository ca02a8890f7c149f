import { Ray } from "@babylonjs/core/Culling/ray.core.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { segmentCountOf } from "../accel/lines/lineBvh.js";
import { SahTrees } from "../accel/sahTrees.js";
import { emptyBoxes } from "../math/bounds.js";
import { speedUp } from "../queries/speedUp.js";
import { readAlphaMaps } from "../queries/cutOuts.js";
import { materialOf } from "../scene/meshSource.js";
import type { Shape } from "../scene/shape.js";
import type { RayTracedPicking } from "./rayTracedPicking.js";

/** What `whenReadyAsync` prepares for picks. */
export interface PickingReadyOptions {
  /** Copies of the textures that `alphaTest` needs. Default: `pickOptions.alphaTest`. */
  alphaTest?: boolean;
  /** Called as the CPU's builds advance, with numbers of triangles, segments and points. */
  onProgress?: (done: number, total: number) => void;
}

export async function preparePicksAsync(
  rt: RayTracedPicking,
  { alphaTest = rt.pickOptions.alphaTest, onProgress }: PickingReadyOptions,
  withTrees: boolean,
): Promise<void> {
  rt.checkAlive();
  rt.model.refreshGeometry();
  await Promise.all([withTrees && prepareTreesAsync(rt, onProgress), alphaTest && copyAlphaMapsAsync(rt)]);
  rt.checkAlive();
}

async function copyAlphaMapsAsync({ model, picker }: RayTracedPicking): Promise<void> {
  const maps = [...model.sources.values()].flatMap(({ mesh }) =>
    (mesh.subMeshes ?? []).flatMap((subMesh) => readAlphaMaps(materialOf(mesh, subMesh), mesh) ?? []),
  );
  await Promise.all(maps.map(([texture]) => picker.cutOuts.copyOf(texture)));
}

async function prepareTreesAsync(rt: RayTracedPicking, onProgress: PickingReadyOptions["onProgress"]): Promise<void> {
  const [shapes, lineShapes] = [new Set<Shape>(), new Set<Shape>()];
  for (const { shape, lines, problem, entries } of rt.model.sources.values()) {
    if (problem || [...entries].every(({ options }) => options.excluded)) continue;
    if (shape) shapes.add(shape);
    if (lines) lineShapes.add(lines);
  }
  const braider = speedUp(rt.picker);
  const triangleCount = [...shapes].reduce((sum, shape) => sum + shape.triangleCount, 0);
  const total = [...lineShapes].reduce((sum, lines) => sum + segmentCountOf(lines), triangleCount);
  const done = [0, 0];
  const report = (kind: number) => (count: number) => {
    done[kind] = count;
    onProgress?.(done[0] + done[1], total);
  };
  await Promise.all([
    SahTrees.of(rt.core.trees).prepareAsync([...shapes], report(0)),
    rt.picker.lineTracer!.trees.prepareAsync(lineShapes, report(1)),
  ]);
  rt.checkAlive();
  rt.picker.pickTree.refresh(true);
  for (const { tree } of [rt.picker.pickTree, ...rt.picker.pickTree.thinTrees.values()]) tree.build();
  await braider.buildAsync();
  rt.checkAlive();
  rehearse(rt);
}

/** Casts a few rays, so that the first real one does not wait for its code to be compiled. */
function rehearse({ picker, model }: RayTracedPicking): void {
  const bounds = emptyBoxes(1);
  picker.pickTree.tree.bound(bounds);
  const center = Vector3.FromArray(bounds).addInPlace(Vector3.FromArray(bounds, 3)).scaleInPlace(0.5);
  // An app's own `intersects` should see no ray that the app did not ask for.
  const skipped = new Set(
    [...picker.pickTree.unbounded, ...picker.pickTree.unboundedLines].map((slot) => model.entries[slot]?.mesh),
  );
  for (let i = 0; i < 4; i++) {
    const direction = new Vector3(Math.sin(i), Math.cos(2 * i), Math.cos(i));
    picker.pick(new Ray(center, direction), {}, (mesh) => !skipped.has(mesh));
  }
}
