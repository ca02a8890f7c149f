import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Steps } from "../../device/cpu/steps.js";
import { DistanceWalk } from "../distance/distanceWalk.js";
import { PairWalk } from "../pairWalk.js";
import type { Picker } from "../picker.js";
import { clipCell, type Cell, type Point } from "./cells.js";
import { findDeepestCrossing } from "./crossing.js";
import { DepthSearch } from "./depthSearch.js";
import { areDuplicates, mayBeDuplicates } from "./duplicates.js";
import { findOverlapCell } from "./overlapCell.js";
import type { Part } from "./parts.js";
import { PartWalk } from "./partWalk.js";

/** One of the two parts of a clash. */
export interface ClashPart {
  mesh: AbstractMesh;
  /** -1 if the mesh has no thin instances. */
  thinInstanceIndex: number;
}

/** Two parts that go into each other, are the same surface in one place, or are within the clearance. */
export interface Clash {
  kind: "hard" | "duplicate" | "clearance";
  /** From `meshes`, if two sets are tested. */
  a: ClashPart;
  /** From `against`. */
  b: ClashPart;
  /** In the world: where the clash is deepest, or halfway across the gap. */
  point: Vector3;
  /** In world units. Parting them takes at least this. For a clearance it is minus their distance. */
  depth: number;
}

/** What a clash is, with the defaults filled in. */
export interface ClashRules {
  tolerance: number;
  clearance: number;
  clipPlanes: boolean;
}

/** Tests one pair of parts after another. */
export class ClashTest {
  private readonly walks: PartWalk[];
  private readonly crossings = new PairWalk();
  private readonly gaps = new DistanceWalk();

  constructor(
    picker: Picker,
    private readonly rules: ClashRules,
  ) {
    const sheets = new Map<number, Map<number, boolean>>();
    this.walks = [new PartWalk(picker, sheets), new PartWalk(picker, sheets)];
  }

  *run(partA: Part, partB: Part): Steps<Clash | null> {
    const { walks, rules, gaps } = this;
    const [a, b] = walks;
    if (!a.enter(partA) || !b.enter(partB)) return null;
    const origin = [partA.matrix[12], partA.matrix[13], partA.matrix[14]];
    b.setOrigin(origin);
    const rounding = a.rounding + b.rounding;
    const tolerance = rules.tolerance + rounding;
    const slack = rounding / 4;
    const cell = findOverlapCell(walks, tolerance, slack);
    const mayBeSame = mayBeDuplicates(a, b);
    if (!cell && !mayBeSame && rules.clearance === 0) return null;

    for (const walk of walks) walk.loadTree();
    const isDuplicate = mayBeSame && (yield* areDuplicates(a, b));
    const describe = (kind: Clash["kind"], point: Vector3, depth: number): Clash => {
      const [a, b] = [partA, partB].map(({ entry, thinIndex }) => ({ mesh: entry.mesh, thinInstanceIndex: thinIndex }));
      return { kind: isDuplicate ? "duplicate" : kind, a, b, point, depth };
    };
    // However thin duplicates are, they are reported with their depth.
    const deepest = cell && (yield* this.findDeepest(cell, isDuplicate ? rounding : tolerance, slack));
    if (deepest?.point) {
      return describe("hard", Vector3.FromArray(deepest.point).addInPlace(Vector3.FromArray(origin)), deepest.depth);
    }
    // A gap that is meant to be the clearance is enough.
    const reach = isDuplicate ? rounding : rules.clearance - rounding;
    if (reach < 0) return null;
    for (const walk of walks) walk.rest(rules.clipPlanes);
    gaps.reset(reach);
    gaps.run(a, b);
    if (!gaps.endA.mesh) return null;
    const middle = Vector3.Center(Vector3.FromArray(gaps.endA.point), Vector3.FromArray(gaps.endB.point));
    return describe("clearance", middle, isDuplicate ? 0 : 0 - gaps.distance);
  }

  private *findDeepest(overlap: Cell, tolerance: number, slack: number): Steps<{ point: Point | null; depth: number }> {
    const { walks } = this;
    const { clipPlanes } = this.rules;
    let cell: Cell | null = overlap;
    for (const walk of clipPlanes ? walks : []) {
      walk.rest(true);
      for (const plane of walk.clipper!.meshPlanes) cell &&= clipCell(cell, plane, slack);
    }
    const search = new DepthSearch(walks, tolerance, slack);
    if (!cell) return search;
    yield* search.run(cell);
    for (const walk of walks) walk.rest(clipPlanes);
    findDeepestCrossing(this.crossings, walks[0], walks[1], search);
    return search;
  }
}
