import { RayFlags, StructureType } from "../dxr/enums.js";
import type { AccelerationStructure } from "../dxr/rayTracingDevice.js";
import type { CpuDevice } from "./cpuDevice.js";
import { Traversal, type Candidate } from "./traversal.js";
import { treeOf } from "./tree.js";

export type { Candidate };

/** What a visitor makes of a candidate. */
export enum Verdict {
  Reject,
  /** Shortens the ray to `candidate.t`, which the visitor may have set. */
  Accept,
  Stop,
}

/** One for each walk in progress, since a visitor may start another. */
const traversals: Traversal[] = [];
let depth = 0;

/**
 * Shows `visit` what a ray meets in a CPU device's TLAS or BLAS, near boxes first, and allocates nothing. Edges,
 * corners, both ends of the ray and ties with an accepted hit all count, to within the rounding of doubles.
 * @param ray Origin, tMin, direction, tMax. A ninth number widens edges by that distance, in the BLAS's space.
 * @param visit Its argument is reused.
 * @returns The number of nodes visited.
 */
export function walkRay(
  structure: AccelerationStructure,
  ray: Float64Array,
  visit: (candidate: Candidate) => Verdict,
  mask: number = 0xff,
  flags: number = RayFlags.None,
): number {
  const tree = treeOf(structure);
  const device = structure.device as CpuDevice;
  if (structure.type === StructureType.TopLevel) device.traceable(structure);
  if (depth === traversals.length) traversals.push(new Traversal(true));
  const traversal = traversals[depth++];
  try {
    const { candidate, world, object } = traversal;
    object.tolerance = ray.length > 8 ? ray[8] : 0;
    world.steps = object.steps = 0;
    world.setRay(ray, 0);
    traversal.bind(tree, device.structureTable, flags, mask);
    traversal.start();
    while (traversal.next()) {
      const verdict = visit(candidate);
      if (verdict === Verdict.Stop) break;
      if (verdict !== Verdict.Accept) continue;
      if (!(candidate.t < world.tMax)) candidate.t = world.tMax;
      traversal.commit();
    }
    return world.steps + object.steps;
  } finally {
    traversal.release();
    depth--;
  }
}
