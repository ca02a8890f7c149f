import type { SubMesh } from "@babylonjs/core/Meshes/subMesh.pure.js";
import { SubMeshPoller } from "../../babylon/subMeshPoller.js";
import type { Tree } from "../../bvh/tree.js";
import { BOX_SIZE } from "../../math/bounds.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { Shape } from "../../scene/shape.js";
import { byteLengthOf } from "../boxNodes.js";
import { BoxTree } from "../boxTree.js";
import { Space, writeSpace } from "../localRay.js";
import type { PickTree } from "../pickTree.js";
import type { ShapeTrees } from "../shapeTrees.js";
import { NumberPool } from "./numberPool.js";
import { isOnlyLines, Role, treeToOpen } from "./roles.js";

/** Roughly what an `OpenMesh` takes. */
const OPEN_MESH_BYTES = 96;
/** A loose mesh that moves costs more than it does with no braid. So there may be a few, or this share of all. */
const FEW_LOOSE = 128;
const LOOSE_SHARE = 1 / 16;

const space = new Float64Array(Space.Size);
const inverse = space.subarray(0, Space.Translation);
const translation = space.subarray(Space.Translation);

export function isTooMany(looseCount: number, pickTree: PickTree): boolean {
  return looseCount > Math.max(FEW_LOOSE, pickTree.tree.count * LOOSE_SHARE);
}

/** All that a query needs to walk a mesh's BVH without touching the mesh. */
export class OpenMesh {
  /** The number of the last query that has accepted the mesh, negated if that query is done with it. */
  verdict: number = 0;
  /** If so, a query can pass between its leaves, so its submesh is polled. If not, that is checked at its one leaf. */
  isDivided: boolean = false;
  readonly shape: Shape;
  readonly subMesh: SubMesh;

  /**
   * @param inverseAt With `translationAt`, where its space is in `Members.spaces`. Parts often share either or both.
   * @param room How far from a triangle, in the mesh's units, a ray looks for near misses.
   */
  constructor(
    readonly entry: MeshEntry,
    readonly tree: Tree,
    readonly inverseAt: number,
    readonly translationAt: number,
    readonly room: number,
  ) {
    this.shape = entry.source.shape!;
    this.subMesh = entry.source.mesh.subMeshes[0];
  }

  sharesSpaceWith(other: OpenMesh | null): boolean {
    return other !== null && other.translationAt === this.translationAt && other.inverseAt === this.inverseAt;
  }

  /** Checks what Babylon changes with no signal. */
  get isCurrent(): boolean {
    const { source } = this.entry;
    return source.shape === this.shape && source.isCurrent;
  }
}

/** The meshes of one braid. One that changes goes loose, and its leaves are passed over from then on. */
export class Members {
  /** By slot. */
  readonly roles: Uint8Array;
  readonly opened: (OpenMesh | null)[];
  readonly spaces = new NumberPool();
  readonly loose = new BoxTree();
  private readonly looseSlots: number[] = (this.loose.labels = []);
  /** By slot: the index of its box in `loose`, or -1. */
  private readonly looseIndices: number[] = [];
  private readonly poller = new SubMeshPoller();
  private openCount: number = 0;

  constructor(
    readonly pickTree: PickTree,
    private readonly trees: ShapeTrees,
    count: number,
  ) {
    this.roles = new Uint8Array(count);
    this.opened = new Array<OpenMesh | null>(count).fill(null);
  }

  /** Whether so many are loose that the plain top level is the cheaper one. */
  get isUnravelled(): boolean {
    return isTooMany(this.loose.count, this.pickTree);
  }

  get byteLength(): number {
    const spaceBytes = this.spaces.numbers.byteLength;
    return this.roles.byteLength + spaceBytes + this.openCount * OPEN_MESH_BYTES + byteLengthOf(this.loose);
  }

  open(entry: MeshEntry, tree: Tree, room: number): OpenMesh {
    writeSpace(entry.world, 0, space);
    const mesh = new OpenMesh(entry, tree, this.spaces.add(inverse), this.spaces.add(translation), room);
    this.opened[entry.slot] = mesh;
    this.roles[entry.slot] = Role.Open;
    this.openCount++;
    return mesh;
  }

  /** Whether an open mesh may have several leaves, if no more than `limit` submeshes are to be polled. */
  mayDivide(slot: number, limit: number): boolean {
    return this.poller.counts.size < limit || this.poller.counts.has(this.opened[slot]!.subMesh);
  }

  noteDivision(slot: number): void {
    const mesh = this.opened[slot]!;
    if (!mesh.isDivided) this.poller.count(mesh.subMesh, 1);
    mesh.isDivided = true;
  }

  /** Takes note of any change to the slot. An open mesh stays if its triangles are where they were. */
  noteChange(slot: number): void {
    if (this.roles[slot] !== Role.Open || !this.isInPlace(this.opened[slot]!)) this.loosen(slot);
  }

  loosen(slot: number): void {
    const { loose, looseIndices } = this;
    while (looseIndices.length <= slot) looseIndices.push(-1);
    let index = looseIndices[slot];
    if (index < 0) {
      this.drop(slot);
      index = looseIndices[slot] = this.looseSlots.push(slot) - 1;
      loose.grow(index + 1);
    }
    const { boxes } = this.pickTree.tree;
    for (let i = 0; i < BOX_SIZE; i++) loose.boxes[index * BOX_SIZE + i] = boxes[slot * BOX_SIZE + i];
    loose.noteChange(index);
  }

  /** Has the slot's leaves passed over, and lets go of all that its mesh owns. */
  drop(slot: number): void {
    if (this.roles[slot] === Role.Open) {
      const { isDivided, subMesh } = this.opened[slot]!;
      if (isDivided) this.poller.count(subMesh, -1);
      this.opened[slot] = null;
      this.openCount--;
    }
    this.roles[slot] = Role.Loose;
  }

  /** Loosens the meshes that an edit with no signal may have given other triangles. */
  poll(looksAtSubMeshes: boolean): void {
    const { poller } = this;
    if (!poller.takeFillModeEdits() && !(looksAtSubMeshes && poller.hasShifted())) return;
    this.roles.forEach((role, slot) => {
      if (role === Role.Open || (role === Role.Lines && !isOnlyLines(this.pickTree.model.entries[slot]!)))
        this.noteChange(slot);
    });
  }

  private isInPlace({ entry, tree, subMesh, inverseAt, translationAt }: OpenMesh): boolean {
    writeSpace(entry.world, 0, space);
    if (!this.spaces.holds(inverseAt, inverse) || !this.spaces.holds(translationAt, translation)) return false;
    return treeToOpen(entry, this.pickTree, this.trees) === tree && entry.source.mesh.subMeshes[0] === subMesh;
  }
}
