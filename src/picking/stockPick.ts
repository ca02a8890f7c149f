import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { LinesMesh } from "@babylonjs/core/Meshes/linesMesh.pure.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { thinMatricesOf } from "../engine/thinInstances.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { LocalRay } from "./localRay.js";
import { QueryKind, type Query } from "./query.js";

/** The share of an occlusion ray that is left out at each end, since stock code does not say which surface it hit. */
const END_MARGIN = 1e-4;

/** Has the mesh's own `intersects` answer, once for each thin instance. `accept` returns false to stop. */
export function pickWithStockCode(
  { mesh, source, watch }: MeshEntry,
  world: LocalRay,
  query: Query,
  accept: (info: PickingInfo) => boolean,
): void {
  const { predicate, epsilon } = query;
  const fastCheck = query.fastCheck || query.acceptsAnyHit;
  const trianglePredicate = query.trianglePredicate ?? undefined;
  const start = query.kind === QueryKind.Occlusion ? END_MARGIN : 0;
  const end = query.length - start;
  const local = new LocalRay();
  const matrices = query.isPick && !(mesh as Mesh).thinInstanceEnablePicking ? null : thinMatricesOf(mesh);
  if (!matrices) {
    if (!local.enter(world, watch.matrix.m, 0)) return;
    const info = mesh.intersects(local.toRay(start, end, epsilon), fastCheck, trianglePredicate, false, watch.matrix);
    if (info?.hit) accept(info);
    return;
  }
  const box = source.isExpandedInShader ? undefined : mesh.rawBoundingInfo?.boundingBox;
  const threshold = (mesh as LinesMesh).intersectionThreshold || 0;
  const matrix = new Matrix();
  for (let index = 0; index * 16 < matrices.length; index++) {
    if (predicate && !predicate(mesh, index)) continue;
    Matrix.FromArrayToRef(matrices, index * 16, matrix).multiplyToRef(watch.matrix, matrix);
    if (!local.enter(world, matrix.m, 0)) continue;
    const ray = local.toRay(start, end, epsilon);
    if (box && !ray.intersectsBox(box, threshold)) continue;
    const info = mesh.intersects(ray, fastCheck, trianglePredicate, false, matrix, true);
    if (!info?.hit) continue;
    info.thinInstanceIndex = index;
    if (!accept(info)) return;
  }
}
