import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { thinMatricesOf } from "../../babylon/thinInstances.js";
import { fail } from "../../dxr/errors.js";
import { concatenate } from "../../math/matrices.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import { entryOf } from "../checks.js";
import type { Query } from "../query.js";
import type { QueryScene } from "../queryScene.js";

/** The sets of a clash test, as bits. */
export enum Sets {
  First = 1,
  Second = 2,
}

/** A mesh or one thin instance, where it was at the call. */
export interface Part {
  readonly entry: MeshEntry;
  readonly thinIndex: number;
  /** To the world. */
  readonly matrix: Float64Array;
  readonly sets: Sets;
  /** The size of the translations in `matrix` that were stored as f32. */
  readonly roundedShift: number;
  /** False for a mesh that was named, which counts even as a wireframe. */
  readonly needsFaces: boolean;
}

/**
 * The parts that a query sees, in the order of the scene. Call it during a walk.
 * @param meshes The first set. Default: all that are shown.
 * @param against The second. Default: the same as the first.
 */
export function listParts(
  rt: QueryScene,
  query: Query,
  meshes: readonly AbstractMesh[] | undefined,
  against: readonly AbstractMesh[] | undefined,
): Part[] {
  const { model } = rt.picker;
  const [first, second] = [entriesOf(rt, "meshes", meshes), entriesOf(rt, "against", against)];
  const entries = first ? [...new Set([...first, ...(second ?? [])])] : model.entries.flatMap((entry) => entry ?? []);
  const parts: Part[] = [];
  for (const entry of entries.sort((a, b) => a.order - b.order)) {
    const { mesh, source, options, world } = entry;
    const isNamed = !!(first?.has(entry) || second?.has(entry));
    if (options.excluded) continue;
    if (isNamed ? !(options.mask & query.mask && query.accepts(mesh, -1)) : !query.sees(entry)) continue;
    if (!source.isCurrent) model.readSource(source);
    if (!source.shape?.data.isReadable) continue;
    const isFirst = first ? first.has(entry) : !isNamed || query.includeHidden || entry.isShown;
    const sets = (isFirst ? Sets.First : 0) | ((second ? second.has(entry) : isFirst) ? Sets.Second : 0);
    const thin = thinMatricesOf(mesh);
    for (let thinIndex = thin ? 0 : -1; thinIndex < (thin?.length ?? 0) / 16; thinIndex++) {
      if (thin && !query.accepts(mesh, thinIndex)) continue;
      const matrix = thin ? concatenate(thin, 16 * thinIndex, world, new Float64Array(16)) : Float64Array.from(world);
      let roundedShift = 0;
      for (let i = 12; i < 15; i++) {
        roundedShift += Math.abs(matrix[i] - world[i]) + (world instanceof Float32Array ? Math.abs(world[i]) : 0);
      }
      parts.push({ entry, thinIndex, matrix, sets, roundedShift, needsFaces: !isNamed });
    }
  }
  return parts;
}

function entriesOf(rt: QueryScene, field: string, meshes: readonly AbstractMesh[] | undefined): Set<MeshEntry> | null {
  if (!meshes) return null;
  if (!Array.isArray(meshes)) fail(field, "must be an array of meshes");
  return new Set(meshes.map((mesh: AbstractMesh, i) => entryOf(rt, `${field}[${i}]`, mesh)));
}
