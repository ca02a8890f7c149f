import { Plane } from "@babylonjs/core/Maths/math.plane.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import { fail } from "../../dxr/errors.js";
import { checkPlane } from "../checks.js";
import type { ClipPlane } from "../clipping/planes.js";
import type { Frame } from "../frame.js";
import { FILTER_OPTIONS, type QueryOptions } from "../queryOptions.js";
import type { QueryScene } from "../queryScene.js";
import { Region } from "../region.js";
import { SceneWalk } from "../sceneWalk.js";
import { F32_ERROR } from "../tolerance.js";
import { Cutter, type Segments } from "./cutter.js";
import { Linker } from "./linker.js";
import { orientLoops } from "./nesting.js";
import { PlaneBasis } from "./planeBasis.js";
import { resolveTwins, weld } from "./repair.js";
import type { Ring } from "./ring.js";
import { traceRings } from "./tracing.js";
import { trimRings } from "./trimming.js";

/** Which meshes are cut, and how their cuts are closed. */
export interface SectionOptions extends Pick<QueryOptions, "mask" | "predicate" | "includeHidden" | "clipPlanes"> {
  /** The widest gap that a loop is closed across, in world units. The default is 1/4096 of the size of each mesh's cut. */
  tolerance?: number;
}

/** Where a plane cuts one mesh or thin instance. */
export interface MeshSection {
  /** A mesh, an `InstancedMesh`, or the host of thin instances. */
  mesh: AbstractMesh;
  /** -1 if the mesh has no thin instances. */
  thinInstanceIndex: number;
  /** A copy of the plane, with a unit normal. */
  plane: Plane;
  /** The closed loops, then the open chains. Never empty. */
  loops: SectionLoop[];
}

/** A closed loop or an open chain of a section. */
export class SectionLoop {
  /** @internal */
  constructor(
    /** The x, y and z of each point in the world, in order. A closed loop does not repeat its first. */
    readonly positions: Float64Array,
    /** False for an open chain, which is the cut of a sheet, or of a shell with a gap in it. */
    readonly isClosed: boolean,
    /** Positive for an outer loop and negative for a hole, as it winds about the plane's normal. Zero if it is open. */
    readonly area: number,
    /** The sum of its segments. */
    readonly length: number,
    /** @internal */
    readonly isInverted: boolean,
  ) {}

  /** Whether it bounds a hole in a solid. */
  get isHole(): boolean {
    return this.area < 0;
  }

  /** New vectors for its points, as `CreateLineSystem` takes them: a closed loop ends with its first again. */
  toPath(): Vector3[] {
    const { positions } = this;
    const length = positions.length / 3 + +this.isClosed;
    return Array.from({ length }, (_, i) => Vector3.FromArray(positions, (3 * i) % positions.length));
  }
}

/** The rings of one mesh or thin instance, around its own origin. */
interface MeshCut extends Pick<MeshSection, "mesh" | "thinInstanceIndex"> {
  order: number;
  rings: Ring[];
  origin: Vector3;
  start: number;
}

interface Tools {
  cutter: Cutter;
  linker: Linker;
}

/** Their arrays are reused while a plane is dragged, and collected afterwards. */
let lastTools: WeakRef<Tools> | undefined;

const OPTIONS = { ...FILTER_OPTIONS, tolerance: "number" };
/** As a share of the size of a cut. */
const HAIRLINE = 2 ** -12;

/** The boxes that a plane passes through or touches. */
class PlaneRegion extends Region {
  private x: number = NaN;
  private y: number = NaN;
  private z: number = NaN;
  private d: number = NaN;

  constructor(private readonly basis: PlaneBasis) {
    super();
  }

  enter({ matrix: m }: Frame): void {
    const { x, y, z } = this.basis.normal;
    this.x = x * m[0] + y * m[1] + z * m[2];
    this.y = x * m[4] + y * m[5] + z * m[6];
    this.z = x * m[8] + y * m[9] + z * m[10];
    this.d = x * m[12] + y * m[13] + z * m[14] + this.basis.d;
  }

  scoreBounds(minX: number, minY: number, minZ: number, maxX: number, maxY: number, maxZ: number): number {
    const { x, y, z } = this;
    const twiceHeight = x * (minX + maxX) + y * (minY + maxY) + z * (minZ + maxZ) + 2 * this.d;
    const twiceReach = Math.abs(x) * (maxX - minX) + Math.abs(y) * (maxY - minY) + Math.abs(z) * (maxZ - minZ);
    return Math.abs(twiceHeight) <= twiceReach ? 0 : Infinity;
  }
}

/**
 * Cuts the scene by a plane, and gives the loops of each mesh and thin instance that is cut, in the scene's order. It is
 * the cut of what `scene.clipPlane = plane` keeps: a solid that only touches the plane counts if it is behind it.
 */
export function FindSections(rt: QueryScene, plane: Plane, options?: SectionOptions): MeshSection[] {
  checkPlane("plane", plane);
  if (plane.normal.lengthSquared() === 0) fail("plane", "must have a normal");
  const basis = new PlaneBasis(plane);
  const unitPlane = new Plane(basis.normal.x, basis.normal.y, basis.normal.z, basis.d);
  const { cutter, linker } = takeTools();
  const cuts: MeshCut[] = [];
  let size = 0;
  const walk = SceneWalk.begin(rt, options, OPTIONS);
  walk.checksAllParts = true;
  try {
    const tolerance = options?.tolerance ?? null;
    if (tolerance !== null && !(tolerance >= 0 && tolerance < Infinity)) {
      fail("tolerance", `must be finite, and zero or more, not ${tolerance}`);
    }
    walk.run(Vector3.ZeroReadOnly, new PlaneRegion(basis), 0, ({ entry, surface, clipper }) => {
      if (cutter.cut(walk, basis).count === 0) return;
      let rings = joinSegments(cutter, linker, tolerance);
      for (const other of clipper?.meshPlanes ?? []) rings = clipRings(rings, other, basis, cutter.origin);
      if (rings.length === 0) return;
      const { order, mesh } = entry!;
      cuts.push({
        order,
        mesh,
        thinInstanceIndex: surface.thinIndex,
        rings,
        origin: cutter.origin.clone(),
        start: size,
      });
      for (const { points } of rings) size += 3 * (points.length >> 1);
    });
  } finally {
    walk.end();
  }
  // One buffer serves all loops, since making one costs as much as cutting a small mesh.
  const all = new Float64Array(size);
  return cuts
    .sort((a, b) => a.order - b.order || a.thinInstanceIndex - b.thinInstanceIndex)
    .map((cut) => ({
      mesh: cut.mesh,
      thinInstanceIndex: cut.thinInstanceIndex,
      plane: unitPlane,
      loops: toLoops(cut, basis, all),
    }));
}

/** They hold nothing from one mesh to the next, so a predicate may cut another section. */
function takeTools(): Tools {
  const tools = lastTools?.deref() ?? { cutter: new Cutter(), linker: new Linker() };
  lastTools = new WeakRef(tools);
  return tools;
}

function joinSegments(segments: Segments, linker: Linker, tolerance: number | null): Ring[] {
  const { loops, strands, junctions } = linker.link(segments);
  const chains: Ring[] = [];
  if (strands.length > 0) {
    const hairline = Math.min(HAIRLINE * sizeOf(segments) + segments.rounding, tolerance ?? Infinity);
    resolveTwins(junctions, strands);
    weld(junctions, strands, hairline, tolerance ?? hairline);
    for (const ring of traceRings(junctions, strands, hairline)) (ring.isClosed ? loops : chains).push(ring);
  }
  return orientLoops(loops, chains, segments.rounding).concat(chains);
}

/** The diagonal of the box around them. */
function sizeOf({ ends, count }: Segments): number {
  let minU = Infinity, minV = Infinity, maxU = -Infinity, maxV = -Infinity; // prettier-ignore
  for (let at = 0; at < 4 * count; at += 2) {
    if (ends[at] < minU) minU = ends[at];
    if (ends[at] > maxU) maxU = ends[at];
    if (ends[at + 1] < minV) minV = ends[at + 1];
    if (ends[at + 1] > maxV) maxV = ends[at + 1];
  }
  return Math.sqrt((maxU - minU) ** 2 + (maxV - minV) ** 2);
}

function clipRings(rings: Ring[], { x, y, z, d }: ClipPlane, { u, v, d: own }: PlaneBasis, origin: Vector3): Ring[] {
  const normal = new Vector3(x, y, z);
  const line = { u: normal.dot(u), v: normal.dot(v), d: normal.dot(origin) + d };
  // The section's own plane is usually among them, and may have been rounded.
  if (Math.hypot(line.u, line.v) <= 4 * F32_ERROR)
    return line.d > 4 * F32_ERROR * Math.abs(own) + 2 ** -40 * origin.length() ? [] : rings;
  return trimRings(rings, line).sort((a, b) => +b.isClosed - +a.isClosed);
}

/** Writes the rings' points to `all`, from the cut's `start` on. */
function toLoops({ rings, origin, start }: MeshCut, { u, v }: PlaneBasis, all: Float64Array): SectionLoop[] {
  const { x: ux, y: uy, z: uz } = u, { x: vx, y: vy, z: vz } = v, { x, y, z } = origin; // prettier-ignore
  const { buffer } = all;
  const loops: SectionLoop[] = [];
  for (const { points, isClosed, area, length, isInverted } of rings) {
    const positions = new Float64Array(buffer, 8 * start, 3 * (points.length >> 1));
    for (let at = 0; at < points.length; at += 2) {
      const alongU = points[at], alongV = points[at + 1]; // prettier-ignore
      all[start++] = x + alongU * ux + alongV * vx;
      all[start++] = y + alongU * uy + alongV * vy;
      all[start++] = z + alongU * uz + alongV * vz;
    }
    loops.push(new SectionLoop(positions, isClosed, isClosed ? area : 0, length, isInverted));
  }
  return loops;
}
