import { Falloff, MapSlot } from "../../babylon/material/materialDesc.js";
import { Channel } from "../../babylon/material/opacity.js";
import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { ALL_CASTERS } from "./casterSets.js";
import * as layout from "./tableLayout.js";

const { LIGHT_QUADS, EMITTER_QUADS, EMITTER_THIN_SHIFT, ALBEDO_STEPS, VERTEX_SIZE_SHIFT, GROUP_TAG_SHIFT } = layout;

/** The numbers that the tables and their shaders share. */
export const tableConstants: ShaderModule = wgsl(
  [
    declareConstants("RT_", {
      ALL_CASTERS,
      LIGHT_QUADS,
      EMITTER_QUADS,
      EMITTER_THIN_SHIFT,
      ALBEDO_STEPS,
      VERTEX_SIZE_SHIFT,
      GROUP_TAG_SHIFT,
    }),
    declareConstants("RT_GROUP_QUAD_", layout.GroupQuad),
    declareConstants("RT_GROUP_", layout.GroupFlags),
    declareConstants("RT_VERTEX_", layout.VertexFlags),
    declareConstants("RT_VERTEX_WORDS_", layout.VERTEX_WORDS),
    declareConstants("RT_MATERIAL_QUAD_", layout.MaterialQuad),
    declareConstants("RT_MATERIAL_", layout.MaterialFlags),
    declareConstants("RT_MAP_FIELD_", layout.MapField),
    declareConstants("RT_MAP_", MapSlot),
    declareConstants("RT_CHANNEL_", Channel),
    declareConstants("RT_LIGHT_", layout.LightKind),
    declareConstants("RT_FALLOFF_", Falloff),
  ].join(""),
);
