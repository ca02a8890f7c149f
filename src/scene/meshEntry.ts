import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { NodeWatch } from "../babylon/nodeWatch.js";
import type { Numbers } from "../math/matrices.js";
import type { MeshSource } from "./meshSource.js";
import type { ThinEdits } from "./thinEdits.js";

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

/** One member of `scene.meshes`. */
export class MeshEntry {
  /** Null until its code has loaded. Until then an edit of one thin instance counts as an edit of all. */
  static createThinEdits: ((version: number) => ThinEdits) | null = null;

  /** Counts edits of the thin instances. */
  thinVersion: number = 0;
  private thinEdits: ThinEdits | undefined;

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
    (this.thinEdits ??= MeshEntry.createThinEdits?.(this.thinVersion))?.note(this.thinVersion, first, end);
    this.thinVersion++;
  }

  /** Visits the ranges, among `count` thin instances, that were written after `version`; all if that is -1. */
  forEachThinEdit(version: number, count: number, visit: (first: number, end: number) => void): void {
    if (version === this.thinVersion || this.thinEdits?.forEach(version, this.thinVersion, count, visit)) return;
    visit(0, count);
  }
}
