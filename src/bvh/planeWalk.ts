import { Index } from "../math/constants.js";
import { Layout, NodeWord } from "./layout.js";
import type { Tree } from "./tree.js";

/** The points at which `x * px + y * py + z * pz + d` is from `-thickness` to zero. */
export interface Slab {
  x: number;
  y: number;
  z: number;
  d: number;
  thickness: number;
}

/** Finds the triangles of a BLAS that reach into a slab. Each loop stores first and then counts, so it has no branch to mispredict. */
export class PlaneWalk {
  /** Of the triangles that were found. */
  slots = new Int32Array(1024);
  private nodes = new Int32Array(256);
  private leaves = new Int32Array(256);

  /** Returns the number of triangles. */
  find(tree: Tree, slab: Slab): number {
    const leafCount = this.findLeaves(tree, slab);
    const { leaves } = this;
    const { ints } = tree;
    const primitives = tree.primitives!;
    const { positions: p } = primitives;
    const { x, y, z } = slab;
    const top = -slab.d;
    const bottom = top - slab.thickness;
    let { slots } = this;
    let count = 0;
    for (let i = 0; i < leafCount; i++) {
      if (count + Layout.MAX_LEAF_SIZE > slots.length) slots = this.slots = doubled(slots);
      const first = leaves[i] & Layout.LEAF_FIRST_MASK;
      const end = first + ((leaves[i] >> Layout.LEAF_COUNT_SHIFT) & Layout.MAX_LEAF_SIZE);
      for (let slot = first; slot < end; slot++) {
        const { a, b, c } = primitives.locate(ints, slot);
        const atA = x * p[a] + y * p[a + 1] + z * p[a + 2];
        const atB = x * p[b] + y * p[b + 1] + z * p[b + 2];
        const atC = x * p[c] + y * p[c + 1] + z * p[c + 2];
        slots[count] = slot;
        count +=
          (+(atA < top) | +(atB < top) | +(atC < top)) & (+(atA >= bottom) | +(atB >= bottom) | +(atC >= bottom));
      }
    }
    return count;
  }

  /** Breadth first, so that the processor fetches many nodes at once. */
  private findLeaves({ floats, ints, nodesAt }: Tree, slab: Slab): number {
    const { x, y, z } = slab;
    const top = -slab.d;
    const bottom = top - slab.thickness;
    const lowX = x < 0 ? NodeWord.MaxX : NodeWord.MinX;
    const lowY = y < 0 ? NodeWord.MaxY : NodeWord.MinY;
    const lowZ = z < 0 ? NodeWord.MaxZ : NodeWord.MinZ;
    let { nodes, leaves } = this;
    let leafCount = 0;
    nodes[0] = 0;
    for (let next = 0, nodeCount = 1; next < nodeCount; next++) {
      if (nodeCount + 4 > nodes.length) nodes = this.nodes = doubled(nodes);
      if (leafCount + 4 > leaves.length) leaves = this.leaves = doubled(leaves);
      const first = (nodesAt + Math.imul(nodes[next], Layout.NODE_WORDS)) & Index.Mask;
      for (let at = first; at < first + 4; at++) {
        const low = x * floats[at + lowX] + y * floats[at + lowY] + z * floats[at + lowZ];
        const high = x * floats[at + (lowX ^ 4)] + y * floats[at + (lowY ^ 4)] + z * floats[at + (lowZ ^ 4)];
        const meets = +(low < top) & +(high >= bottom);
        const child = (nodes[nodeCount] = leaves[leafCount] = ints[at + NodeWord.Children]);
        nodeCount += meets & ~(child >> 31);
        leafCount += meets & (child >> 31);
      }
    }
    return leafCount;
  }
}

function doubled(array: Int32Array): Int32Array<ArrayBuffer> {
  const larger = new Int32Array(2 * array.length);
  larger.set(array);
  return larger;
}
