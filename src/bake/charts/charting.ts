// From a geometry to all its charts.
import { finishAsync } from "../../device/cpu/slices.js";
import { inRanges, type Steps } from "../../device/cpu/steps.js";
import { mix } from "../../device/cpu/weld.js";
import type { Chart, ChartList } from "./chartBuilder.js";
import { ChartPool } from "./chartPool.js";
import { MIN_CELL_AREA } from "./gutters.js";
import type { OwnCharts } from "./ownUvs.js";
import type { SegmentTask } from "./tasks.js";

/** A `ChartList` of all triangles, in order. */
export type NewCharts = Omit<ChartList, "ids">;
export type Charting = NewCharts | OwnCharts;

/** The most of a place that the smallest cells of its charts may take. */
const MAX_CROWDING = 0.6;

/** Charts each task's geometry, and equal ones only once. */
export async function chartAllAsync(
  tasks: SegmentTask[],
  signal: AbortSignal | undefined,
  onProgress: (share: number) => void,
): Promise<Charting[]> {
  const originals = await finishAsync(findOriginals(tasks), signal);
  const sizeOf = ({ geometry }: SegmentTask): number => geometry.indices.length / 3;
  const distinct = [...new Set(originals)].sort((a, b) => sizeOf(b) - sizeOf(a));
  const total = distinct.reduce((sum, task) => sum + sizeOf(task), 0);
  let done = 0;
  const advance = (triangles: number): void => {
    ending.signal.throwIfAborted();
    onProgress((done += triangles) / (total || 1));
  };

  signal?.throwIfAborted();
  const ending = new AbortController();
  const end = (): void => ending.abort(signal?.reason);
  signal?.addEventListener("abort", end);
  const pool = new ChartPool(ending.signal);
  const chartAsync = async (task: SegmentTask): Promise<Charting> => {
    const result = await pool.runAsync(task);
    advance("own" in result ? sizeOf(task) : result.list.ids.length);
    if ("own" in result) return result.own;
    const unwrapped = result.pieces.map(async (piece) => {
      const { list } = (await pool.runAsync({ piece, maxHeight: task.maxHeight })) as typeof result;
      advance(list.ids.length);
      return list;
    });
    const maxCount = Math.floor((MAX_CROWDING * task.maxWidth * task.maxHeight) / MIN_CELL_AREA);
    return finishAsync(gather([result.list, ...(await Promise.all(unwrapped))], sizeOf(task), maxCount), ending.signal);
  };
  try {
    const chartings = new Map(await Promise.all(distinct.map(async (task) => [task, await chartAsync(task)] as const)));
    return originals.map((task) => chartings.get(task)!);
  } finally {
    signal?.removeEventListener("abort", end);
    end();
  }
}

/** For each task, the first that is the same. */
function* findOriginals(tasks: SegmentTask[]): Steps<SegmentTask[]> {
  const wordsOf = ({ geometry: { positions, normals, indices, ownUvs } }: SegmentTask): Uint32Array[] =>
    [positions, indices, normals ?? indices, ...ownUvs].map((a) => new Uint32Array(a.buffer, a.byteOffset, a.length));
  const known = new Map<string, SegmentTask>();
  const originals: SegmentTask[] = [];
  for (const task of tasks) {
    const arrays = wordsOf(task);
    let hash = 0;
    for (const words of arrays) {
      yield* inRanges(words.length, (first, end) => {
        for (let i = first; i < end; i++) hash = mix(hash ^ words[i]);
      });
    }
    const scale = Math.max(...task.transform);
    const numbers = [Math.log(scale), ...task.transform.map((value) => Math.asinh((1e4 * value) / scale))];
    const shape = numbers.map((value) => Math.round(1000 * value));
    const key = String([hash, arrays.map(({ length }) => length), shape, task.maxWidth]);
    const other = known.get(key);
    const isSame = other && wordsOf(other).every((words, k) => words.every((word, i) => word === arrays[k][i]));
    if (!isSame) known.set(key, task);
    originals.push(known.get(key)!);
    yield;
  }
  return originals;
}

function* gather(lists: ChartList[], triangleCount: number, maxCount: number): Steps<NewCharts> {
  const [chartOf, uvs] = [new Uint32Array(triangleCount), new Float32Array(6 * triangleCount)];
  const charts: Chart[] = [];
  for (const list of lists) {
    yield* inRanges(list.ids.length, (first, end) => {
      for (let i = first; i < end; i++) {
        chartOf[list.ids[i]] = charts.length + list.chartOf[i];
        for (let k = 0; k < 6; k++) uvs[6 * list.ids[i] + k] = list.uvs[6 * i + k];
      }
    });
    for (const chart of list.charts) charts.push(chart);
    yield;
  }
  return yield* thinOut({ charts, chartOf, uvs }, maxCount);
}

/** Where a page has no room for so many charts, small ones that lie together and face the same way share a cell. */
function* thinOut(all: NewCharts, maxCount: number): Steps<NewCharts> {
  if (all.charts.length <= maxCount) return all;
  const numbers = new Uint32Array(all.charts.length);
  const low = [0, 1, 2].map((i) => all.charts.reduce((least, { anchor }) => Math.min(least, anchor[i]), 0));
  for (let reach = 1; ; reach *= 1.4) {
    const charts: Chart[] = [];
    const groups = new Map<string, number>();
    const group = (first: number, end: number): void => {
      for (let i = first; i < end && charts.length <= maxCount; i++) {
        const { width, height, anchor } = all.charts[i];
        const cell = low.map((least, axis) => Math.floor((anchor[axis] - least) / reach));
        const key = width > reach ? String(i) : String([cell, anchor[3]]);
        if (!groups.has(key)) groups.set(key, charts.push({ width, height, anchor, holes: null }) - 1);
        numbers[i] = groups.get(key)!;
      }
    };
    yield* inRanges(numbers.length, group, 2048);
    if (charts.length <= maxCount) return { charts, chartOf: all.chartOf.map((chart) => numbers[chart]), uvs: all.uvs };
  }
}
