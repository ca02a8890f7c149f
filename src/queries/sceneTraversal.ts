import type { Mesh } from "@babylonjs/core/Meshes/mesh.pure.js";
import type { BoxProbe } from "../accel/boxTree.js";
import type { ThinTree } from "../accel/thinTree.js";
import { thinMatricesOf } from "../babylon/thinInstances.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { MeshSource } from "../scene/meshSource.js";
import type { Shape } from "../scene/shape.js";
import type { Picker } from "./picker.js";
import { SurfaceHit } from "./pickingInfo.js";
import { Query } from "./query.js";

/**
 * The traversal under every pick, cast and spatial query: the top level, the filters, thin instances and edited
 * submeshes. A subclass tests the boxes and the triangles. A callback that starts a query gets a traversal of its own.
 */
export abstract class SceneTraversal {
  readonly query = new Query();
  /** The mesh and thin instance that are being visited, and the triangle that is being tested. */
  readonly surface = new SurfaceHit();
  /** For queries that keep one triangle. Its `mesh` is null until there is one. */
  readonly best = new SurfaceHit();
  /** Of the mesh that is being visited. */
  entry: MeshEntry | null = null;
  /** Boxes beyond this are skipped. Hits lower it, and below zero the traversal is over. */
  tMax: number = NaN;
  /** Boxes tested and nodes visited. */
  steps: number = 0;
  /** Checks all submeshes for edits on entering a mesh, for a query that does not call `checkPart`. */
  checksAllParts: boolean = false;
  /** Only then may it rebuild or refit BVHs, since no other traversal is in them. */
  protected isOutermost: boolean = false;
  /** The exception: a mesh whose thin instances an outer traversal is visiting. */
  protected busyEntry: MeshEntry | null = null;
  /** Whether `checkPart` has met an edited submesh, so that the shape must be read and visited again. */
  protected isStale: boolean = false;
  /** Tests boxes in the world, and calls `visitSlot`. */
  protected abstract readonly worldProbe: BoxProbe;
  /** Tests boxes in the current mesh's space, and calls `visitThinInstance`. */
  protected abstract readonly meshProbe: BoxProbe;
  private thinMatrices: Float32Array | null = null;

  constructor(protected readonly picker: Picker) {}

  /** Drops every reference into the scene. */
  end(): void {
    const { surface, best, query } = this;
    this.picker.depth--;
    surface.mesh = surface.shape = best.mesh = best.shape = this.entry = this.busyEntry = this.thinMatrices = null;
    query.predicate = query.filter = query.trianglePredicate = null;
  }

  /** Moves the query into a mesh's space. False skips the mesh. */
  protected abstract enterMesh(entry: MeshEntry): boolean;

  /** Moves it on into the space of one of that mesh's thin instances. False skips the instance. */
  protected abstract enterThinInstance(matrices: Float32Array, index: number): boolean;

  /** Tests the triangles, in the space that was entered last. */
  protected abstract visitShape(shape: Shape): void;

  protected visitScene(): void {
    const { unbounded, unboundedLines } = this.picker.pickTree;
    this.visitTopLevel();
    if (unbounded.size > 0) this.visitUnbounded(unbounded);
    if (unboundedLines.size > 0 && this.query.isPick) this.visitUnbounded(unboundedLines);
  }

  protected visitTopLevel(): void {
    this.picker.pickTree.tree.trace(this.worldProbe);
  }

  protected visitSlot(slot: number, isInTree: boolean): void {
    const entry = this.picker.model.entries[slot];
    if (entry && this.query.sees(entry)) this.visitMesh(entry, isInTree);
  }

  /** @param isInTree The top level has a box for the mesh, and so a BVH of any thin instances. */
  visitMesh(entry: MeshEntry, isInTree: boolean): void {
    const { mesh, source } = entry;
    if (!source.isCurrentAt(this.checksAllParts ? -1 : 0)) this.readSource(source);
    this.entry = entry;
    if (!this.enterMesh(entry)) return;
    const { thinTrees } = this.picker.pickTree;
    const thinTree = thinTrees.size > 0 ? thinTrees.get(entry.slot) : undefined;
    if (isInTree && !thinTree) return this.visitInstance(-1);
    const seesThinInstances = !this.query.isPick || (mesh as Mesh).thinInstanceEnablePicking;
    this.visitInstances(seesThinInstances ? (thinTree?.matrices ?? thinMatricesOf(mesh)) : null, thinTree);
  }

  /** With no `matrices` the host stands for its thin instances, if one of them is drawn where it is. */
  protected visitInstances(matrices: Float32Array | null, thinTree: ThinTree | undefined): void {
    this.thinMatrices = matrices;
    if (!matrices) {
      if (!thinTree || thinTree.hasIdentity) this.visitInstance(-1);
    } else if (thinTree) {
      if (this.isOutermost && this.entry !== this.busyEntry) thinTree.tree.maintain();
      thinTree.tree.trace(this.meshProbe);
    } else {
      for (let i = 0; 16 * i < matrices.length && this.tMax >= 0; i++) this.visitThinInstance(i);
    }
  }

  protected visitThinInstance(index: number): void {
    if (!this.query.accepts(this.entry!.mesh, index)) return;
    if (this.enterThinInstance(this.thinMatrices!, index)) this.visitInstance(index);
  }

  /** @param thinIndex -1 for the mesh itself. */
  protected visitInstance(thinIndex: number): void {
    const { surface } = this;
    const { mesh, source } = this.entry!;
    surface.mesh = mesh;
    surface.thinIndex = thinIndex;
    // A callback may have disposed the mesh.
    while ((surface.shape = source.shape)) {
      this.isStale = false;
      this.visitShape(surface.shape);
      if (!this.isStale) return;
      this.readSource(source);
    }
  }

  /** Whether a part of a tiled mesh is as it was read. If not, `visitShape` must return. */
  protected checkPart(partIndex: number): boolean {
    this.isStale = !this.entry!.source.isCurrentAt(this.surface.shape!.parts[partIndex].subMeshIndex);
    return !this.isStale;
  }

  protected readSource(source: MeshSource): void {
    // A callback may have disposed the mesh.
    if (source.entries.size > 0) this.picker.model.readSource(source);
  }

  protected visitUnbounded(slots: Set<number>): void {
    for (const slot of slots) if (this.tMax >= 0) this.visitSlot(slot, false);
  }
}
