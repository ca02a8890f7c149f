// The records in `rtTable`, for TypeScript and shaders alike. Offsets are in quads.

/** One for each hit group. */
export enum GroupQuad {
  /** The mesh's id, `GroupFlags`, the material's index, and the mesh's own alpha as a float. */
  State = 0,
  /** In words: the indices (0 if none), the vertices, the thin instances' colours (0 if none); then `VertexFlags`. */
  Vertices = 1,
  /** Three columns that turn normals into the BLAS's space, and the instance's colour in their last lanes. */
  NormalMatrix = 2,
  Count = 5,
}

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
  /** The mesh brings its own, so a normal map's frame does not turn with the texture. */
  Tangents = 128,
  /** Glass. */
  Transmissive = 256,
  /** Its fronts and backs may coincide. */
  Flattened = 512,
  BlocksLight = 1024,
}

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
}

export const VERTEX_WORDS = { Normal: 1, Uv: 2, SecondUv: 2, Color: 2, RestPosition: 3 };
export const VERTEX_SIZE_SHIFT = 8;

export enum MaterialQuad {
  /** `MaterialFlags`, a bit for each map in use, the default falloff, and the scale of lights as a float. */
  State = 0,
  /** Alpha, its cut-off, transmission and metalness. */
  Alpha = 1,
  /** With metalness. */
  Base = 2,
  /** With roughness. */
  Emission = 3,
  /** f0, then f90. */
  Reflectance = 4,
  NormalScale = 5,
  /** With the scale of the environment. */
  Ambient = 6,
  GammaBias = 7,
  GammaLimit = 8,
  /** Two for each map: the rows of its matrix, with the tile's place and then `MapFlags` in the last lanes. */
  Maps = 9,
  /** Six, of which those not in use are zero. */
  ClipPlanes = 23,
  Count = 29,
}

export enum MaterialFlags {
  EmissionTinted = 1,
  BaseAlphaBlended = 2,
  GlossMap = 4,
  Gamma = 8,
  BaseAlphaTested = 16,
  ColorAlpha = 32,
}

/** The shifts of a map's fields. */
export enum MapField {
  WrapU = 0,
  WrapV = 2,
  IsSecondUv = 4,
  IsNearest = 5,
  Channel = 8,
  Size = 16,
}

export const LIGHT_QUADS = 6;

/** `Light.getTypeID()`. */
export enum LightKind {
  Point = 0,
  Directional = 1,
  Spot = 2,
  Hemispheric = 3,
  Rectangle = 4,
}

/** A corner and the running share of all power; an edge and the group; an edge, the primitive and its thin instance. */
export const EMITTER_QUADS = 3;
/** The thin instance is stored above the primitive, by this many bits. */
export const EMITTER_THIN_SHIFT = 16;

/** Entries along each side of the table of GGX's albedo. */
export const ALBEDO_STEPS = 16;
