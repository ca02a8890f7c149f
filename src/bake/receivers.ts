import type { Material } from "@babylonjs/core/Materials/material.pure.js";
import type { Geometry } from "@babylonjs/core/Meshes/geometry.js";
import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { defaultMaterialOf } from "../babylon/material/kind.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import { readFloats } from "../babylon/vertexData.js";
import { Place, type Receiver } from "../baked/bakeData.js";
import { canTakeBake } from "../baked/bakedMaterials.js";
import { originalGeometryOf } from "../baked/splitGeometry.js";
import { emptyBoxes, includeBox, transformBox } from "../math/bounds.js";
import { concatenate } from "../math/matrices.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { materialOf, type MeshSource } from "../scene/meshSource.js";
import { FillMode } from "../scene/topology.js";
import type { AtlasPlan, ChartSource, Use } from "./charts/atlasPlan.js";

/** The sets that are made for lightmaps come first. */
const UV_KINDS = ["uv2", "uv3", "uv4", "uv5", "uv6", "uv"];

export interface MeshUse extends Use {
  readonly entry: MeshEntry;
}

/** A geometry that gets a lightmap. The uses of a mesh with thin instances follow each other. */
export interface Surface extends ChartSource {
  uses: MeshUse[];
}

/** One for each part of its shape. */
export function materialsOf({ mesh, shape }: MeshSource): (Material | null)[] {
  const { subMeshes } = mesh;
  return shape!.parts.map(
    (part) => materialOf(mesh, subMeshes[part.subMeshIndex]) ?? defaultMaterialOf(mesh.getScene()),
  );
}

/** Charts split vertices, which morph targets, strips and fans would not follow. Probes light those. */
function canReceive(source: MeshSource): boolean {
  const { shape, lines, problem } = source;
  const isList = shape!.parts.every(({ topology }) => topology === FillMode.Triangles);
  const takesLight = (material: Material | null): boolean => !material || canTakeBake(material);
  return isList && !shape!.pose && !lines && !problem && materialsOf(source).some(takesLight);
}

function readSurface(mesh: Mesh, geometry: Geometry): Surface {
  const vertexCount = Math.ceil(geometry.getTotalVertices());
  const read = (kind: string, size: number): Float32Array | null => {
    const attribute = geometry.getVertexBuffer(kind);
    return attribute ? readFloats(attribute, size, vertexCount) : null;
  };
  const given = mesh.isUnIndexed ? null : geometry.getIndices();
  const count = given?.length || vertexCount;
  const indices = new Uint32Array(count - (count % 3));
  for (let i = 0; i < indices.length; i++) indices[i] = given?.length ? given[i] : i;
  for (let i = 0; i < indices.length; i++) if (indices[i] >= vertexCount) indices.fill(0, i - (i % 3), i - (i % 3) + 3);
  const ownUvs = UV_KINDS.map((kind) => read(kind, 2)).filter((uvs) => !!uvs);
  return { name: mesh.name, positions: read("position", 3)!, normals: read("normal", 3), indices, ownUvs, uses: [] };
}

function listUses(entry: MeshEntry): MeshUse[] {
  const matrices = thinMatricesOf(entry.mesh);
  return Array.from({ length: matrices ? matrices.length / 16 : 1 }, (_, i) => {
    const matrix = Float64Array.from(entry.world);
    return { entry, matrix: matrices ? concatenate(matrices, 16 * i, entry.world, matrix) : matrix, isTwoSided: false };
  });
}

/** The geometries of the meshes that can take a lightmap, with all their copies. */
export function* listSurfaces(entries: readonly MeshEntry[]): Generator<void, Surface[]> {
  const surfaces = new Map<string, Surface>();
  const verdicts = new Map<MeshSource, boolean>();
  for (const entry of entries) {
    const { source } = entry;
    if (!verdicts.has(source)) verdicts.set(source, canReceive(source));
    if (!verdicts.get(source)) continue;
    const geometry = originalGeometryOf(source.mesh)!;
    const key = `${geometry.uniqueId} ${source.mesh.isUnIndexed}`;
    if (!surfaces.has(key)) surfaces.set(key, readSurface(source.mesh, geometry));
    for (const use of listUses(entry)) surfaces.get(key)!.uses.push(use);
    yield;
  }
  return [...surfaces.values()].filter(({ uses }) => uses.length > 0);
}

/** The box around them in the world. */
export function boundSurfaces(surfaces: readonly Surface[]): Float64Array {
  const [all, box] = [emptyBoxes(1), emptyBoxes(1)];
  for (const { entry, matrix } of surfaces.flatMap(({ uses }) => uses)) {
    transformBox(entry.source.shape!.bounds, 0, matrix, 0, box, 0);
    if (box.every(Number.isFinite)) includeBox(all, 0, box, 0);
  }
  return all[0] <= all[3] ? all : all.fill(0);
}

export function listReceivers(surfaces: readonly Surface[], { layouts }: AtlasPlan): Receiver[] {
  return surfaces.flatMap(({ uses }, i) => {
    const { geometry, places } = layouts[i];
    const starts = uses.flatMap(({ entry }, use) => (entry === uses[use - 1]?.entry ? [] : use));
    return starts.map((start, next) => ({
      mesh: uses[start].entry.mesh,
      geometry,
      isTwoSided: uses[start].isTwoSided,
      places: places.slice(Place.Size * start, Place.Size * (starts[next + 1] ?? uses.length)),
    }));
  });
}
