import { instanceAt } from "../../bvh/instances.js";
import { PrimitiveFlags, PrimitiveKind } from "../../bvh/layout.js";
import { flawOf, geometryIndexOf, primitiveIndexOf } from "../../bvh/primitives.js";
import type { Tree } from "../../bvh/tree.js";
import { meetsBox } from "../../bvh/boxTest.js";
import { noTree, TreeWalk } from "../../bvh/treeWalk.js";
import { TriangleTest } from "../../bvh/triangleTest.js";
import { InstanceFlags, RayFlags } from "../../dxr/enums.js";
import { InstanceWord } from "../../dxr/instanceDescs.js";
import { invertLinear } from "../../math/invert.js";
import { findBlas, type StructureTable } from "./structureTable.js";

/** A primitive that a ray meets. */
export class Candidate {
  /** For a box, where the ray enters it. */
  t: number = NaN;
  /** The weights of a triangle's second and third vertices. */
  u: number = NaN;
  v: number = NaN;
  frontFace: boolean = false;
  isOpaque: boolean = false;
  isProcedural: boolean = false;
  primitiveIndex: number = 0;
  geometryIndex: number = 0;
  instanceIndex: number = 0;
  instanceID: number = 0;
  instanceContribution: number = 0;

  copy(source: Candidate): void {
    this.t = source.t;
    this.u = source.u;
    this.v = source.v;
    this.frontFace = source.frontFace;
    this.isOpaque = source.isOpaque;
    this.isProcedural = source.isProcedural;
    this.primitiveIndex = source.primitiveIndex;
    this.geometryIndex = source.geometryIndex;
    this.instanceIndex = source.instanceIndex;
    this.instanceID = source.instanceID;
    this.instanceContribution = source.instanceContribution;
  }
}

const noTable: StructureTable = [];

/** One ray's search through both levels, a candidate at a time. Batches and `RayQuery` both drive this. */
export class Traversal {
  readonly candidate = new Candidate();
  /** Set the ray's origin, direction, tMin and tMax here before `start`. */
  readonly world = new TreeWalk();
  readonly object = new TreeWalk();
  private readonly triangles = new TriangleTest(this.object, false);
  private table: StructureTable = noTable;
  private mask: number = 0;
  private rayFlags: number = 0;
  /** The ray's flags as the current instance's change them. */
  private flags: number = 0;
  private isMirrored: boolean = false;
  /** The instance that was last entered, or -1. */
  private instanceIndex: number = -1;
  private instanceID: number = 0;
  private instanceContribution: number = 0;
  /** As in its record, in doubles. */
  private readonly inverse = new Float64Array(12);

  /** Says what the searches that follow go through. */
  bind(tlas: Tree | null, table: StructureTable, flags: number, mask: number): void {
    this.world.tree = this.object.tree = tlas ?? noTree;
    this.table = table;
    this.mask = mask;
    this.rayFlags = flags;
    this.instanceIndex = -1;
  }

  /** Begins a search with the ray in `world`. An invalid ray finds nothing. */
  start(): void {
    const { world, object } = this;
    const { tree } = world;
    this.stop();
    const length = Math.abs(world.directionX) + Math.abs(world.directionY) + Math.abs(world.directionZ);
    const isFinite = Math.abs(world.originX + world.originY + world.originZ + world.tMin) + length < Infinity;
    if (tree.primitiveCount === 0 || !(isFinite && length > 0 && world.tMin >= 0 && world.tMin <= world.tMax)) return;
    object.tMin = world.tMin;
    object.tMax = world.tMax;
    // Above a single instance that has a box at all, the BLAS's root tests all that the TLAS's would.
    if (tree.primitiveCount === 1) world.end = +(tree.boundsMin(0) <= tree.boundsMax(0));
    else world.start();
  }

  /** Finds the next candidate that survives the mask and the flags. False once the search is over. */
  next(): boolean {
    const { world, object } = this;
    for (;;) {
      if (object.first < object.end) {
        const isMet = object.tree.kind === PrimitiveKind.Triangles ? this.triangles.findNext() : this.findNextBox();
        if (isMet && this.offer()) return true;
      } else if (!object.nextLeaf()) {
        if (world.first < world.end) this.enterInstance(world.first++);
        else if (!world.nextLeaf()) return false;
      }
    }
  }

  /** Shortens the ray to `candidate.t`. */
  commit(): void {
    this.world.tMax = this.object.tMax = this.candidate.t;
    if (this.rayFlags & RayFlags.AcceptFirstHitAndEndSearch) this.stop();
  }

  stop(): void {
    this.world.stop();
    this.object.stop();
  }

  /** Lets go of the structures, so that an idle search keeps no memory alive. */
  release(): void {
    this.stop();
    this.bind(null, noTable, 0, 0);
  }

  /** Reads an instance's record, unless no ray of this search can hit it. */
  private selectInstance(index: number): boolean {
    const { ints, floats, words } = this.world.tree;
    const at = instanceAt(index);
    const idAndMask = ints[at + InstanceWord.IdAndMask];
    if (((idAndMask >>> 24) & this.mask) === 0) return false;
    const blas = findBlas(this.table, words, at);
    if (blas === null || isSkipped(blas, this.rayFlags)) return false;

    const contributionAndFlags = ints[at + InstanceWord.ContributionAndFlags];
    const instanceFlags = contributionAndFlags >>> 24;
    let flags = this.rayFlags;
    if (!(flags & (RayFlags.ForceOpaque | RayFlags.ForceNonOpaque))) {
      if (instanceFlags & InstanceFlags.ForceOpaque) flags |= RayFlags.ForceOpaque;
      if (instanceFlags & InstanceFlags.ForceNonOpaque) flags |= RayFlags.ForceNonOpaque;
    }
    if (instanceFlags & InstanceFlags.TriangleCullDisable) {
      flags &= ~(RayFlags.CullBackFacingTriangles | RayFlags.CullFrontFacingTriangles);
    }
    this.flags = flags;
    this.isMirrored = (instanceFlags & InstanceFlags.TriangleFrontCounterclockwise) !== 0;
    this.instanceIndex = index;
    this.instanceID = idAndMask & 0xffffff;
    this.instanceContribution = contributionAndFlags & 0xffffff;
    this.object.tree = blas;

    // The record's own inverse is f32, which would cost far-off hits their precision.
    const { inverse } = this;
    invertLinear(floats, at, inverse);
    inverse[3] = floats[at + 3];
    inverse[7] = floats[at + 7];
    inverse[11] = floats[at + 11];
    return true;
  }

  private enterInstance(index: number): void {
    if (index !== this.instanceIndex && !this.selectInstance(index)) return;
    const { world, object, inverse } = this;
    const x = world.originX - inverse[3];
    const y = world.originY - inverse[7];
    const z = world.originZ - inverse[11];
    object.originX = inverse[0] * x + inverse[1] * y + inverse[2] * z;
    object.originY = inverse[4] * x + inverse[5] * y + inverse[6] * z;
    object.originZ = inverse[8] * x + inverse[9] * y + inverse[10] * z;
    const { directionX, directionY, directionZ } = world;
    object.directionX = inverse[0] * directionX + inverse[1] * directionY + inverse[2] * directionZ;
    object.directionY = inverse[4] * directionX + inverse[5] * directionY + inverse[6] * directionZ;
    object.directionZ = inverse[8] * directionX + inverse[9] * directionY + inverse[10] * directionZ;
    object.start();
    this.triangles.isAimed = false;
  }

  private findNextBox(): boolean {
    const { object } = this;
    while (object.first < object.end) if (meetsBox(object, object.first++)) return true;
    return false;
  }

  /** Makes the primitive just tested the candidate, unless a flag drops it. */
  private offer(): boolean {
    const { candidate, object, triangles, flags } = this;
    const { tree } = object;
    const { kind } = tree;
    const slot = object.first - 1;
    const flaw = flawOf(tree, slot);
    if (kind === PrimitiveKind.Triangles ? flaw !== 0 : flaw === PrimitiveFlags.Inactive) return false;
    const geometryIndex = geometryIndexOf(tree, slot);
    const isOpaque =
      flags & (RayFlags.ForceOpaque | RayFlags.ForceNonOpaque)
        ? (flags & RayFlags.ForceOpaque) !== 0
        : tree.primitives!.geometries[geometryIndex].isOpaque;
    if (flags & (isOpaque ? RayFlags.CullOpaque : RayFlags.CullNonOpaque)) return false;
    if (kind === PrimitiveKind.Triangles) {
      const frontFace = triangles.isClockwise !== this.isMirrored;
      if (flags & (frontFace ? RayFlags.CullFrontFacingTriangles : RayFlags.CullBackFacingTriangles)) return false;
      candidate.t = triangles.t;
      candidate.u = triangles.u;
      candidate.v = triangles.v;
      candidate.frontFace = frontFace;
    } else {
      candidate.t = object.entry;
    }
    candidate.isOpaque = isOpaque;
    candidate.isProcedural = kind !== PrimitiveKind.Triangles;
    candidate.primitiveIndex = primitiveIndexOf(tree, slot, geometryIndex);
    candidate.geometryIndex = geometryIndex;
    candidate.instanceIndex = this.instanceIndex;
    candidate.instanceID = this.instanceID;
    candidate.instanceContribution = this.instanceContribution;
    return true;
  }
}

function isSkipped({ kind }: Tree, flags: number): boolean {
  return (
    (flags & (kind === PrimitiveKind.Triangles ? RayFlags.SkipTriangles : RayFlags.SkipProceduralPrimitives)) !== 0
  );
}
