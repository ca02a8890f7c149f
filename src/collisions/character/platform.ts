import { Vector3 } from "@babylonjs/core/Maths/math.vector.pure.js";
import type { AbstractMesh } from "@babylonjs/core/Meshes/abstractMesh.pure.js";
import type { Node } from "@babylonjs/core/node.js";
import { thinMatricesOf } from "../../babylon/thinInstances.js";
import { concatenate, type Numbers } from "../../math/matrices.js";
import { Frame } from "../../queries/frame.js";
import type { Capsule } from "./capsule.js";

const [world, before, after] = /* @__PURE__ */ [0, 1, 2].map(() => new Frame());

const isSame = (a: Float64Array, b: Numbers): boolean => a.every((value, i) => value === b[i]);

function transformDirection({ x, y, z }: Vector3, m: Numbers): Vector3 {
  return new Vector3(x * m[0] + y * m[4] + z * m[8], x * m[1] + y * m[5] + z * m[9], x * m[2] + y * m[6] + z * m[10]);
}

/** A mesh or thin instance that a capsule stands on, and where it was then. The scene's model must be current. */
export class Platform {
  private readonly matrix: Float64Array | null;
  /** The mesh and its ancestors, from the root down, with their world matrices. */
  private readonly lineage: [Node, Float64Array][] = [];

  constructor(
    private readonly capsule: Capsule,
    private readonly mesh: AbstractMesh,
    private readonly thinIndex: number,
  ) {
    this.matrix = this.readMatrix();
    for (let node: Node | null = mesh; node; node = node.parent) {
      this.lineage.unshift([node, Float64Array.from(node.getWorldMatrix().m)]);
    }
  }

  /** Takes the capsule along as far as other things allow. Returns the angle that it has turned about the up axis. */
  carry(): number {
    const { capsule, matrix: old, mesh, thinIndex } = this;
    const { feet, up, filters } = capsule;
    const matrix = this.readMatrix();
    if (!old || !matrix || isSame(old, matrix)) return 0;
    world.setOrigin(feet.x, feet.y, feet.z);
    if (!before.placeInWorld(old, world) || !after.placeInWorld(matrix, world)) return 0;
    const motion = transformDirection(Vector3.FromArray(before.inverse, 12), after.matrix);
    motion.addInPlace(Vector3.FromArray(after.matrix, 12));
    const ahead = up.getNormalToRef(new Vector3());
    const turned = transformDirection(transformDirection(ahead, before.inverse), after.matrix);

    // The walls of a fast vehicle may have passed the capsule already, and must not hold it back.
    const vehicle = this.lineage.find(([node, was]) => !isSame(was, node.getWorldMatrix().m))?.[0];
    const predicate = (other: AbstractMesh, index: number): boolean => {
      const ridesAlong = vehicle
        ? other === vehicle || other.isDescendantOf(vehicle)
        : other === mesh && index === thinIndex;
      return !ridesAlong && (filters.predicate?.(other, index) ?? true);
    };
    capsule.slide(motion, undefined, { ...filters, predicate });
    return Math.atan2(ahead.cross(turned).dot(up), ahead.dot(turned));
  }

  /** Null once it has left the scene. */
  private readMatrix(): Float64Array | null {
    const { mesh, thinIndex } = this;
    const entry = this.capsule.rt.picker.model.entryOf(mesh);
    if (!entry) return null;
    if (thinIndex < 0) return Float64Array.from(entry.world);
    const matrices = thinMatricesOf(mesh);
    if (!matrices || 16 * thinIndex >= matrices.length) return null;
    return concatenate(matrices, 16 * thinIndex, entry.world, new Float64Array(16));
  }
}
