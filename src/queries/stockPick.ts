import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3, type Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { LinesMesh } from "@babylonjs/core/Meshes/linesMesh.pure.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { materialOf } from "../scene/meshSource.js";
import { isClipped } from "./hitFilters.js";
import type { LocalRay } from "../accel/localRay.js";
import { QueryKind, type Query } from "./query.js";
import { MAX_SLACK } from "./tolerance.js";

/** Stock code does not say which surface it hit, so this far is left out at an occlusion ray's ends, and after a clipped hit. */
const MARGIN = 4 * MAX_SLACK;
/** A mesh's own `intersects` may never run out of hits. */
const MAX_CLIPPED_HITS = 256;

/** Babylon's own test of a thin instance's box, with the ray in the instance's space. */
export function meetsStockBounds({ mesh, source }: MeshEntry, ray: LocalRay, query: Query): boolean {
  const box = source.isExpandedInShader ? undefined : mesh.rawBoundingInfo?.boundingBox;
  const threshold = (mesh as LinesMesh).intersectionThreshold || 0;
  return !box || ray.isFlat || ray.toRay(0, query.length, 0).intersectsBox(box, threshold);
}

/** Has the mesh's own `intersects` answer. Returns the hit, and how it ranks along the ray. */
export function pickWithStockCode(
  entry: MeshEntry,
  world: LocalRay,
  query: Query,
  local: LocalRay,
  matrix: Matrix,
  thinIndex: number,
): [PickingInfo, number] | null {
  const { mesh, source } = entry;
  const { speed } = world;
  const endMargin = query.kind === QueryKind.Occlusion ? MARGIN / speed : 0;
  const end = query.length - endMargin;
  // The first hit in storage order might be clipped, with others before it.
  const fastCheck = (query.fastCheck || query.acceptsAnyHit) && !query.clipPlanes;
  const isThin = thinIndex >= 0;
  let start = Math.max(query.start, endMargin);
  for (let i = 0; i < MAX_CLIPPED_HITS && start <= end; i++) {
    const ray = local.toRay(start, end, query.epsilon);
    const info = mesh.intersects(ray, fastCheck, query.trianglePredicate ?? undefined, false, matrix, isThin);
    if (!info?.hit) break;
    if (isThin) info.thinInstanceIndex = thinIndex;
    const subMesh = source.mesh.subMeshes?.[Math.max(info.subMeshId, 0)];
    const material = subMesh && materialOf(source.mesh, subMesh);
    const t = start + info.distance / speed;
    info.distance += start * speed;
    // Stock code lets lines be hit beyond the ray's end.
    if (info.pickedPoint && t > end + MAX_SLACK / speed) break;
    if (!query.clipPlanes || !isClipped(mesh.getScene(), material, world.pointAt(t, new Vector3()))) return [info, t];
    start = t + MARGIN / speed;
  }
  return null;
}
