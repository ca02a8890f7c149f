import { RayFlags } from "../../dxr/enums.js";
import { HIT_WORDS, HitKind, HitWord } from "../../dxr/hits.js";
import { RAY_FLOATS, type TraceOptions } from "../../dxr/rays.js";
import { acceptsHit } from "./anyHit.js";
import { Candidate, Traversal } from "./traversal.js";
import type { StructureTable } from "./structureTable.js";
import type { Tree } from "../../bvh/tree.js";

const traversal = new Traversal();
const accepted = new Candidate();

/** Traces each ray into its hit record. The two may share their memory. */
export function traceBatch(
  tlas: Tree | null,
  table: StructureTable,
  rays: Float32Array,
  hits: Int32Array,
  options: Required<TraceOptions>,
): void {
  const { candidate, world } = traversal;
  const { filters } = options;
  // With no filter, the last candidate is the hit.
  const hit = filters ? accepted : candidate;
  const floats = new Float32Array(hits.buffer, hits.byteOffset, hits.length);
  traversal.bind(tlas, table, options.flags | RayFlags.SkipProceduralPrimitives, options.mask);
  for (let ray = 0, at = 0; ray < rays.length; ray += RAY_FLOATS, at += HIT_WORDS) {
    world.setRay(rays, ray);
    traversal.start();
    let isHit = false;
    while (traversal.next()) {
      if (filters) {
        const filter = filters[candidate.instanceContribution + candidate.geometryIndex];
        if (filter && !acceptsHit(filter, candidate, world)) continue;
        hit.copy(candidate);
      }
      traversal.commit();
      isHit = true;
    }
    floats[at + HitWord.T] = isHit ? hit.t : -1;
    if (!isHit) {
      for (let word = HitWord.U; word < HIT_WORDS; word++) hits[at + word] = 0;
      continue;
    }
    floats[at + HitWord.U] = hit.u;
    floats[at + HitWord.V] = hit.v;
    hits[at + HitWord.PrimitiveIndex] = hit.primitiveIndex;
    hits[at + HitWord.GeometryIndex] = hit.geometryIndex;
    hits[at + HitWord.InstanceIndex] = hit.instanceIndex;
    hits[at + HitWord.InstanceId] = hit.instanceID;
    hits[at + HitWord.ContributionAndKind] =
      hit.instanceContribution | ((hit.frontFace ? HitKind.FrontFace : HitKind.BackFace) << 24);
  }
  traversal.release();
}
