import { Reference, type Braid } from "../../accel/braid/braid.js";
import type { OpenMesh } from "../../accel/braid/members.js";
import { Role } from "../../accel/braid/roles.js";
import { firstLane, leafFirst, leafSize } from "../../bvh/nodes.js";
import { Frame } from "../frame.js";
import { LEVEL_STACK_SIZE, ShapeWalk } from "../shapeWalk.js";
import { admit } from "./admit.js";

/** How far a box may sink in the stack. Sorting all of it costs more than it saves. */
const MAX_SINK = 6;
/** A region counts only the boxes of the top level, and each costs it about this many of a ray's steps. */
const STEP_COST = 4;

/** The top level of a region's traversal, where there is a braid and the query can take a mesh in parts. */
export abstract class BraidWalk extends ShapeWalk {
  readonly world = new Frame();
  protected takesParts: boolean = false;
  /** Called for each mesh or thin instance, or for each of its parts. */
  protected onShape: ((walk: this) => void) | null = null;
  private readonly braidFrame = new Frame();
  /** The mesh whose space `frame` is known to be. */
  private entered: OpenMesh | null = null;

  override end(): void {
    super.end();
    this.entered = null;
  }

  protected override visitTopLevel(): void {
    const braider = this.takesParts ? this.picker.pickTree.braider : null;
    const braid = braider?.braid;
    if (braid) {
      this.visitBraid(braid);
      if (this.tMax >= 0) braid.members.loose.trace(this.worldProbe);
    } else {
      super.visitTopLevel();
    }
    if (braider) braider.waste += this.steps * STEP_COST;
  }

  private visitBraid(braid: Braid): void {
    const { children, scores, region, braidFrame } = this;
    const { references, anchor, members } = braid;
    const { floats, ints, nodesAt } = braid.tree;
    const origin = this.world.inverse;
    const number = braid.beginQuery();
    this.entered = null;
    braidFrame.setOrigin(origin[12] - anchor[0], origin[13] - anchor[1], origin[14] - anchor[2]);
    region.enter(braidFrame);
    for (let child = 0, top = 0; ; child = children[top]) {
      const at = leafFirst(child);
      if (child >= 0) {
        const sorted = top;
        top = this.stackChildren(floats, ints, firstLane(nodesAt, child), top);
        if (top <= LEVEL_STACK_SIZE) this.sortIn(sorted, top);
      } else if (leafSize(child) > 0 && references[at + Reference.Visit] !== number) {
        references[at + Reference.Visit] = number;
        const slot = references[at + Reference.Slot];
        const mesh = members.opened[slot];
        this.bottom = top;
        if (mesh && admit(this, mesh, number)) {
          this.visitSubtree(mesh, references[at + Reference.Child]);
        } else {
          if (members.roles[slot] === Role.Whole) this.visitSlot(slot, true);
          this.steps++;
          this.entered = null;
        }
        region.enter(braidFrame);
      }
      do if (--top < 0) return;
      while (scores[top] > this.tMax);
    }
  }

  /** Lets boxes that were waiting go before worse new ones, which finds a near triangle sooner. */
  private sortIn(first: number, end: number): void {
    const { children, scores } = this;
    for (let i = first; i < end; i++) {
      const score = scores[i];
      const child = children[i];
      let to = i;
      for (; to > 0 && to > i - MAX_SINK && scores[to - 1] < score; to--) {
        scores[to] = scores[to - 1];
        children[to] = children[to - 1];
      }
      scores[to] = score;
      children[to] = child;
    }
  }

  private visitSubtree(mesh: OpenMesh, child: number): void {
    const { surface } = this;
    const entry = (this.entry = mesh.entry);
    if (!mesh.sharesSpaceWith(this.entered)) this.entered = this.enterMesh(entry) ? mesh : null;
    if (!this.entered) return;
    surface.mesh = entry.mesh;
    surface.shape = mesh.shape;
    surface.thinIndex = -1;
    this.tree = mesh.tree;
    this.root = child;
    this.isTiled = false;
    this.region.enter(this.frame);
    this.onShape!(this);
  }
}
