import { MAX_STRUCTURES, STRUCTURE_BIT } from "../common/addresses.js";
import * as layout from "../../bvh/layout.js";
import { CandidateType, CommittedStatus, InstanceFlags, RayFlags } from "../../dxr/enums.js";
import { HitKind } from "../../dxr/hits.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { WrapMode } from "../../math/alphaSampler.js";
import { declareConstants } from "../../shader/declarations.js";
import { PLANE_PADDING, Quads, RecordBits } from "./codec/layout.js";

/** The binary layout, with offsets in quads. */
export const layoutConstants: ShaderModule = wgsl(
  declareConstants("RT_", {
    MAX_STRUCTURES,
    STRUCTURE_BIT,
    maxDepth: layout.MAX_DEPTH,
    headerQuads: Quads.Header,
    headerLevelEnds: layout.HeaderWord.LevelEnds / 4,
    nodeQuads: Quads.Node,
    nodeX: layout.NodeWord.MinX / 4,
    nodeY: layout.NodeWord.MinY / 4,
    nodeZ: layout.NodeWord.MinZ / 4,
    nodeChildren: layout.NodeWord.Children / 4,
    primitiveQuads: Quads.Primitive,
    pairQuads: Quads.Pair,
    instanceQuads: Quads.Instance,
    instanceInverse: layout.InstanceRecordWord.Inverse / 4,
    leafBit: layout.LEAF_BIT,
    leafCountShift: layout.LEAF_COUNT_SHIFT,
    leafFirstMask: layout.LEAF_FIRST_MASK,
    maxLeafSize: layout.MAX_LEAF_SIZE,
    emptyChild: layout.EMPTY_CHILD,
  }) +
    declareConstants("RT_KIND_", layout.PrimitiveKind) +
    declareConstants("RT_PRIMITIVE_", { ...layout.PrimitiveFlags, ...RecordBits }) +
    declareConstants("RT_INSTANCE_", InstanceFlags) +
    `const RT_EMPTY_BOUND: f32 = ${layout.EMPTY_BOUND.toExponential()};\n` +
    `const RT_PLANE_PADDING: f32 = ${PLANE_PADDING.toExponential()};\n` +
    `const RT_BOX_PADDING: f32 = ${layout.BOX_PADDING.toExponential()};\n`,
);

export const rayConstants: ShaderModule = wgsl(
  declareConstants("RAY_FLAG_", RayFlags) + declareConstants("HIT_KIND_", HitKind),
);

export const wrapModes: ShaderModule = wgsl(declareConstants("WRAP_", WrapMode));

export const queryConstants: ShaderModule = wgsl(
  declareConstants("COMMITTED_", CommittedStatus) + declareConstants("CANDIDATE_", CandidateType),
);
