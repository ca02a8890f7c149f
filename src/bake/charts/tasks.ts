// What a charting worker does.
import type { Steps } from "../../device/cpu/steps.js";
import { ChartBuilder, type ChartList } from "./chartBuilder.js";
import { checkOwnUvs, type OwnCharts, type PlaceLimits } from "./ownUvs.js";
import { flatFacing, project } from "./projection.js";
import { areaOf, bisect, buildSurface, extractSurface, type Geometry, type Surface } from "./surface.js";
import { unroll } from "./unrolling.js";

/** Cuts a geometry into patches at its creases, and charts those that are easy. */
export interface SegmentTask extends PlaceLimits {
  geometry: Geometry;
  /** Three rows of three, to nominal texels. */
  transform: number[];
}

/** Charts some curved patches. */
export interface UnwrapTask {
  piece: Surface;
  maxHeight: number;
}

export type ChartTask = SegmentTask | UnwrapTask;

/** The `pieces` are left for other tasks. */
export type ChartResult = { own: OwnCharts } | { list: ChartList; pieces: Surface[] };

/** Flattens what it can of a patch into `builder.uvs`, and returns those charts. */
export type Unwrap = (builder: ChartBuilder, patch: readonly number[]) => number[][];

/** The time that xatlas takes for a triangle grows with the size of the patch. */
const PIECE_TRIANGLES = 1500;
/** A patch of fewer texels is projected. */
const MIN_UNWRAPPED_AREA = 100;

/** @param unwrap Without it, curved patches are projected, which takes more charts. */
export function* runTask(task: ChartTask, unwrap: Unwrap | null): Steps<ChartResult> {
  if ("geometry" in task) return yield* segment(task);
  const builder = new ChartBuilder(task.piece, task.maxHeight);
  for (const patch of builder.parts([...task.piece.ids.keys()])) {
    if (yield* chartIfEasy(builder, patch)) continue;
    const left = new Set(patch);
    for (const chart of unwrap?.(builder, patch) ?? []) {
      for (const t of chart) left.delete(t);
      for (const part of builder.parts(chart)) yield* builder.add(part);
    }
    yield* project(builder, [...left], null);
  }
  return { list: builder.finish(), pieces: [] };
}

function* segment(task: SegmentTask): Steps<ChartResult> {
  const { geometry } = task;
  const surface = yield* buildSurface(geometry, task.transform);
  for (const [set, uvs] of geometry.ownUvs.entries()) {
    const own = yield* checkOwnUvs(surface, geometry.indices, uvs, task);
    if (own) return { own: { ...own, set } };
  }
  const builder = new ChartBuilder(surface, task.maxHeight);
  const [sound, degenerate]: number[][] = [[], []];
  surface.areas.forEach((area, t) => (area > 0 ? sound : degenerate).push(t));
  if (degenerate.length > 0) builder.addDegenerate(degenerate);

  const batches: number[][] = [];
  function* postpone(triangles: number[]): Steps {
    const last = batches.at(-1);
    if (triangles.length > PIECE_TRIANGLES) for (const half of bisect(surface, triangles)) yield* postpone(half);
    else if (last && last.length + triangles.length <= PIECE_TRIANGLES) last.push(...triangles);
    else batches.push(triangles);
    yield;
  }
  for (const patch of builder.parts(sound)) if (!(yield* chartIfEasy(builder, patch))) yield* postpone(patch);
  const pieces: Surface[] = [];
  for (const batch of batches) yield void pieces.push(extractSurface(surface, batch));
  return { list: builder.finish(), pieces };
}

/** Charts a patch that is flat, developable or small. */
function* chartIfEasy(builder: ChartBuilder, patch: number[]): Steps<boolean> {
  const facing = flatFacing(builder.surface, patch);
  if (facing) yield* project(builder, patch, facing);
  else if (unroll(builder, patch)) yield* builder.add(patch);
  else if (areaOf(builder.surface, patch) < MIN_UNWRAPPED_AREA) yield* project(builder, patch, null);
  else return false;
  return true;
}
