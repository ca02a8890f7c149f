// The stored form of a bake, which docs/baked-format.md describes.
import type { BakeData, BakedGeometry, Receiver } from "../bakeData.js";
import type { MeshIdentity } from "./identity.js";

/** One byte follows it, the version. */
export const MAGIC = "RTLIGHT";
export const VERSION = 1;
export const HEADER_BYTES = 8;
export const UV_UNITS = 0xffff;

/** What stands for a typed array in the JSON. */
export interface StoredArray {
  /** Of an element: 1, 2 or 4. */
  bytes: number;
  /** The bytes of a record, and so the number of planes. */
  stride: number;
  count: number;
}

export interface StoredBake extends Omit<BakeData, "receivers" | "lights"> {
  geometries: (Omit<BakedGeometry, "uvs"> & { uvs: Uint16Array })[];
  receivers: (Omit<Receiver, "mesh" | "geometry"> & { mesh: MeshIdentity; geometry: number })[];
  lights: string[];
}
