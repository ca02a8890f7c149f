import type { IColor3Like } from "@babylonjs/core/Maths/math.like.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import { VertexData } from "@babylonjs/core/Meshes/mesh.vertexData.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkOptions } from "../queryOptions.js";
import { checkPoint } from "../sceneWalk.js";
import { F32_ERROR } from "../tolerance.js";
import { PlaneBasis } from "./planeBasis.js";
import { Ring } from "./ring.js";
import type { MeshSection, SectionLoop } from "./sections.js";
import { assembleSolids } from "./solids.js";
import { triangulate } from "./triangulate.js";

/** How caps are made. */
export interface CapOptions {
  /** Gives the vertices of each section's cap a colour, such as that of its mesh. Alpha is 1 unless it has an `a`. */
  color?: (section: MeshSection) => IColor3Like;
  /**
   * How far behind the plane the caps lie, so that rounding does not let the plane clip them too. The default for a
   * mesh is a few roundings of its coordinates, and for vertex data none.
   */
  offset?: number;
  /** The point in the world at which positions and UVs are zero. A mesh is placed there, by default near its caps. */
  origin?: Vector3;
}

/** How a mesh of caps is made. */
export interface CapMeshOptions extends CapOptions {
  /** Gives section i submesh i, with material index i, for a `MultiMaterial` or to tell from a pick whose cap was hit. */
  subMeshes?: boolean;
}

const OPTIONS = { color: "function", offset: "number", origin: "object" };
const MESH_OPTIONS = { ...OPTIONS, subMeshes: "boolean" };
/** A mesh's origin is on a grid this coarse, so that a hatching stays put while the plane is dragged. */
const ORIGIN_GRID = 1024;
/** Covers what a vertex shader adds to the rounding of a position. */
const SHADER_ERROR = 32 * F32_ERROR;

/**
 * Triangles that fill the solids that sections bound, alone or together, and face the side that a clip plane removes. UVs
 * are in world units along two axes of the plane.
 */
export function CreateSectionCapVertexData(
  sections: MeshSection | readonly MeshSection[],
  options?: CapOptions,
): VertexData {
  checkOptions(options, OPTIONS);
  return fillSections(listSections(sections), options?.origin ?? Vector3.Zero(), options?.offset ?? 0, options?.color)
    .data;
}

/** The same as one new mesh, with no material. It has no vertices if there is nothing to fill. */
export function CreateSectionCaps(
  name: string,
  sections: MeshSection | readonly MeshSection[],
  options?: CapMeshOptions,
  scene?: Scene,
): Mesh {
  checkOptions(options, MESH_OPTIONS);
  const list = listSections(sections);
  if (scene && !scene.addMesh) fail("scene", "must be a Scene");
  const first = list[0]?.loops[0]?.positions ?? [0, 0, 0];
  const origin =
    options?.origin ?? Vector3.FromArray([0, 1, 2].map((i) => Math.round(first[i] / ORIGIN_GRID) * ORIGIN_GRID));
  const { data, ends } = fillSections(list, origin, options?.offset ?? null, options?.color);
  const mesh = new Mesh(name, scene ?? list[0]?.mesh.getScene());
  mesh.position.set(origin.x, origin.y, origin.z);
  if (data.indices!.length === 0) return mesh;
  data.applyToMesh(mesh);
  if (options?.subMeshes) {
    mesh.releaseSubMeshes();
    for (const [i, [vertexEnd, indexEnd]] of ends.entries()) {
      const [vertexStart, indexStart] = ends[i - 1] ?? [0, 0];
      SubMesh.AddToMesh(i, vertexStart, vertexEnd - vertexStart, indexStart, indexEnd - indexStart, mesh);
    }
  }
  return mesh;
}

function listSections(sections: MeshSection | readonly MeshSection[]): readonly MeshSection[] {
  const list = [sections].flat();
  if (!list.every((section) => section?.plane?.normal && Array.isArray(section.loops))) {
    fail("sections", "must be what FindSections returns, or some of that");
  }
  return list;
}

/** Gives the caps, and the number of vertices and of indices up to the end of each. */
function fillSections(
  sections: readonly MeshSection[],
  origin: Vector3,
  offset: number | null,
  colorOf: CapOptions["color"],
): { data: VertexData; ends: [number, number][] } {
  origin = checkPoint("origin", origin);
  if (!Number.isFinite(offset ?? 0)) fail("offset", `must be finite, not ${offset}`);
  const caps = outlineCaps(sections, origin).map(({ section, basis, rings }) => ({
    section,
    basis,
    ...triangulate(rings),
  }));
  const vertexCount = caps.reduce((sum, { points }) => sum + points.length / 2, 0);
  const [positions, normals, uvs] = [3, 3, 2].map((size) => new Float32Array(size * vertexCount));
  const colors = colorOf ? new Float32Array(4 * vertexCount) : null;
  const indices = new Uint32Array(caps.reduce((sum, cap) => sum + cap.indices.length, 0));
  let vertex = 0;
  let index = 0;
  const ends = caps.map(({ section, basis: { normal: n, u, v, d }, points, indices: own }): [number, number] => {
    // Babylon's front is the side from which a triangle turns against the cross product, in either handedness.
    for (let i = 0; i < own.length; i++) indices[index++] = vertex + own[own.length - 1 - i];
    const color = colorOf && readColor(colorOf(section));
    const level = -d - n.dot(origin);
    const height = level - (offset ?? clearanceOf(section, points, level, origin));
    uvs.set(points, 2 * vertex);
    for (let at = 0; at < points.length; at += 2, vertex++) {
      positions[3 * vertex] = height * n.x + points[at] * u.x + points[at + 1] * v.x;
      positions[3 * vertex + 1] = height * n.y + points[at] * u.y + points[at + 1] * v.y;
      positions[3 * vertex + 2] = height * n.z + points[at] * u.z + points[at + 1] * v.z;
      n.toArray(normals, 3 * vertex);
      colors?.set(color!, 4 * vertex);
    }
    return [vertex, index];
  });
  return { data: Object.assign(new VertexData(), { positions, normals, uvs, indices }, colors && { colors }), ends };
}

/** What each section's cap fills. Only those in one plane can bound a solid together. */
function outlineCaps(
  sections: readonly MeshSection[],
  origin: Vector3,
): { section: MeshSection; basis: PlaneBasis; rings: Ring[] }[] {
  const caps = sections.map((section) => {
    const basis = new PlaneBasis(section.plane);
    return { section, basis, rings: section.loops.map((loop) => toRing(loop, basis, origin)) };
  });
  for (const plane of new Set(sections.map((section) => section.plane))) {
    const coplanar = caps.filter(({ section }) => section.plane === plane);
    assembleSolids(coplanar.map(({ rings }) => rings)).forEach((rings, i) => (coplanar[i].rings = rings));
  }
  return caps;
}

function readColor(color: IColor3Like & { a?: number }): number[] {
  if (!Number.isFinite(color?.r + color?.g + color?.b)) fail("color", "must return a Color3 or a Color4");
  return [color.r, color.g, color.b, color.a ?? 1];
}

/** How far a shader's rounding may lift a cap off its plane. */
function clearanceOf(
  { mesh, plane: { normal } }: MeshSection,
  points: readonly number[],
  level: number,
  { x, y, z }: Vector3,
): number {
  const reach = points.reduce((most, coordinate) => Math.max(most, Math.abs(coordinate)), Math.abs(level));
  // With matrices of doubles, shaders work around the camera.
  const isRounded = mesh.getWorldMatrix().m instanceof Float32Array;
  const shift = isRounded ? Math.abs(normal.x * x) + Math.abs(normal.y * y) + Math.abs(normal.z * z) : 0;
  return SHADER_ERROR * reach + 4 * F32_ERROR * shift;
}

function toRing({ positions, isClosed, isInverted }: SectionLoop, { u, v }: PlaneBasis, origin: Vector3): Ring {
  const points: number[] = [];
  for (let at = 0; at < positions.length; at += 3) {
    const x = positions[at] - origin.x, y = positions[at + 1] - origin.y, z = positions[at + 2] - origin.z; // prettier-ignore
    points.push(x * u.x + y * u.y + z * u.z, x * v.x + y * v.y + z * v.z);
  }
  return Object.assign(new Ring(points, isClosed), { isInverted });
}
