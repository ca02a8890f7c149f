import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { NodeWatch } from "../babylon/nodeWatch.js";
import type { Numbers } from "../math/matrices.js";
import type { MeshSource } from "./meshSource.js";

/** How rays treat one mesh or instance. */
export interface MeshOptions {
  /** A ray sees the mesh if its own mask shares a bit with this. Eight bits; default 0xff. */
  mask?: number;
  /** No pick, cast or batch sees the mesh, and nothing is built for it. */
  excluded?: boolean;
  /** Picks and casts of the mesh are left to Babylon's own code. */
  stockPicking?: boolean;
}

export const defaultMeshOptions: Required<MeshOptions> = { mask: 0xff, excluded: false, stockPicking: false };

const THIN_EDITS_KEPT = 64;

/** One member of `scene.meshes`. */
export class MeshEntry {
  /** Counts edits of the thin instances. */
  thinVersion: number = 0;
  /** The first and the end of the latest edits, as a ring. */
  private thinEdits: number[] | null = null;

  /** @param order Grows along `scene.meshes`, whose order breaks ties. */
  constructor(
    readonly mesh: AbstractMesh,
    readonly source: MeshSource,
    readonly slot: number,
    readonly watch: NodeWatch,
    public order: number,
    public options: Required<MeshOptions>,
  ) {}

  get world(): Numbers {
    return this.watch.matrix.m;
  }

  /** What casts and batches see. A level of detail is only ever drawn in its master's place. */
  get isShown(): boolean {
    const { mesh } = this;
    return mesh.isEnabled() && mesh.isVisible && !mesh.isBlocked;
  }

  noteThinEdit(first: number, end: number): void {
    const at = (this.thinVersion++ % THIN_EDITS_KEPT) * 2;
    this.thinEdits ??= [];
    this.thinEdits[at] = first;
    this.thinEdits[at + 1] = end;
  }

  /** Visits the ranges, among `count` thin instances, that were written after `version`; all if that is -1. */
  forEachThinEdit(version: number, count: number, visit: (first: number, end: number) => void): void {
    if (version < 0 || this.thinVersion - version > THIN_EDITS_KEPT) return visit(0, count);
    const ranges: [number, number][] = [];
    let total = 0;
    for (let edit = version; edit < this.thinVersion; edit++) {
      const at = (edit % THIN_EDITS_KEPT) * 2;
      const range: [number, number] = [Math.max(0, this.thinEdits![at]), Math.min(count, this.thinEdits![at + 1])];
      total += Math.max(0, range[1] - range[0]);
      ranges.push(range);
    }
    if (total >= count) return visit(0, count);
    for (const [first, end] of ranges) visit(first, end);
  }
}
