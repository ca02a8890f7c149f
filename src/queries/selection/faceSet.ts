import { geometryIndexOf, primitiveIndexOf } from "../../bvh/primitives.js";
import type { Tree } from "../../bvh/tree.js";
import { findOutOfRange } from "../../math/indices.js";
import { countSegments, stepOf } from "../../scene/lines.js";
import type { Shape } from "../../scene/shape.js";
import { countTriangles, FillMode, isLines } from "../../scene/topology.js";

/** Babylon's numbers for some faces, by submesh and then by face. */
export interface FaceIds {
  faceIds: Uint32Array;
  subMeshIds: Uint32Array;
}

/** A shape's faces are numbered through all its parts. */
interface Numbering {
  /** The number of each part's first face, and then the count. */
  readonly starts: number[];
  /** Whether every triangle counts, as of that version of the shape. */
  isFlawless: boolean;
  version: number;
}

const numberings = new WeakMap<Shape, Numbering>();

/** Some of the faces of one shape, as a bit for each. */
export class FaceSet {
  private shape!: Shape;
  private numbering!: Numbering;
  private bits = new Int32Array(0);
  private count: number = 0;
  private firstWord: number = 0;
  private lastWord: number = -1;

  /** Whether faces can be added without a look at their corners. */
  get isFlawless(): boolean {
    const { shape, numbering } = this;
    if (numbering.version !== shape.version) {
      numbering.version = shape.version;
      numbering.isFlawless = isFlawless(shape);
    }
    return numbering.isFlawless;
  }

  /** The set must be empty. */
  enter(shape: Shape): void {
    if (!numberings.has(shape)) {
      const starts = [0];
      for (const part of shape.parts) {
        starts.push(starts[starts.length - 1] + (isLines(part.topology) ? countSegments(part) : countTriangles(part)));
      }
      numberings.set(shape, { starts, isFlawless: false, version: -1 });
    }
    this.shape = shape;
    this.numbering = numberings.get(shape)!;
    const words = (this.numbering.starts[shape.parts.length] + 31) >> 5;
    if (words > this.bits.length) this.bits = new Int32Array(Math.max(words, 2 * this.bits.length));
    this.firstWord = words;
  }

  /** Adds one that is not there yet. */
  add(partIndex: number, index: number): void {
    const face = this.numbering.starts[partIndex] + index;
    const word = face >> 5;
    this.bits[word] |= 1 << face;
    this.count++;
    if (word < this.firstWord) this.firstWord = word;
    if (word > this.lastWord) this.lastWord = word;
  }

  addSlots(tree: Tree, first: number, end: number): void {
    for (let slot = first; slot < end; slot++) {
      const partIndex = geometryIndexOf(tree, slot);
      this.add(partIndex, primitiveIndexOf(tree, slot, partIndex));
    }
  }

  addAll(): void {
    const count = (this.count = this.numbering.starts[this.shape.parts.length]);
    this.firstWord = 0;
    this.lastWord = (count - 1) >> 5;
    this.bits.fill(-1, 0, this.lastWord)[this.lastWord] = -1 >>> -count;
  }

  /** Empties the set. Null if it was empty. */
  take(): FaceIds | null {
    const { shape, bits, count, lastWord } = this;
    if (count === 0) return null;
    const { starts } = this.numbering;
    const faceIds = new Uint32Array(count);
    const subMeshIds = new Uint32Array(count);
    let partIndex = -1, partStart = 0, partEnd = 0, firstId = 0, subMeshId = 0, isList = false; // prettier-ignore
    for (let word = this.firstWord, at = 0; word <= lastWord; bits[word++] = 0) {
      for (let left = bits[word]; left !== 0; left &= left - 1) {
        const face = 32 * word + 31 - Math.clz32(left & -left);
        while (face >= partEnd) {
          const part = shape.parts[++partIndex];
          partStart = partEnd;
          partEnd = starts[partIndex + 1];
          firstId = Math.floor(part.start / (isLines(part.topology) ? stepOf(part) : 3));
          subMeshId = part.subMeshId;
          isList = part.topology === FillMode.Triangles || isLines(part.topology);
        }
        faceIds[at] = firstId + (isList ? face - partStart : shape.faceOf(partIndex, face - partStart));
        subMeshIds[at++] = subMeshId;
      }
    }
    this.count = 0;
    this.lastWord = -1;
    return { faceIds, subMeshIds };
  }
}

/** False if there are strips, which have joins, or indices out of range, or coordinates that are not finite. */
function isFlawless({ parts, data, vertices: { positions, stride } }: Shape): boolean {
  let sum = 0;
  for (let at = 0; at < stride * data.vertexCount; at += stride)
    sum += positions[at] + positions[at + 1] + positions[at + 2];
  if (!Number.isFinite(sum) || parts.some(({ topology }) => topology !== FillMode.Triangles)) return false;
  return data.indexCount === 0 || findOutOfRange(data.indices, data.indexCount, data.vertexCount) < 0;
}
