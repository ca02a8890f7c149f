import { RayFlags } from "../../dxr/enums.js";
import { HIT_WORDS, HitKind, HitWord } from "../../dxr/hits.js";
import { RAY_FLOATS, type TraceOptions } from "../../dxr/rays.js";
import { Traversal } from "./traversal.js";
import type { StructureTable } from "./structureTable.js";
import type { Tree } from "../../bvh/tree.js";

const traversal = new Traversal();

/** Traces each ray into its hit record. The two may share their memory. */
export function traceBatch(
  tlas: Tree | null,
  table: StructureTable,
  rays: Float32Array,
  hits: Int32Array,
  options: Required<TraceOptions>,
): void {
  const { candidate, world } = traversal;
  const floats = new Float32Array(hits.buffer, hits.byteOffset, hits.length);
  traversal.bind(tlas, table, options.flags | RayFlags.SkipProceduralPrimitives, options.mask);
  for (let ray = 0, at = 0; ray < rays.length; ray += RAY_FLOATS, at += HIT_WORDS) {
    world.setRay(rays, ray);
    traversal.start();
    let isHit = false;
    while (traversal.next()) {
      traversal.commit();
      isHit = true;
    }
    floats[at + HitWord.T] = isHit ? candidate.t : -1;
    if (!isHit) {
      for (let word = HitWord.U; word < HIT_WORDS; word++) hits[at + word] = 0;
      continue;
    }
    floats[at + HitWord.U] = candidate.u;
    floats[at + HitWord.V] = candidate.v;
    hits[at + HitWord.PrimitiveIndex] = candidate.primitiveIndex;
    hits[at + HitWord.GeometryIndex] = candidate.geometryIndex;
    hits[at + HitWord.InstanceIndex] = candidate.instanceIndex;
    hits[at + HitWord.InstanceId] = candidate.instanceID;
    hits[at + HitWord.ContributionAndKind] =
      candidate.instanceContribution | ((candidate.frontFace ? HitKind.FrontFace : HitKind.BackFace) << 24);
  }
  traversal.release();
}
