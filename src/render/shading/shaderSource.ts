import { Falloff, MapSlot } from "../../babylon/material/materialDesc.js";
import { Channel } from "../../babylon/material/opacity.js";
import { declareConstants } from "../../shader/declarations.js";
import ambient from "./ambient.wgsl";
import anyHit from "./anyHit.wgsl";
import bsdf from "./bsdf.wgsl";
import { ALL_CASTERS } from "../scene/casterSets.js";
import directLight from "./directLight.wgsl";
import equalArea from "../scene/equalArea.wgsl";
import hit from "./hit.wgsl";
import lights from "./lights.wgsl";
import path from "./path.wgsl";
import random from "./random.wgsl";
import sky from "./sky.wgsl";
import * as layout from "../scene/tableLayout.js";
import tables from "../scene/tables.wgsl";

const { LIGHT_QUADS, EMITTER_QUADS, EMITTER_THIN_SHIFT, ALBEDO_STEPS, VERTEX_SIZE_SHIFT, GROUP_TAG_SHIFT } = layout;

/** What shadow rays need, beside the traversal and the bindings. It defines the traversal's `rtAnyHit`. */
export function tracingSource(hasAlpha: boolean): string {
  return [
    `const RT_HAS_ALPHA = ${hasAlpha};`,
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
    random,
    tables,
    anyHit,
    lights,
  ].join("\n");
}

/** What shading a hit needs on top of that. */
export const shadingSource: string = [equalArea, sky, hit, bsdf, ambient, directLight, path].join("\n");
