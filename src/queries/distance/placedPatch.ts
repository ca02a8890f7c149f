import { firstLane } from "../../bvh/nodes.js";
import type { Tree } from "../../bvh/tree.js";
import { noTree } from "../../bvh/treeWalk.js";
import { BoxClipper } from "../clipping/clippedRegion.js";
import type { SceneWalk } from "../sceneWalk.js";
import { Patch, SLAB_SIZE, Slabs } from "./slabs.js";

/** One side of a distance search: a patch of one mesh, in the space where distances are measured. */
export class PlacedPatch extends Patch {
  tree: Tree = noTree;
  slabs: Slabs | null = null;
  /** From the mesh's space to that of the search. */
  readonly matrix = new Float64Array(16);
  readonly clip = new BoxClipper();
  lane: number = 0;
  /** The centre in the space of the search. */
  centerX: number = NaN;
  centerY: number = NaN;
  centerZ: number = NaN;
  /** The sum of the box's half edges there. */
  size: number = NaN;
  private readonly inverse = new Float64Array(16);
  private readonly scales = new Float64Array(3);

  /** Takes the shape that a walk is at, into the query space of `space`. */
  enter({ tree, frame, world, clipper }: SceneWalk, space: SceneWalk): void {
    const { matrix: m } = this;
    this.tree = tree!;
    this.slabs = Slabs.of(tree!);
    this.clip.enter(clipper?.meshPlanes ?? [], frame.matrix);
    m.set(frame.matrix);
    this.inverse.set(frame.inverse);
    for (let i = 0; i < 3; i++) {
      m[12 + i] += world.inverse[12 + i] - space.world.inverse[12 + i];
      this.scales[i] = Math.sqrt(m[4 * i] ** 2 + m[4 * i + 1] ** 2 + m[4 * i + 2] ** 2);
    }
  }

  leave(): void {
    this.tree = noTree;
    this.slabs = null;
  }

  /** @param index Four times the node, plus the number of its child. */
  moveTo(index: number): void {
    const { matrix: m, tree, scales } = this;
    this.lane = firstLane(tree.nodesAt, index >> 2) + (index & 3);
    this.read(tree.floats, this.lane, this.slabs!.floats, index * SLAB_SIZE);
    const { x, y, z } = this;
    this.centerX = x * m[0] + y * m[4] + z * m[8] + m[12];
    this.centerY = x * m[1] + y * m[5] + z * m[9] + m[13];
    this.centerZ = x * m[2] + y * m[6] + z * m[10] + m[14];
    this.size = this.halfX * scales[0] + this.halfY * scales[1] + this.halfZ * scales[2];
  }

  /** `reach` for a vector in the space of the search. */
  reachAlong(x: number, y: number, z: number): number {
    const { matrix: m } = this;
    return this.reach(x * m[0] + y * m[1] + z * m[2], x * m[4] + y * m[5] + z * m[6], x * m[8] + y * m[9] + z * m[10]);
  }

  /** Writes the slab's normal in the space of the search, at any length. */
  writeNormal(result: Float64Array): void {
    const { inverse: n, normalX: x, normalY: y, normalZ: z } = this;
    result[0] = x * n[0] + y * n[1] + z * n[2];
    result[1] = x * n[4] + y * n[5] + z * n[6];
    result[2] = x * n[8] + y * n[9] + z * n[10];
  }

  /** Moves a point to one of the patch that is about the nearest. */
  attract(point: Float64Array): void {
    const { inverse: n, matrix: m, normalX, normalY, normalZ } = this;
    const px = point[0] - this.centerX, py = point[1] - this.centerY, pz = point[2] - this.centerZ; // prettier-ignore
    let x = px * n[0] + py * n[4] + pz * n[8];
    let y = px * n[1] + py * n[5] + pz * n[9];
    let z = px * n[2] + py * n[6] + pz * n[10];
    const height = x * normalX + y * normalY + z * normalZ;
    const excess =
      height - (this.low + this.high) / 2 - clamp(height - (this.low + this.high) / 2, (this.high - this.low) / 2);
    x = clamp(x - excess * normalX, this.halfX);
    y = clamp(y - excess * normalY, this.halfY);
    z = clamp(z - excess * normalZ, this.halfZ);
    point[0] = x * m[0] + y * m[4] + z * m[8] + this.centerX;
    point[1] = x * m[1] + y * m[5] + z * m[9] + this.centerY;
    point[2] = x * m[2] + y * m[6] + z * m[10] + this.centerZ;
  }
}

/** To within `limit` of zero, with no branch to mispredict. */
function clamp(value: number, limit: number): number {
  return (Math.abs(value + limit) - Math.abs(value - limit)) / 2;
}
