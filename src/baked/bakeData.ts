// What a bake consists of. The baker makes it, a file holds it, and `BakedLighting` draws it.
import type { Light } from "@babylonjs/core/Lights/light.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";

/** A geometry as it is drawn with a lightmap. Its faces keep their order and their corners'. */
export interface BakedGeometry {
  /** For each new vertex, the mesh's own that it copies. Null if no vertex had to be split. */
  sourceVertices: Uint32Array | null;
  /** Null if `sourceVertices` is. */
  indices: Uint32Array | null;
  /** Two for each vertex, from 0 to 1 over a place. They are multiples of 1 / 65535, so a file holds them exactly. */
  uvs: Float32Array;
}

/** The numbers of a place: a rectangle of whole texels on a page. */
export enum Place {
  X,
  Y,
  Width,
  Height,
  Page,
  Size,
}

/** A mesh or an `InstancedMesh` that has a lightmap. */
export interface Receiver {
  mesh: AbstractMesh;
  /** The same for all receivers that share one of Babylon's geometries. */
  geometry: BakedGeometry;
  /** The light of the back faces is in a second rectangle, one width to the right. The same for a mesh and its instances. */
  isTwoSided: boolean;
  /** One `Place`, or one for each thin instance. */
  places: Uint16Array;
}

/** The faces of a probe's ambient cube are +x, -x, +y, -y, +z and -z. */
export const PROBE_FACES = 6;

/** The light of all meshes that have no lightmap. Probes are in order of x, then y, then z. */
export interface ProbeGrid {
  /** The first probe, in the world. */
  origin: [number, number, number];
  spacing: [number, number, number];
  /** At least two each. */
  counts: [number, number, number];
  /** Four halves for each face of each probe, as a texel of `BakeData.light`. */
  light: Uint16Array;
  /**
   * For each face of each probe, how far the way is free along its axis, in 255ths of the spacing, rounded up. 255 also stands for
   * more. All six are 0 if the probe is inside a solid.
   */
  reach: Uint8Array;
}

export interface BakeData {
  /** With only occlusion, the colours are zero, and a material keeps its own ambient light, scaled by the open share. */
  isOcclusionOnly: boolean;
  /** Each vertex has a texel of its own, at its uv, and values are interpolated between vertices. */
  isPerVertex: boolean;
  width: number;
  height: number;
  pageCount: number;
  /**
   * Four halves for each texel, page after page; row 0 is at v = 0. The colour, times `scale`, is the irradiance over pi at the
   * smooth normal: all the diffuse light of the sky, of emitters, of bounces and of `lights`, with the material's own factors for
   * the sky and the lights in it. The fourth is the open share: how much of the cosine-weighted hemisphere sees the sky.
   */
  light: Uint16Array;
  scale: number;
  /**
   * Four bytes for each texel: the mean direction that the light comes from, in the world, normalised and mapped from [-1, 1]
   * to [0, 255]. The fourth is unused. Null if no receiver has a normal map.
   */
  directions: Uint8Array | null;
  receivers: Receiver[];
  /** Those whose direct light is in the bake. Hemispheric lights are a part of the sky, and are always listed. */
  lights: Light[];
  probes: ProbeGrid | null;
}
