import { untilAborted, type WorkOptions } from "../device/cpu/scheduler.js";
import type { HitFilters } from "../dxr/hitFilters.js";
import { RAY_FLOATS, type TraceOptions } from "../dxr/rays.js";
import type { BatchBackend } from "./batchBackend.js";
import type { HitGroup } from "./placement.js";
import type { Snapshot } from "./snapshot.js";

/** A batch's hits, with what they are on and a copy of its rays. */
export interface BatchResult {
  buffer: ArrayBuffer;
  hitGroups: readonly (HitGroup | undefined)[];
  rays: Float32Array;
}

/** What a batch passes through, as of its call. */
export interface SceneFilters {
  /** What must be awaited before `tableOf`, or null if nothing. */
  load(): Promise<unknown> | null;
  /** Null if nothing is passed. */
  tableOf(hitGroups: BatchResult["hitGroups"], anchor: readonly number[]): HitFilters | null;
}

/** Stands beside the ray flags for a kernel that has filters. */
const FILTERED = 1 << 16;

/** Traces the rays and the scene as they are at this call, however long the answer has to wait. */
export async function traceSceneAsync(
  backend: BatchBackend,
  given: Float32Array,
  options: Required<TraceOptions> & WorkOptions,
  sceneFilters: SceneFilters | null,
): Promise<BatchResult> {
  const { signal } = options;
  let rays: Float32Array | undefined;
  let snapshot: Snapshot | undefined;
  try {
    for (;;) {
      signal?.throwIfAborted();
      const past = snapshot && !backend.isCurrent(snapshot) ? snapshot : null;
      const waiting = sceneFilters?.load() ?? backend.load(past);
      if (waiting) {
        rays ??= given.slice();
        snapshot ??= backend.takeSnapshot();
        await untilAborted(waiting, signal);
        continue;
      }
      const gpu = backend.kind === "gpu" ? backend.gpu : null;
      try {
        const extractor = past ? null : backend.prepared;
        const { anchor, hitGroups } = extractor ?? past!.layout;
        const tlas = extractor?.tlas ?? past!.build(backend.store);
        const filters = sceneFilters?.tableOf(hitGroups, anchor) ?? null;
        const kernel = options.flags | (filters ? FILTERED : 0);
        const tracing = tlas.device.traceRaysAsync(tlas, anchorRays(rays ?? given, anchor), { ...options, filters });
        if (past) tlas.dispose();
        // After the rays are on their way, so that the copy overlaps their tracing.
        rays ??= gpu?.rayCopier.copy(given) ?? given.slice();
        if (gpu) snapshot ??= backend.insure(gpu, kernel);
        const { buffer } = await untilAborted(tracing, signal);
        gpu?.provenFlags.add(kernel);
        if (gpu) options.onProgress?.(1);
        return { buffer, hitGroups, rays };
      } catch (error) {
        if (!gpu || !backend.recover(gpu, error) || !snapshot?.freeze()) throw error;
      }
    }
  } finally {
    if (snapshot) backend.releaseSnapshot(snapshot);
  }
}

/** The rays in the TLAS's space. */
function anchorRays(rays: Float32Array, anchor: readonly number[]): Float32Array {
  if (anchor.every((x) => x === 0)) return rays;
  const moved = rays.slice();
  for (let at = 0; at < moved.length; at += RAY_FLOATS) for (let k = 0; k < 3; k++) moved[at + k] -= anchor[k];
  return moved;
}
