import { Falloff, MapSlot } from "../../babylon/material/materialDesc.js";
import { Channel } from "../../babylon/material/opacity.js";
import { declareConstants } from "../../shader/declarations.js";
import { wgsl, type ShaderModule } from "../../shader/module.js";
import { ALL_CASTERS } from "./casterSets.js";
import { MapField } from "./mapRecord.js";
import * as layout from "./tableLayout.js";

const { EMITTER_THIN_SHIFT, ALBEDO_STEPS, VERTEX_SIZE_SHIFT, GROUP_TAG_SHIFT } = layout;

/** The numbers that the tables and their shaders share. */
export const tableConstants: ShaderModule = wgsl(
  [
    declareConstants("RT_", { ALL_CASTERS, EMITTER_THIN_SHIFT, ALBEDO_STEPS, VERTEX_SIZE_SHIFT, GROUP_TAG_SHIFT }),
    declareConstants("RT_", {
      GROUP_QUADS: layout.GROUP.words / 4,
      MATERIAL_QUADS: layout.MATERIAL.words / 4,
      MAP_QUADS: layout.MAP.words / 4,
      LIGHT_QUADS: layout.LIGHT.words / 4,
      LAMP_NODE_QUADS: layout.LAMP_NODE.words / 4,
      EMITTER_QUADS: layout.EMITTER.words / 4,
      CLIP_PLANES_AT: layout.CLIP_PLANES_AT / 4,
      MATERIAL_STRIDE: layout.MATERIAL_STRIDE / 4,
    }),
    `const RT_MIN_GLOW: f32 = ${layout.MIN_GLOW};\n`,
    declareConstants("RT_GROUP_", layout.GroupFlags),
    declareConstants("RT_VERTEX_", layout.VertexFlags),
    declareConstants("RT_VERTEX_WORDS_", layout.VERTEX_WORDS),
    declareConstants("RT_MATERIAL_", layout.MaterialFlags),
    declareConstants("RT_MAP_FIELD_", MapField),
    declareConstants("RT_MAP_", MapSlot),
    declareConstants("RT_CHANNEL_", Channel),
    declareConstants("RT_LIGHT_", layout.LightKind),
    declareConstants("RT_LAMP_", layout.LampFlags),
    declareConstants("RT_FALLOFF_", Falloff),
  ].join(""),
);
