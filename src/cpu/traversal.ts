import { InstanceRecordWord, PrimitiveFlags, PrimitiveKind, PrimitiveWord } from "../bvh/layout.js";
import { InstanceFlags, RayFlags } from "../dxr/enums.js";
import { InstanceWord } from "../dxr/instanceDescs.js";
import { Layout } from "./constants.js";
import { findBlas, invertLinear } from "./instanceRecords.js";
import type { StructureTable, Tree } from "./tree.js";
import { noTree, TreeWalk } from "./treeWalk.js";
import { TriangleTest } from "./triangleTest.js";

/** Turns an instance's two `Force` flags into a ray's. */
const FORCE_SHIFT = Math.log2(InstanceFlags.ForceOpaque / RayFlags.ForceOpaque);
const LOW_24_BITS = 0xffffff;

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
const inverse = new Float64Array(12);

/** One ray's search through both levels, a candidate at a time. Batches, `RayQuery` and picks all drive this. */
export class Traversal {
  readonly candidate = new Candidate();
  /** Set the ray's origin, direction, tMin and tMax here before `start`. */
  readonly world = new TreeWalk();
  readonly object = new TreeWalk();
  private readonly triangles: TriangleTest;
  private table: StructureTable = noTable;
  private mask: number = 0;
  private rayFlags: number = 0;
  /** The ray's flags as the current instance's change them. */
  private flags: number = 0;
  private isMirrored: boolean = false;
  private instanceIndex: number = 0;

  /** @param isInclusive Edges, corners and both ends of the ray count, where DXR hits once and leaves the ends out. */
  constructor(isInclusive: boolean) {
    this.triangles = new TriangleTest(this.object, isInclusive);
  }

  /** Begins a search of a TLAS, or of one BLAS. An invalid ray finds nothing. */
  start(tree: Tree | null, table: StructureTable, flags: number, mask: number): void {
    const { world, object } = this;
    this.stop();
    const length = Math.abs(world.directionX) + Math.abs(world.directionY) + Math.abs(world.directionZ);
    const isFinite = Math.abs(world.originX + world.originY + world.originZ + world.tMin) + length < Infinity;
    if (tree === null || !(isFinite && length > 0 && world.tMin >= 0 && world.tMin <= world.tMax)) return;
    this.table = table;
    this.mask = mask;
    this.flags = this.rayFlags = flags;
    object.tMin = world.tMin;
    object.tMax = world.tMax;
    if (tree.kind !== PrimitiveKind.Instances) {
      this.enterAlone(tree);
    } else if (tree.primitiveCount === 1) {
      // The BLAS's root tests all that the TLAS's would.
      world.tree = tree;
      world.end = 1;
    } else {
      world.start(tree);
    }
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
    this.world.tree = this.object.tree = noTree;
    this.table = noTable;
  }

  private enterAlone(blas: Tree): void {
    const { world, object } = this;
    object.originX = world.originX;
    object.originY = world.originY;
    object.originZ = world.originZ;
    object.directionX = world.directionX;
    object.directionY = world.directionY;
    object.directionZ = world.directionZ;
    this.isMirrored = false;
    this.instanceIndex = -1;
    this.enter(blas);
  }

  private enterInstance(index: number): void {
    const { world, object } = this;
    const { ints, floats, words } = world.tree;
    const at = Layout.HEADER_WORDS + index * Layout.INSTANCE_WORDS;
    if (((ints[at + InstanceWord.IdAndMask] >>> 24) & this.mask) === 0) return;
    const blas = findBlas(this.table, words, at);
    const isSingular =
      (ints[at + InstanceRecordWord.Inverse] |
        ints[at + InstanceRecordWord.Inverse + 1] |
        ints[at + InstanceRecordWord.Inverse + 2]) ===
      0;
    if (blas === null || isSingular) return;

    const instanceFlags = ints[at + InstanceWord.ContributionAndFlags] >>> 24;
    let flags = this.rayFlags;
    if (!(flags & (RayFlags.ForceOpaque | RayFlags.ForceNonOpaque))) {
      flags |= (instanceFlags >> FORCE_SHIFT) & (RayFlags.ForceOpaque | RayFlags.ForceNonOpaque);
    }
    if (instanceFlags & InstanceFlags.TriangleCullDisable)
      flags &= ~(RayFlags.CullBackFacingTriangles | RayFlags.CullFrontFacingTriangles);
    this.flags = flags;
    this.isMirrored = (instanceFlags & InstanceFlags.TriangleFrontCounterclockwise) !== 0;
    this.instanceIndex = index;

    // The record's own inverse is f32, which would cost far-off hits their precision.
    invertLinear(floats, at, inverse);
    const x = world.originX - floats[at + 3];
    const y = world.originY - floats[at + 7];
    const z = world.originZ - floats[at + 11];
    object.originX = inverse[0] * x + inverse[1] * y + inverse[2] * z;
    object.originY = inverse[4] * x + inverse[5] * y + inverse[6] * z;
    object.originZ = inverse[8] * x + inverse[9] * y + inverse[10] * z;
    const { directionX, directionY, directionZ } = world;
    object.directionX = inverse[0] * directionX + inverse[1] * directionY + inverse[2] * directionZ;
    object.directionY = inverse[4] * directionX + inverse[5] * directionY + inverse[6] * directionZ;
    object.directionZ = inverse[8] * directionX + inverse[9] * directionY + inverse[10] * directionZ;
    this.enter(blas);
  }

  private enter(blas: Tree): void {
    if (
      this.flags & (blas.kind === PrimitiveKind.Triangles ? RayFlags.SkipTriangles : RayFlags.SkipProceduralPrimitives)
    )
      return;
    this.object.start(blas);
    this.triangles.isAimed = false;
  }

  private findNextBox(): boolean {
    const { object } = this;
    while (object.first < object.end)
      if (object.meetsBox(Layout.HEADER_WORDS + object.first++ * Layout.PRIMITIVE_WORDS)) return true;
    return false;
  }

  /** Makes the record just tested the candidate, unless a flag drops it. */
  private offer(): boolean {
    const { candidate, object, triangles, flags, instanceIndex } = this;
    const { ints, kind } = object.tree;
    const at = Layout.HEADER_WORDS + (object.first - 1) * Layout.PRIMITIVE_WORDS;
    const geometry = ints[at + PrimitiveWord.Geometry];
    const isOpaque =
      flags & (RayFlags.ForceOpaque | RayFlags.ForceNonOpaque)
        ? (flags & RayFlags.ForceOpaque) !== 0
        : (geometry & PrimitiveFlags.Opaque) !== 0;
    if (
      geometry & (PrimitiveFlags.Degenerate | PrimitiveFlags.Inactive) ||
      flags & (isOpaque ? RayFlags.CullOpaque : RayFlags.CullNonOpaque)
    )
      return false;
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
    candidate.primitiveIndex = ints[at + PrimitiveWord.PrimitiveIndex];
    candidate.geometryIndex = geometry & LOW_24_BITS;
    if (instanceIndex < 0) {
      candidate.instanceIndex = candidate.instanceID = candidate.instanceContribution = 0;
    } else {
      const desc = Layout.HEADER_WORDS + instanceIndex * Layout.INSTANCE_WORDS;
      candidate.instanceIndex = instanceIndex;
      candidate.instanceID = this.world.tree.ints[desc + InstanceWord.IdAndMask] & LOW_24_BITS;
      candidate.instanceContribution = this.world.tree.ints[desc + InstanceWord.ContributionAndFlags] & LOW_24_BITS;
    }
    return true;
  }
}
