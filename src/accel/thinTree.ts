import { BOX_SIZE, clearBox, emptyBoxes, transformBox } from "../math/bounds.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import { BoxTree } from "./boxTree.js";

/** The thin instances of one host, in the host's space, so that moving the host costs nothing. */
export class ThinTree {
  readonly tree = new BoxTree();
  readonly bounds = emptyBoxes(1);
  matrices: Float32Array = new Float32Array(0);
  private readonly meshBounds = emptyBoxes(1);
  private version: number = -1;
  private cachedHasIdentity: boolean | null = null;

  constructor(readonly entry: MeshEntry) {}

  /** Whether some instance is drawn right where the host is. */
  get hasIdentity(): boolean {
    const { matrices } = this;
    for (let at = 0; this.cachedHasIdentity === null && at < matrices.length; at += 16) {
      let i = 15;
      while (i >= 0 && matrices[at + i] === +(i % 5 === 0)) i--;
      if (i < 0) this.cachedHasIdentity = true;
    }
    return (this.cachedHasIdentity ??= false);
  }

  update(matrices: Float32Array, meshBounds: Float64Array): void {
    const { tree, entry } = this;
    const count = matrices.length / 16;
    const previousCount = this.matrices.length / 16;
    const isSameMesh = meshBounds.every((value, i) => value === this.meshBounds[i]);
    if (isSameMesh && count === previousCount && entry.thinVersion === this.version) return;
    tree.grow(count);
    const write = (first: number, end: number): void => {
      for (let i = first; i < end; i++) {
        if (i < count) transformBox(meshBounds, 0, matrices, i * 16, tree.boxes, i * BOX_SIZE);
        else clearBox(tree.boxes, i * BOX_SIZE);
        tree.noteChange(i);
      }
    };
    const keptCount = Math.min(count, previousCount);
    entry.forEachThinEdit(isSameMesh ? this.version : -1, keptCount, write);
    write(keptCount, Math.max(count, previousCount));
    this.matrices = matrices;
    this.meshBounds.set(meshBounds);
    this.version = entry.thinVersion;
    this.cachedHasIdentity = null;
    clearBox(this.bounds, 0);
    tree.bound(this.bounds);
  }
}
