import type { Matrix } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import { BoxTree } from "../accel/boxTree.js";
import { hasOwnCollisions, type Leg } from "../babylon/collisionHooks.js";
import { BOX_SIZE, clearBox, transformBox } from "../math/bounds.js";
import { Change, ChangeCursor } from "../scene/changeLog.js";
import type { MeshEntry } from "../scene/meshEntry.js";
import type { SceneModel } from "../scene/sceneModel.js";
import { LegProbe } from "./legProbe.js";
import { isAffine } from "./triangleSearch.js";

/** Scanning this many boxes is quicker than going down a tree. */
const FEW_OBSTACLES = 32;

interface Obstacle {
  readonly entry: MeshEntry;
  /** In the lists and the tree. */
  index: number;
  /** Where it was last seen in `scene.meshes`. */
  place: number;
}

/**
 * A tree over the meshes that have `checkCollisions`. The top level of picks will not do: collisions use the world
 * matrices that Babylon last computed, and see hidden and excluded meshes, but no poses and no thin instances.
 */
export class Obstacles {
  private readonly byMesh = new Map<AbstractMesh, Obstacle>();
  private readonly list: Obstacle[] = [];
  // Flat, since each move looks at all of them.
  private readonly matrices: Matrix[] = [];
  private readonly updateFlags: number[] = [];
  private readonly tree = new BoxTree();
  /** Those with no box that can be trusted. */
  private readonly unbounded = new Set<Obstacle>();
  /** Since the last move. */
  private readonly moved = new Set<Obstacle>();
  private readonly stale = new Set<MeshEntry>();
  private readonly changes: ChangeCursor;
  private readonly observer: Observer<MeshEntry>;
  private readonly probe = new LegProbe();

  constructor(private readonly model: SceneModel) {
    this.changes = new ChangeCursor(model.changes, Change.Contents);
    this.observer = model.onEntryRemoved.add((entry) => this.remove(entry));
  }

  get entries(): MeshEntry[] {
    return this.list.map(({ entry }) => entry);
  }

  /** Has the next update read the mesh again. */
  touch(mesh: AbstractMesh): void {
    const entry = this.model.entryOf(mesh);
    if (entry) this.stale.add(entry);
  }

  /** The model's sources must be current. */
  update(): void {
    const { changes, stale, matrices, updateFlags } = this;
    for (let i = 0, count = changes.hasChanges ? changes.read() : 0; i < count; i++) {
      const entry = this.model.entries[changes.slots[i]];
      if (entry) this.read(entry);
    }
    if (stale.size > 0) {
      for (const entry of stale) this.read(entry);
      stale.clear();
    }
    for (
      let i = findMoved(matrices, updateFlags, 0);
      i < matrices.length;
      i = findMoved(matrices, updateFlags, i + 1)
    ) {
      this.place(this.list[i]);
    }
  }

  /** Makes the best tree now. */
  build(): void {
    this.tree.build();
  }

  /** In the order of `scene.meshes`, which decides ties and which triggers are reported. */
  meshesNear(leg: Leg): readonly AbstractMesh[] {
    const { meshes } = this.model.scene;
    const { probe, tree, list } = this;
    if (this.moved.size > 0) this.updateBounds();
    if (!probe.start(leg)) return meshes;
    if (list.length > FEW_OBSTACLES) {
      tree.maintain();
      tree.trace(probe);
    } else {
      for (let i = 0; i < list.length; i++) if (probe.meets(tree.boxes, i * BOX_SIZE)) probe.visit(i);
    }
    if (this.unbounded.size > 0) for (const { index } of this.unbounded) probe.visit(index);
    const { found, count } = probe;
    if (count > 1) this.sort(found, count);
    const near = new Array<AbstractMesh>(count);
    for (let i = 0; i < count; i++) near[i] = list[found[i]].entry.mesh;
    return near;
  }

  dispose(): void {
    this.model.onEntryRemoved.remove(this.observer);
  }

  /** As Babylon's loop would now. Some later edits are not followed by the bounds, so the time of this shows. */
  private updateBounds(): void {
    for (const { entry } of this.moved) if (entry.mesh.isEnabled()) entry.mesh.getBoundingInfo();
    this.moved.clear();
  }

  private sort(indices: number[], count: number): void {
    const { list } = this;
    const { meshes } = this.model.scene;
    let isSorted = true;
    for (let i = 0; i < count; i++) {
      const obstacle = list[indices[i]];
      if (meshes[obstacle.place] !== obstacle.entry.mesh) this.findPlaces();
      isSorted &&= i === 0 || list[indices[i - 1]].place < obstacle.place;
    }
    if (isSorted) return;
    indices.length = count;
    indices.sort((a, b) => list[a].place - list[b].place);
  }

  private findPlaces(): void {
    const { meshes } = this.model.scene;
    for (let place = meshes.length - 1; place >= 0; place--) {
      const obstacle = this.byMesh.get(meshes[place]);
      if (obstacle) obstacle.place = place;
    }
  }

  private read(entry: MeshEntry): void {
    if (!entry.mesh.checkCollisions) return this.remove(entry);
    let obstacle = this.byMesh.get(entry.mesh);
    if (!obstacle) {
      this.byMesh.set(entry.mesh, (obstacle = { entry, index: this.list.length, place: 0 }));
      this.tree.grow(this.list.push(obstacle));
    }
    this.place(obstacle);
  }

  private place(obstacle: Obstacle): void {
    const { entry, index } = obstacle;
    const { mesh, source } = entry;
    const { shape } = source;
    const { tree } = this;
    const matrix = (this.matrices[index] = mesh.worldMatrixFromCache);
    this.updateFlags[index] = matrix.updateFlag;
    this.moved.add(obstacle);
    // What can be posed may at any time be given a copy of its pose to collide with.
    const isRigid = !source.mesh.skeleton && !source.mesh.morphTargetManager && !source.isBaked;
    const isBounded = isRigid && !!shape?.data.isReadable && isAffine(matrix) && !hasOwnCollisions(mesh, source.mesh);
    if (isBounded) transformBox(shape.data.bounds, 0, matrix.m, 0, tree.boxes, index * BOX_SIZE);
    else clearBox(tree.boxes, index * BOX_SIZE);
    tree.noteChange(index);
    const isEmpty = !source.data && !hasOwnCollisions(mesh, source.mesh);
    this.unbounded[isBounded || isEmpty ? "delete" : "add"](obstacle);
  }

  private remove(entry: MeshEntry): void {
    const { list, tree } = this;
    const obstacle = this.byMesh.get(entry.mesh);
    this.stale.delete(entry);
    if (!obstacle) return;
    this.byMesh.delete(entry.mesh);
    this.unbounded.delete(obstacle);
    this.moved.delete(obstacle);
    const { index } = obstacle;
    const last = list.length - 1;
    list[last].index = index;
    for (const values of [list, this.matrices, this.updateFlags]) values.copyWithin(index, last).pop();
    tree.boxes.copyWithin(index * BOX_SIZE, last * BOX_SIZE, (last + 1) * BOX_SIZE);
    clearBox(tree.boxes, last * BOX_SIZE);
    tree.noteChange(index);
    tree.noteChange(last);
  }
}

function findMoved(matrices: readonly Matrix[], updateFlags: readonly number[], at: number): number {
  while (at < matrices.length && matrices[at].updateFlag === updateFlags[at]) at++;
  return at;
}
