import { BoxRay } from "../../accel/boxTree.js";
import { Reference, type Braid } from "../../accel/braid/braid.js";
import type { OpenMesh } from "../../accel/braid/members.js";
import { Role } from "../../accel/braid/roles.js";
import { startsAtZero } from "../../babylon/subMeshPoller.js";
import { flawOf, primitiveIndexOf } from "../../bvh/primitives.js";
import { noTree, TreeWalk } from "../../bvh/treeWalk.js";
import { Crossing, Verdict } from "../../device/cpu/walkRay.js";
import { QueryKind } from "../query.js";
import { SceneSearch } from "../sceneSearch.js";
import { admit } from "./admit.js";

/**
 * The outermost search of a picker that has a braid. It walks the subtrees of open meshes without a look at the meshes
 * themselves: filters and edits are checked once the ray crosses a triangle.
 */
export class BraidSearch extends SceneSearch {
  private readonly top = new TreeWalk();
  private readonly crossing = new Crossing();
  private readonly localRay = new BoxRay(this, this.meshProbe.visit);
  /** Marks what this search has been to. */
  private number: number = 0;
  /** The mesh for whose space and room `localRay` and `crossing` were set up. */
  private entered: OpenMesh | null = null;

  override end(): void {
    super.end();
    this.top.tree = this.crossing.walk.tree = noTree;
    this.entered = null;
  }

  protected override visitTopLevel(): void {
    const braider = this.picker.pickTree.braider!;
    const { braid } = braider;
    // A multi-pick starts afresh on each mesh.
    if (this.query.kind === QueryKind.MultiPick) return super.visitTopLevel();
    const steps = braid ? this.visitBraid(braid) : 0;
    if (!braid) super.visitTopLevel();
    else if (braid.members.loose.count > 0 && this.tMax >= 0) braid.members.loose.trace(this.worldProbe);
    braider.waste += this.steps;
    this.steps += steps;
  }

  /** Returns the steps in the braid and its open meshes. `steps` counts the rest. */
  private visitBraid(braid: Braid): number {
    const { top, worldProbe } = this;
    const { references, anchor, members } = braid;
    const { walk } = this.crossing;
    const number = (this.number = braid.beginQuery());
    top.tree = braid.tree;
    top.originX = worldProbe.originX - anchor[0];
    top.originY = worldProbe.originY - anchor[1];
    top.originZ = worldProbe.originZ - anchor[2];
    top.directionX = worldProbe.directionX;
    top.directionY = worldProbe.directionY;
    top.directionZ = worldProbe.directionZ;
    top.tMin = walk.tMin = this.query.start;
    top.steps = walk.steps = 0;
    top.start();
    while ((top.tMax = this.tMax) >= 0 && top.nextLeaf()) {
      const at = top.first;
      if (at === top.end || references[at + Reference.Visit] === number) continue;
      references[at + Reference.Visit] = number;
      const slot = references[at + Reference.Slot];
      const mesh = members.opened[slot];
      if (mesh !== null && mesh.verdict + number !== 0) {
        this.visitSubtree(mesh, references[at + Reference.Child], members.spaces.numbers);
      } else {
        const role = members.roles[slot];
        if (role === Role.Whole || (role === Role.Lines && this.query.isPick)) this.visitSlot(slot, true);
        this.steps++;
      }
    }
    return top.steps + walk.steps;
  }

  private visitSubtree(mesh: OpenMesh, child: number, spaces: Float64Array): void {
    const { crossing } = this;
    const { walk } = crossing;
    if (!mesh.isDivided && !startsAtZero(mesh.subMesh) && !admit(this, mesh, this.number)) return;
    walk.tree = mesh.tree;
    walk.tolerance = mesh.room;
    if (!mesh.sharesSpaceWith(this.entered) || mesh.room > this.entered!.room) this.enterSpace(mesh, spaces);
    this.nearMissAt = Infinity;
    do {
      walk.tMax = this.tMax;
      walk.restart(child);
      while (walk.first < walk.end || walk.nextLeaf()) {
        if (crossing.findNext() && !this.offer(mesh)) return;
      }
    } while (this.turnsToNearMisses());
  }

  private enterSpace(mesh: OpenMesh, spaces: Float64Array): void {
    const { localRay: ray, crossing } = this;
    const { walk } = crossing;
    ray.enterSpace(this.worldProbe, spaces, mesh.inverseAt, mesh.translationAt);
    walk.originX = ray.originX;
    walk.originY = ray.originY;
    walk.originZ = ray.originZ;
    walk.directionX = ray.directionX;
    walk.directionY = ray.directionY;
    walk.directionZ = ray.directionZ;
    this.entered = mesh;
    walk.start();
    crossing.isAimed = false;
  }

  /** Judges the crossing. Returns whether the walk of the subtree goes on. */
  private offer(mesh: OpenMesh): boolean {
    const { crossing, surface } = this;
    const { tree, entry } = mesh;
    const { slot } = crossing;
    if (flawOf(tree, slot)) return true;
    if (!admit(this, mesh, this.number)) return false;
    if (this.isCulled(entry)) {
      mesh.verdict = -this.number;
      return false;
    }
    this.entry = entry;
    this.ray = this.localRay;
    this.numbers[8] = mesh.room;
    surface.mesh = entry.mesh;
    surface.shape = mesh.shape;
    surface.thinIndex = -1;
    crossing.primitiveIndex = primitiveIndexOf(tree, slot, 0);
    const verdict = this.judge(crossing);
    crossing.walk.tMax = this.tMax;
    return verdict !== Verdict.Stop;
  }
}
