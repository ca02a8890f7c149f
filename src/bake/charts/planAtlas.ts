import { finishAsync } from "../../device/cpu/slices.js";
import type { Steps } from "../../device/cpu/steps.js";
import { fail } from "../../dxr/errors.js";
import { findOutOfRange } from "../../math/indices.js";
import { areaEstimator } from "./arrangement.js";
import type { AtlasOptions, AtlasPlan, ChartSource, Layout } from "./atlasPlan.js";
import { toBakedGeometry } from "./bakedGeometry.js";
import { chartAllAsync } from "./charting.js";
import { EXPECTED_FILL, fillPages, limitBackdrops, MAX_PAGES } from "./density.js";
import { measureSource } from "./metric.js";
import { layOutPages, type ChartedSource } from "./pages.js";
import type { SegmentTask } from "./tasks.js";

const MIN_SIZE = 16;
/** On a larger page, coordinates of 16 bits are too coarse for the gutters. */
const MAX_SIZE = 8192;
/** Of the whole time. */
const CHARTING_SHARE = 0.85;

/** Gives every triangle lightmap coordinates, and every use a place on a page. */
export async function planAtlasAsync(sources: ChartSource[], options: AtlasOptions): Promise<AtlasPlan> {
  const { size, texelsPerUnit, signal, onProgress } = options;
  if (!Number.isInteger(size) || size < MIN_SIZE || size > MAX_SIZE) {
    fail("size", `must be a whole number from ${MIN_SIZE} to ${MAX_SIZE}, not ${size}`);
  }
  if (texelsPerUnit !== undefined && !(texelsPerUnit > 0 && Number.isFinite(texelsPerUnit))) {
    fail("texelsPerUnit", `must be a positive number, not ${texelsPerUnit}`);
  }
  const { tasks, texelSizes, nominal } = await finishAsync(prepare(sources, options), signal);
  const chartings = await chartAllAsync(tasks, signal, (share) => onProgress?.(CHARTING_SHARE * share));
  const charted = chartings.map((charting, i) => ({
    charting,
    uses: sources[i].uses,
    texelSizes: texelSizes[i],
    maxWidth: tasks[i].maxWidth,
    estimate: areaEstimator(charting),
  }));
  const plan = await finishAsync(place(sources, charted, nominal, options), signal);
  onProgress?.(1);
  return plan;
}

function checkSource({ name, positions, normals, indices, ownUvs, uses }: ChartSource): void {
  const refuse = (cause: string): never => fail(`The mesh "${name}" cannot get a lightmap`, cause);
  const count = positions.length / 3;
  if (!Number.isInteger(count)) refuse(`its positions have ${positions.length} numbers, which is no multiple of 3`);
  if (indices.length % 3 !== 0) refuse(`it has ${indices.length} indices, which is no multiple of 3`);
  if (normals && normals.length < 3 * count) refuse(`it has ${count} vertices, but fewer normals`);
  if (ownUvs.some(({ length }) => length !== 2 * count)) refuse(`a set of its UVs is not for ${count} vertices`);
  const wrong = findOutOfRange(indices, indices.length, count);
  if (wrong >= 0) refuse(`index ${wrong} is ${indices[wrong]}, but it has ${count} vertices`);
  for (const { matrix } of uses) {
    for (let i = 0; i < 16; i++) if (!Number.isFinite(matrix[i])) refuse("its world matrix is not finite");
  }
}

/** Guesses the density, since what makes a good chart depends on its size in texels. */
function* prepare(
  sources: ChartSource[],
  { size, texelsPerUnit }: AtlasOptions,
): Steps<{ tasks: SegmentTask[]; texelSizes: Float64Array[]; nominal: number }> {
  const [transforms, areas]: [number[][], Float64Array[]] = [[], []];
  for (const source of sources) {
    checkSource(source);
    const metric = yield* measureSource(source);
    transforms.push(metric.transform);
    areas.push(metric.areas);
    yield;
  }
  if (!texelsPerUnit) limitBackdrops(sources, areas);
  let total = 0;
  sources.forEach(({ uses }, i) => uses.forEach((use, k) => (total += areas[i][k] * (use.isTwoSided ? 2 : 1))));
  const nominal = texelsPerUnit ?? size * Math.sqrt(EXPECTED_FILL / (total || 1));

  const texelSizes: Float64Array[] = [];
  const tasks = sources.map(({ positions, normals, indices, ownUvs, uses }, i) => {
    const maxWidth = uses.some((use) => use.isTwoSided) ? size >> 1 : size;
    const meanArea = areas[i].reduce((a, b) => a + b, 0) / uses.length;
    /** The root of the source's area in nominal texels. */
    const side = Math.min(nominal * Math.sqrt(meanArea), Math.sqrt(maxWidth * size)) || 1;
    texelSizes.push(areas[i].map((area) => Math.sqrt(area) / side));
    return {
      geometry: { positions, normals, indices, ownUvs },
      transform: transforms[i].map((value) => value * side),
      leastScale: Math.min(nominal * texelSizes[i].reduce((a, b) => Math.min(a, b || a), Infinity), 1),
      maxWidth,
      maxHeight: size,
    };
  });
  return { tasks, texelSizes, nominal };
}

function* place(
  sources: ChartSource[],
  charted: ChartedSource[],
  nominal: number,
  { size, texelsPerUnit }: AtlasOptions,
): Steps<AtlasPlan> {
  const found = texelsPerUnit
    ? { pages: yield* layOutPages(charted, texelsPerUnit, size, MAX_PAGES, true), density: texelsPerUnit }
    : yield* fillPages(charted, nominal, size);
  if (!found?.pages) {
    const remedy = texelsPerUnit ? "Lower texelsPerUnit, or raise size" : "Raise size, or bake fewer meshes";
    throw new Error(`The lightmaps need more than ${MAX_PAGES} pages of ${size} by ${size} texels. ${remedy}`);
  }
  const { placed, width, height, pageCount } = found.pages;
  const layouts: Layout[] = [];
  for (const [i, { arrangement, places }] of placed.entries()) {
    const { charting } = charted[i];
    const geometry = yield* toBakedGeometry(sources[i], charting, arrangement, size);
    layouts.push({ geometry, charts: charting.chartOf, places });
    yield;
  }
  const roundUp = (side: number): number => Math.min(4 * Math.ceil(side / 4), size);
  return { width: roundUp(width), height: roundUp(height), pageCount, texelsPerUnit: found.density, layouts };
}
