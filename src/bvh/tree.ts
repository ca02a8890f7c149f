import { HeaderWord, Layout, nodesOffset, type PrimitiveKind } from "./layout.js";
import type { Primitives } from "./primitives.js";

let lastRevision = 0;

/** A BVH's words in CPU memory, seen as each type that they hold. */
export class Tree {
  readonly floats: Float32Array;
  /** As a child word, a leaf is negative here. */
  readonly ints: Int32Array;
  /** The word at which node 0 starts. */
  readonly nodesAt: number;
  /** The lane of each instance of a TLAS; kept from the first update on. */
  lanes: Int32Array | null = null;
  /** Whether a TLAS's records hold their inverse transforms. */
  hasInverses: boolean = false;
  /** Names these exact words among all trees, so that workers can keep copies. */
  revision: number = ++lastRevision;
  /** Batches that still need the words as they are. */
  readers: number = 0;

  /** @param primitives What the slots of a BLAS refer to. Null for a TLAS, and for a BLAS in the stored layout. */
  constructor(
    readonly kind: PrimitiveKind,
    readonly primitiveCount: number,
    readonly words: Uint32Array<ArrayBuffer>,
    public primitives: Primitives | null = null,
  ) {
    this.floats = new Float32Array(words.buffer, words.byteOffset, words.length);
    this.ints = new Int32Array(words.buffer, words.byteOffset, words.length);
    this.nodesAt = nodesOffset(kind, primitiveCount, primitives !== null);
  }

  get nodeCount(): number {
    return this.ints[HeaderWord.NodeCount];
  }

  /** The words up to the last node. */
  get usedWords(): number {
    return this.nodesAt + this.nodeCount * Layout.NODE_WORDS;
  }

  /** Levels of nodes. */
  get depth(): number {
    return this.levelEnds.indexOf(this.nodeCount) + 1;
  }

  /** Level l ends before node `levelEnds[l]`. Levels past the last repeat the node count. */
  get levelEnds(): Uint32Array {
    return this.words.subarray(HeaderWord.LevelEnds, Layout.HEADER_WORDS);
  }

  /** The words between the header and the nodes: the first corner of each primitive, or else the records. */
  get slots(): Int32Array {
    return this.ints.subarray(Layout.HEADER_WORDS, this.nodesAt);
  }

  boundsMin(axis: number): number {
    return this.floats[HeaderWord.BoundsMin + axis];
  }

  boundsMax(axis: number): number {
    return this.floats[HeaderWord.BoundsMax + axis];
  }

  /** Writes the header's counts. */
  setNodeCount(nodeCount: number): void {
    this.ints[HeaderWord.PrimitiveCount] = this.primitiveCount;
    this.ints[HeaderWord.NodeCount] = nodeCount;
  }

  /** Ends a level after the nodes that there are now. */
  endLevel(level: number): void {
    this.ints[HeaderWord.LevelEnds + level] = this.nodeCount;
  }

  /** The tree whose words to change in place of this one's: itself, unless a batch is reading it. */
  edit(): Tree {
    if (this.readers > 0) return this.copy();
    this.revision = ++lastRevision;
    return this;
  }

  /** A copy of the first `length` words. It shares the primitives. */
  copy(length: number = this.words.length): Tree {
    const words = new Uint32Array(length);
    words.set(this.words.subarray(0, this.usedWords));
    return Object.assign(new Tree(this.kind, this.primitiveCount, words, this.primitives), {
      hasInverses: this.hasInverses,
    });
  }
}
