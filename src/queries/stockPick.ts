import type { PickingInfo } from "@babylonjs/core/Collisions/pickingInfo.js";
import { Vector3, type Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { LinesMesh } from "@babylonjs/core/Meshes/linesMesh.pure.js";
import { needsStockCode } from "../accel/pickTree.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { materialOf } from "../scene/meshSource.js";
import { isClipped } from "./hitFilters.js";
import { distanceToLines, POINT_LIST } from "./lineStrips.js";
import type { LocalRay } from "../accel/localRay.js";
import { QueryKind, type Query } from "./query.js";
import { MAX_SLACK } from "./tolerance.js";

/** Stock code does not say which surface it hit, so this far is left out at an occlusion ray's ends, and after a clipped hit. */
const MARGIN = 4 * MAX_SLACK;
/** A mesh's own `intersects` may never run out of hits. */
const MAX_CLIPPED_HITS = 256;
/** A larger cloud fills its box, and testing each point would stall a pointer. */
const MAX_TESTED_POINTS = 2 ** 16;
/** That of a `LinesMesh`. */
const DEFAULT_THRESHOLD = 0.1;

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
  // The top level has tested the box of the lines as they are now. Babylon's may be older than their vertices.
  const skipsBounds = isThin || (source.hasLineList && !needsStockCode(entry));
  let start = Math.max(query.start, endMargin);
  for (let i = 0; i < MAX_CLIPPED_HITS && start <= end; i++) {
    const ray = local.toRay(start, end, query.epsilon);
    const info = mesh.intersects(ray, fastCheck, query.trianglePredicate ?? undefined, false, matrix, skipsBounds);
    if (!info?.hit) break;
    if (isThin) info.thinInstanceIndex = thinIndex;
    const subMesh = source.mesh.subMeshes?.[Math.max(info.subMeshId, 0)];
    const material = subMesh && materialOf(source.mesh, subMesh);
    let t = start + info.distance / speed;
    const isPoints = material?.fillMode === POINT_LIST;
    // That is how stock code reports a hit on the bounding box.
    const isBoxHit = info.subMeshId < 0 && source.hasLines && source.data!.isReadable;
    if (isBoxHit && !(isPoints && source.data!.vertexCount > MAX_TESTED_POINTS)) {
      const distance = distanceToLines(source, ray, (mesh as LinesMesh).intersectionThreshold ?? DEFAULT_THRESHOLD);
      // Points are hard to aim at, so their box still counts where nothing else is hit.
      if (distance < 0) return isPoints && start === 0 ? [info, Number.MAX_VALUE] : null;
      t = start + distance / local.speed;
      info.distance = (t - start) * speed;
      info.pickedPoint = world.pointAt(t, new Vector3());
    }
    info.distance += start * speed;
    // Stock code lets lines be hit beyond the ray's end.
    if (info.pickedPoint && t > end + MAX_SLACK / speed) break;
    if (!query.clipPlanes || !isClipped(mesh.getScene(), material, world, t)) return [info, t];
    start = t + MARGIN / speed;
  }
  return null;
}
