import { gpuDeviceOf } from "../babylon/internals.js";
import { createDeviceAsync } from "../device/index.js";
import { GroupFlags } from "../render/scene/tableLayout.js";
import type { Attempt } from "./attempt.js";
import type { AtlasPlan } from "./charts/atlasPlan.js";
import { materialsOf, type Surface } from "./receivers.js";
import { findTwoSidedAsync } from "./sides.js";
import type { Locator } from "./trace/locator.js";
import { TexelLocator } from "./trace/texelLocator.js";
import { VertexLocator } from "./trace/vertexLocator.js";
import { planVertices } from "./vertexPlan.js";

const SEE_THROUGH = GroupFlags.Transmissive | GroupFlags.Blended | GroupFlags.Clipped;

/** The caster sets of the shader's `BakeSettings`. */
export interface Casters {
  still: number;
  solids: number;
}

/** Decides which meshes have two sides, and makes the sets of those that cast and of those that are solid. */
export async function sortSidesAsync(attempt: Attempt, surfaces: Surface[]): Promise<Casters> {
  const twoSided = await findTwoSidedAsync(attempt.rt, surfaces, attempt.signal);
  const uses = surfaces.flatMap((surface) => surface.uses);
  for (const use of uses) use.isTwoSided = twoSided.has(use.entry.source);
  const { entries } = attempt.still;
  const surveyed = new Set(uses.map(({ entry }) => entry.source));
  const solids = entries.filter(({ source }) => {
    const materials = materialsOf(source);
    const isOneSided = surveyed.has(source) ? !twoSided.has(source) : materials.every((one) => one?.backFaceCulling);
    // What is inside glass is seen.
    const isClear = attempt.traced.tables.groups.partsOfMesh.get(source.mesh)?.some(({ flags }) => flags & SEE_THROUGH);
    return isOneSided && !isClear;
  });
  const [still, solid] = [entries, solids].map((list) => {
    const meshes = new Set(list.map(({ mesh }) => mesh));
    return attempt.own(attempt.traced.tables.createCasterSet((mesh) => meshes.has(mesh))).index;
  });
  return { still, solids: solid };
}

/** Gives the surfaces their texels, and makes what finds a texel's place in the scene. */
export async function layOutAsync(
  attempt: Attempt,
  surfaces: Surface[],
  onProgress: (share: number) => void,
): Promise<{ plan: AtlasPlan; locator: Locator }> {
  const { signal, request, traced } = attempt;
  const { size, texelsPerUnit, toVertices } = request;
  const planAsync = async (): Promise<AtlasPlan> => {
    if (toVertices) return attempt.runAsync(planVertices(surfaces));
    const { planAtlasAsync } = await import("./charts/planAtlas.js");
    return planAtlasAsync(surfaces, { size, texelsPerUnit, signal, onProgress });
  };
  const createLocatorAsync = async (): Promise<TexelLocator | VertexLocator> => {
    const { backend } = traced;
    const gpu = gpuDeviceOf(attempt.rt.scene)!;
    const locator = attempt.own(
      toVertices ? new VertexLocator(backend) : new TexelLocator(backend, await createDeviceAsync({ gpu })),
    );
    await locator.createKernel().prepareAsync();
    return locator;
  };
  const [plan, locator] = await Promise.all([planAsync(), createLocatorAsync()]);
  await attempt.runAsync(locator.build(surfaces, plan));
  await locator.createKernel().prepareAsync();
  return { plan, locator };
}
