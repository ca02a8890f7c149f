import { RayFlags } from "../dxr/enums.js";
import * as hitLayout from "../dxr/hits.js";
import { RAY_FLOATS, type TraceOptions } from "../dxr/rays.js";
import { Traversal } from "./traversal.js";
import type { StructureTable, Tree } from "./tree.js";

const { HIT_WORDS } = hitLayout;
const { FrontFace, BackFace } = hitLayout.HitKind;
const { T, U, V, PrimitiveIndex, GeometryIndex, InstanceIndex, InstanceId, ContributionAndKind } = hitLayout.HitWord;

const traversal = new Traversal(false);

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
  const flags = options.flags | RayFlags.SkipProceduralPrimitives;
  for (let ray = 0, at = 0; ray < rays.length; ray += RAY_FLOATS, at += HIT_WORDS) {
    world.setRay(rays, ray);
    traversal.start(tlas, table, flags, options.mask);
    let isHit = false;
    while (traversal.next()) {
      traversal.commit();
      isHit = true;
    }
    floats[at + T] = isHit ? candidate.t : -1;
    if (!isHit) {
      for (let word = U; word < HIT_WORDS; word++) hits[at + word] = 0;
      continue;
    }
    floats[at + U] = candidate.u;
    floats[at + V] = candidate.v;
    hits[at + PrimitiveIndex] = candidate.primitiveIndex;
    hits[at + GeometryIndex] = candidate.geometryIndex;
    hits[at + InstanceIndex] = candidate.instanceIndex;
    hits[at + InstanceId] = candidate.instanceID;
    hits[at + ContributionAndKind] =
      candidate.instanceContribution | ((candidate.frontFace ? FrontFace : BackFace) << 24);
  }
  traversal.release();
}
