import { CapacityError } from "../../../dxr/errors.js";
import { listArrays, type AlphaMap, type HitFilter, type HitFilters } from "../../../dxr/hitFilters.js";
import { pack, recordOf } from "../../../shader/records.js";
import type { Commands } from "../commands.js";
import type { Scratch } from "../memory/scratch.js";
import { QUAD_BYTES, roundUp } from "../webgpu.js";
import anyHit from "./anyHit.wgsl";

/** A batch's filters on the GPU. */
export interface BoundFilters {
  buffer: GPUBuffer;
  firstGroupWord: number;
}

/** One buffer: the filters' arrays, which stay from batch to batch, and then this batch's records. */
export class FilterTable {
  private buffer: GPUBuffer | null = null;
  /** The byte at which each array is. */
  private places = new WeakMap<object, number>();
  private arraysEnd: number = QUAD_BYTES;

  constructor(
    private readonly commands: Commands,
    private readonly scratch: Scratch,
  ) {}

  write(filters: HitFilters): BoundFilters {
    const { commands } = this;
    const arrays = [...listArrays(filters)];
    const isMoved = !arrays.every((array) => this.places.has(array));
    if (isMoved) {
      [this.buffer, this.places, this.arraysEnd] = [null, new WeakMap(), QUAD_BYTES];
      for (const array of arrays) {
        this.places.set(array, this.arraysEnd);
        this.arraysEnd += roundUp(array.byteLength, QUAD_BYTES);
      }
    }
    const words = this.encode(filters);
    const byteLength = this.arraysEnd + words.byteLength;
    if (byteLength > commands.bindingLimit) {
      const sizes = `${byteLength} bytes, but a binding holds ${commands.bindingLimit}`;
      throw new CapacityError(`The textures and coordinates that alphaTest reads need ${sizes}`);
    }
    const buffer = this.scratch.get("filters", byteLength);
    if (buffer !== this.buffer) {
      const { places } = this;
      this.places = new WeakMap(arrays.map((array) => [array, places.get(array)!]));
      for (const array of arrays) commands.write(buffer, places.get(array)!, array);
    }
    commands.write((this.buffer = buffer), this.arraysEnd, words);
    return { buffer, firstGroupWord: byteLength / 4 - filters.length };
  }

  /** The records, and then the quad of each hit group's. */
  private encode(filters: HitFilters): Uint32Array {
    const words: number[] = [];
    const add = (parts: readonly Uint32Array[]): number => {
      const quad = this.arraysEnd / QUAD_BYTES + words.length / 4;
      for (const part of parts) words.push(...part);
      return quad;
    };
    const wordOf = (array: object | null): number => (array ? this.places.get(array)! / 4 : 0);
    const packMap = (map: AlphaMap): Uint32Array =>
      pack(recordOf(anyHit, "AlphaMap"), {
        toU: map.transform.slice(0, 3),
        toV: map.transform.slice(3),
        texels: wordOf(map.texels),
        uvs: wordOf(map.uvs),
        size: [map.width, map.height],
        wraps: [map.wrapU, map.wrapV],
        isNearest: map.isNearest,
      });
    const packFilter = (filter: HitFilter): Uint32Array =>
      pack(recordOf(anyHit, "HitFilter"), {
        ...filter,
        planes: add([new Uint32Array(Float32Array.from(filter.planes).buffer)]),
        planeCount: filter.planes.length / 4,
        maps: add(filter.maps.map(packMap)),
        mapCount: filter.maps.length,
        cornerAlphas: wordOf(filter.cornerAlphas),
        instanceAlphas: wordOf(filter.instanceAlphas),
      });
    const quads = new Map([...new Set(filters)].map((filter) => [filter, filter ? add([packFilter(filter)]) : 0]));
    return Uint32Array.from(words.concat(Array.from(filters, (filter) => quads.get(filter)!)));
  }
}
