import { MAX_STRUCTURES, STRUCTURE_BIT } from "../common/addresses.js";
import * as layout from "../../bvh/layout.js";
import { CandidateType, CommittedStatus, InstanceFlags, RayFlags } from "../../dxr/enums.js";
import { HitKind } from "../../dxr/hits.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { declareConstants } from "../../shader/declarations.js";

const { NodeWord, HeaderWord, InstanceRecordWord } = layout;

/** The binary layout, with offsets in quads. */
export const layoutConstants: ShaderModule = wgsl(
  declareConstants("RT_", {
    MAX_STRUCTURES,
    STRUCTURE_BIT,
    maxDepth: layout.MAX_DEPTH,
    headerQuads: layout.HEADER_WORDS / 4,
    headerMin: HeaderWord.BoundsMin / 4,
    headerMax: HeaderWord.BoundsMax / 4,
    headerLevelEnds: HeaderWord.LevelEnds / 4,
    nodeQuads: layout.NODE_WORDS / 4,
    nodeX: NodeWord.MinX / 4,
    nodeY: NodeWord.MinY / 4,
    nodeZ: NodeWord.MinZ / 4,
    nodeChildren: NodeWord.Children / 4,
    primitiveQuads: layout.PRIMITIVE_WORDS / 4,
    instanceQuads: layout.INSTANCE_WORDS / 4,
    instanceInverse: InstanceRecordWord.Inverse / 4,
    leafBit: layout.LEAF_BIT,
    leafCountShift: layout.LEAF_COUNT_SHIFT,
    leafFirstMask: layout.LEAF_FIRST_MASK,
    maxLeafSize: layout.MAX_LEAF_SIZE,
    emptyChild: layout.EMPTY_CHILD,
  }) +
    declareConstants("RT_KIND_", layout.PrimitiveKind) +
    declareConstants("RT_PRIMITIVE_", layout.PrimitiveFlags) +
    declareConstants("RT_INSTANCE_", InstanceFlags) +
    `const RT_EMPTY_BOUND: f32 = ${layout.EMPTY_BOUND.toExponential()};\n` +
    `const RT_BOX_PADDING: f32 = ${layout.BOX_PADDING.toExponential()};\n`,
);

export const rayConstants: ShaderModule = wgsl(
  declareConstants("RAY_FLAG_", RayFlags) + declareConstants("HIT_KIND_", HitKind),
);

export const queryConstants: ShaderModule = wgsl(
  declareConstants("COMMITTED_", CommittedStatus) + declareConstants("CANDIDATE_", CandidateType),
);
