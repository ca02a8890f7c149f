import { MapSlot } from "../babylon/material/materialDesc.js";
import type { BakeData, ProbeGrid } from "../baked/bakeData.js";
import { fail } from "../dxr/errors.js";
import { OCCLUSION_RADIUS_SHARE } from "../effects/occlusion/ambientOcclusion.js";
import type { Attempt } from "./attempt.js";
import { layOutAsync, sortSidesAsync, type Casters } from "./layOut.js";
import { createPages, listTiles, pasteTexels, probeWindowOf, toProbeGrid } from "./pages.js";
import { planProbes } from "./probeGrid.js";
import { boundSurfaces, listReceivers, listSurfaces } from "./receivers.js";
import { findSeams } from "./seamEdges.js";
import { stitchSeams } from "./seams.js";
import { ProbeLocator } from "./trace/probeLocator.js";
import { SurfaceTable } from "./trace/surfaceTable.js";
import { WindowTracer } from "./trace/windowTracer.js";

/** Where charts and probes end, and where the texels do, in the progress. */
const [CHARTED, TRACED] = [0.15, 0.98];
/** Probes are not denoised, and a whole mesh shows the error of one. */
const PROBE_SAMPLE_FACTOR = 8;
/** Of the scene's diagonal: larger than a cushion, and smaller than a room. */
const HOLLOW_SHARE = 0.03;
/** The sources of directLight.wgsl. */
const [FROM_LIGHTS, FROM_EMITTERS_AND_SKY] = [1, 6];

/** The shader's `BakeSettings`, but for what each window says. */
function settingsOf(
  { rt, request }: Attempt,
  casters: Casters,
  box: Float64Array,
): { scale: number } & Record<string, number> {
  const diagonal = Math.hypot(box[3] - box[0], box[4] - box[1], box[5] - box[2]);
  return {
    ...casters,
    sources: request.occlusionOnly ? 0 : FROM_EMITTERS_AND_SKY | (request.directLight ? FROM_LIGHTS : 0),
    maxBounces: request.maxBounces,
    occlusionRadius: request.occlusionRadius ?? OCCLUSION_RADIUS_SHARE * diagonal,
    hollowSize: HOLLOW_SHARE * diagonal,
    // What the picture shows is about 1 once it is exposed, which is the middle of a half's range.
    scale: 2 ** -Math.round(Math.log2(rt.scene.imageProcessingConfiguration.exposure || 1)),
  };
}

/** Charts the meshes that stay put, and traces their light and that of the probes. It changes nothing in the scene. */
export async function computeBakeAsync(attempt: Attempt): Promise<BakeData> {
  const { traced, request, anchor } = attempt;
  const { scene } = attempt.rt;
  const { onProgress, samples, denoise, occlusionOnly = false, toVertices = false } = request;
  const surfaces = await attempt.runAsync(listSurfaces(attempt.still.entries));
  if (surfaces.length === 0) {
    fail("scene", "has no mesh to bake: none is shown, stays put, and has a material that takes light");
  }
  await attempt.catchUpAsync();
  const box = boundSurfaces(surfaces);
  const grid = planProbes(box, request);
  const table = attempt.own(new SurfaceTable(traced.backend, surfaces));
  const tracer = attempt.own(new WindowTracer(scene, traced, occlusionOnly));
  const probeLocator = new ProbeLocator(traced.backend, grid, anchor);
  const compiled = Promise.all([tracer.prepareAsync(), probeLocator.kernel.prepareAsync()]);
  const sorted = sortSidesAsync(attempt, surfaces);
  const catchUpAsync = async (): Promise<object> => {
    await attempt.catchUpAsync();
    table.follow(traced.layout);
    return table.binding;
  };
  const ready = Promise.all([sorted, compiled]).then(([casters]) => {
    return { denoise, catchUpAsync, settings: settingsOf(attempt, casters, box) };
  });
  const shares = { charts: 0, probes: 0 };
  const reportOf = (task: keyof typeof shares) => (share: number) => {
    shares[task] = share;
    onProgress((CHARTED * (shares.charts + shares.probes)) / 2);
  };
  const traceProbesAsync = async (): Promise<ProbeGrid> => {
    const [job, window] = [await ready, probeWindowOf(grid)];
    await tracer.allocateAsync([window]);
    const own = {
      window,
      locator: probeLocator,
      samples: PROBE_SAMPLE_FACTOR * samples,
      onProgress: reportOf("probes"),
    };
    return toProbeGrid(await tracer.traceAsync({ ...job, ...own }), grid);
  };
  // The GPU traces the probes while workers make the charts.
  const laidOut = sorted.then(() => layOutAsync(attempt, surfaces, reportOf("charts")));
  const [job, probes, { plan, locator }] = await Promise.all([ready, traceProbesAsync(), laidOut]);
  await attempt.runAsync(table.write(plan, anchor));

  const hasNormalMaps = traced.tables.groups.parts.some(({ material }) => material.desc.maps[MapSlot.Normal]);
  const pages = createPages(plan, hasNormalMaps && !occlusionOnly);
  const tracePagesAsync = async (): Promise<void> => {
    const tiles = listTiles(plan, !toVertices);
    await tracer.allocateAsync(tiles.map(({ window }) => window));
    let pasted = Promise.resolve();
    for (const [i, tile] of tiles.entries()) {
      const report = (share: number): void => onProgress(CHARTED + ((TRACED - CHARTED) * (i + share)) / tiles.length);
      const own = { window: tile.window, locator, samples, onProgress: report };
      const [words] = await Promise.all([tracer.traceAsync({ ...job, ...own }), pasted]);
      pasted = attempt.runAsync(pasteTexels(words, tile, pages));
    }
    await pasted;
  };
  // The CPU looks for seams while the GPU traces.
  const [seams] = await Promise.all([
    toVertices ? null : attempt.runAsync(findSeams(surfaces, plan)),
    tracePagesAsync(),
  ]);
  if (seams) await attempt.runAsync(stitchSeams(pages.light, seams));
  const isBaked = (light: { getClassName(): string }): boolean =>
    !!request.directLight || light.getClassName() === "HemisphericLight";
  return {
    ...pages,
    isOcclusionOnly: occlusionOnly,
    isPerVertex: toVertices,
    scale: job.settings.scale,
    receivers: listReceivers(surfaces, plan),
    lights: scene.lights.filter((light) => light.isEnabled() && isBaked(light)),
    probes,
  };
}
