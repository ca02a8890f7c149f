import type { BakedGeometry } from "../../baked/bakeData.js";

/** One drawn copy of a geometry: a mesh, an instance or a thin instance. */
export interface Use {
  /** To the world, in Babylon's order. */
  matrix: ArrayLike<number>;
  /** It needs a second place of the same size, directly to the right of the first. */
  isTwoSided: boolean;
}

/** A list of triangles that is to get lightmap coordinates. */
export interface ChartSource {
  /** For errors. */
  name: string;
  positions: Float32Array;
  normals: Float32Array | null;
  indices: Uint32Array;
  /** The mesh's own sets of coordinates. The first that is sound is used. */
  ownUvs: Float32Array[];
  uses: Use[];
}

export interface AtlasOptions {
  /** The most texels on a side of a page. */
  size: number;
  /** Without it, the density that fills one page, or as few as the charts allow. */
  texelsPerUnit?: number;
  signal?: AbortSignal;
  onProgress?(share: number): void;
}

/** Where one source's triangles are. */
export interface Layout {
  geometry: BakedGeometry;
  /** For each triangle. Those of one chart are joined in the lightmap. */
  charts: Uint32Array;
  /** A `Place` for each use. */
  places: Uint16Array;
}

/**
 * Each texel whose centre is less than a texel from a chart on both axes, and so is read with it, lies in that chart's place,
 * and is nearer to that chart than to any other.
 */
export interface AtlasPlan {
  width: number;
  height: number;
  pageCount: number;
  texelsPerUnit: number;
  /** One for each source. */
  layouts: Layout[];
}
