// The layouts of the records in records.wgsl and surfaceRecords.wgsl, and their flags.
import { CLIP_PLANES } from "../../babylon/material/faces.js";
import { MapSlot } from "../../babylon/material/materialDesc.js";
import { recordOf } from "../../shader/records.js";
import records from "./records.wgsl";
import surfaceRecords from "./surfaceRecords.wgsl";

export const HEADER = recordOf(records, "RtTables");
export const GROUP = recordOf(surfaceRecords, "RtGroup");
export const MATERIAL = recordOf(surfaceRecords, "RtMaterial");
export const MAP = recordOf(records, "RtMap");
export const LIGHT = recordOf(records, "RtLight");
export const LAMP_NODE = recordOf(records, "RtLampNode");
export const EMITTER = recordOf(records, "RtEmitter");

/** In words from the start of a material's record: its clip planes, and the next material. */
export const CLIP_PLANES_AT = MATERIAL.words + MapSlot.Count * MAP.words;
export const MATERIAL_STRIDE = CLIP_PLANES_AT + 4 * CLIP_PLANES.length;

export enum GroupFlags {
  AlphaTested = 1,
  Blended = 2,
  /** Its back is not drawn, and does not emit. */
  OneSided = 4,
  VertexAlpha = 8,
  VertexColors = 16,
  /** Its triangles are in the list of emitters. */
  SampledEmitter = 32,
  Clipped = 64,
  Unfogged = 128,
  /** Glass. */
  Transmissive = 256,
  /** Its fronts and backs may coincide. */
  Flattened = 512,
  BlocksLight = 1024,
  /** Coloured glass, or a translucent sheet. */
  Tinting = 2048,
  /** Bright enough to be a lamp's bulb. */
  Glowing = 4096,
  /** Only where its emissive texture says so. */
  GlowMap = 8192,
  /** It glows and is not flat, so it may be around a lamp. */
  Bulb = 16384,
  /** A shadow catcher. Only the path tracer's camera rays meet it. */
  Catches = 32768,
}

/** The emission, in its brightest channel, from which a surface counts as glowing. */
export const MIN_GLOW = 0.5;
/** Above the flags is the tag of a mesh that its shader may displace, or 0. */
export const GROUP_TAG_SHIFT = 16;

/** What a vertex holds, in this order. Its size in words is stored above these bits. */
export enum VertexFlags {
  Normal = 1,
  Uv = 2,
  SecondUv = 4,
  Color = 8,
  /** Its place before skinning and morphing. */
  RestPosition = 16,
  /** Packed as a normal, with the sign of the bitangent in its lowest bit. */
  Tangent = 32,
}

export const VERTEX_WORDS = { Normal: 1, Uv: 2, SecondUv: 2, Color: 2, RestPosition: 3, Tangent: 1 };
export const VERTEX_SIZE_SHIFT = 8;

export enum MaterialFlags {
  EmissionTinted = 1,
  BaseAlphaBlended = 2,
  GlossMap = 4,
  Gamma = 8,
  BaseAlphaTested = 16,
  ColorAlpha = 32,
  /** Its glass bounds a volume, or is rough all over. */
  Solid = 64,
  Frosted = 128,
}

/** `Light.getTypeID()`. */
export enum LightKind {
  Point = 0,
  Directional = 1,
  Spot = 2,
  Hemispheric = 3,
  Rectangle = 4,
}

export enum LampFlags {
  /** These bits hold the lamps' own falloff, or 0. */
  Falloff = 3,
  /** No material has another. */
  Fixed = 4,
  Clustered = 8,
  /** A leaf that is a spot light. */
  Spot = 16,
  /** Its lamps do not all reach the same meshes. */
  Mixed = 32,
}

/** The thin instance is stored above the primitive, by this many bits. */
export const EMITTER_THIN_SHIFT = 16;

/** Entries along each side of the table of GGX's albedo. */
export const ALBEDO_STEPS = 16;
