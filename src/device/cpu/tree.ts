import { HeaderWord, NODE_WORDS, nodesOffset, type PrimitiveKind } from "../../bvh/layout.js";

let lastRevision = 0;

/** A structure's words in CPU memory, seen as each type that they hold. */
export class Tree {
  readonly floats: Float32Array;
  /** As a child word, a leaf is negative here. */
  readonly ints: Int32Array;
  /** The word at which node 0 starts. */
  readonly nodesAt: number;
  /** Where each input primitive's record, or each instance's box, is; kept from the first update on. */
  slots: Int32Array | null = null;
  /** Whether a TLAS's records hold their inverse transforms. */
  hasInverses: boolean = false;
  /** Names these exact words among all trees, so that workers can keep copies. */
  revision: number = ++lastRevision;
  /** Batches that still need the words as they are. */
  readers: number = 0;

  constructor(
    readonly kind: PrimitiveKind,
    readonly primitiveCount: number,
    readonly words: Uint32Array<ArrayBuffer>,
  ) {
    this.floats = new Float32Array(words.buffer, words.byteOffset, words.length);
    this.ints = new Int32Array(words.buffer, words.byteOffset, words.length);
    this.nodesAt = nodesOffset(kind, primitiveCount);
  }

  get nodeCount(): number {
    return this.ints[HeaderWord.NodeCount];
  }

  /** The words up to the last node. */
  get usedWords(): number {
    return this.nodesAt + this.nodeCount * NODE_WORDS;
  }

  /** The tree to change in place of this one: itself, unless a batch is reading it. */
  edit(): Tree {
    if (this.readers > 0) return this.copy();
    this.revision = ++lastRevision;
    return this;
  }

  /** A copy of the first `length` words. */
  copy(length: number = this.words.length): Tree {
    const words = new Uint32Array(length);
    words.set(this.words.subarray(0, this.usedWords));
    return Object.assign(new Tree(this.kind, this.primitiveCount, words), { hasInverses: this.hasInverses });
  }
}

/** A device's structures by slot: what resolves the BLAS addresses in a TLAS. */
export type StructureTable = readonly ({ readonly address: number; readonly contents: Tree | null } | undefined)[];
