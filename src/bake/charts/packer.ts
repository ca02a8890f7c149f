// Guillotine packing in O(n log n): each free rectangle takes the tallest item that fits, and what is left of it is cut in two.
import type { Steps } from "../../device/cpu/steps.js";

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
  page: number;
}

/** A sort key holds two sides of less than this, and a number of less than `MAX_ITEMS`. */
const SIDES = 2 ** 14;
export const MAX_ITEMS = 2 ** 25;
const ITEMS_PER_STEP = 2048;
const TAKEN = 0xffff;

/** What is left of `free` beside and below an item in its corner, the larger first. */
export function cut(free: Rectangle, width: number, height: number, isShelf: boolean = false): Rectangle[] {
  const { x, y, page } = free;
  const across = free.width - width, down = free.height - height; // prettier-ignore
  const isRow = isShelf || free.width * down >= free.height * across;
  const beside = { x: x + width, y, width: across, height: isRow ? height : free.height, page };
  const below = { x, y: y + height, width: isRow ? free.width : width, height: down, page };
  return isRow ? [below, beside] : [beside, below];
}

/** Items that wait for room. */
export class Packer {
  left: number;
  /** Tallest first. */
  private readonly order: Uint32Array;
  /** A binary tree over `order`, of the least width that still waits. */
  private readonly narrowest: Uint16Array;
  private readonly leafCount: number;

  /** @param onPlaced May push rectangles that the item leaves free inside itself. */
  constructor(
    private readonly widths: Uint16Array,
    private readonly heights: Uint16Array,
    private readonly canTurn: boolean,
    private readonly onPlaced: (item: number, at: Rectangle, isTurned: boolean, free: Rectangle[]) => void,
  ) {
    const count = (this.left = widths.length);
    const keys = new Float64Array(count);
    for (let i = 0; i < count; i++)
      keys[i] = ((SIDES - 1 - heights[i]) * SIDES + SIDES - 1 - widths[i]) * MAX_ITEMS + i;
    keys.sort();
    this.order = new Uint32Array(count);
    const leaves = (this.leafCount = 2 ** (32 - Math.clz32(count)));
    const tree = (this.narrowest = new Uint16Array(2 * leaves).fill(TAKEN));
    for (let i = 0; i < count; i++) tree[leaves + i] = widths[(this.order[i] = keys[i] % MAX_ITEMS)];
    for (let node = leaves - 1; node > 0; node--) tree[node] = Math.min(tree[2 * node], tree[2 * node + 1]);
  }

  /** Fills the rectangles, last first. With `isStrip` there is one, which is filled in rows so as to stay short. */
  *fill(free: Rectangle[], isStrip: boolean): Steps {
    const { widths, heights, order, narrowest } = this;
    const areaAt = (rank: number): number => (rank < 0 ? 0 : widths[order[rank]] * heights[order[rank]]);
    while (this.left > 0 && free.length > 0) {
      const space = free.pop()!;
      const isShelf = isStrip && free.length === 0;
      const straight = this.find(space.width, space.height);
      const turned = this.canTurn && !isShelf ? this.find(space.height, space.width) : -1;
      const isTurned = areaAt(turned) > areaAt(straight);
      const rank = isTurned ? turned : straight;
      if (rank < 0) continue;
      let node = this.leafCount + rank;
      narrowest[node] = TAKEN;
      while ((node >>= 1) > 0) narrowest[node] = Math.min(narrowest[2 * node], narrowest[2 * node + 1]);
      const item = order[rank];
      free.push(...cut(space, (isTurned ? heights : widths)[item], (isTurned ? widths : heights)[item], isShelf));
      this.onPlaced(item, space, isTurned, free);
      if (--this.left % ITEMS_PER_STEP === 0) yield;
    }
  }

  /** The rank of the first item that fits, or -1. */
  private find(width: number, height: number): number {
    const { order, heights, narrowest, leafCount } = this;
    if (narrowest[1] > width) return -1;
    let first = 0;
    for (let end = order.length; first < end;) {
      const middle = (first + end) >> 1;
      if (heights[order[middle]] > height) first = middle + 1;
      else end = middle;
    }
    let node = leafCount + first;
    while (narrowest[node] > width) {
      while (node & 1) node >>= 1;
      if (node++ === 0) return -1;
    }
    while (node < leafCount) node = narrowest[2 * node] <= width ? 2 * node : 2 * node + 1;
    return node - leafCount;
  }
}
