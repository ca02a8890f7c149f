import { enableBoxNodes } from "../../accel/boxNodes.js";
import { BoxTree, type BoxProbe } from "../../accel/boxTree.js";
import type { Steps } from "../../device/cpu/steps.js";
import { BOX_SIZE, emptyBoxes, transformBox } from "../../math/bounds.js";
import { Sets, type Part } from "./parts.js";

/** Parts whose neighbours are found between two pauses. */
const PARTS_PER_STEP = 64;

/** The indices of the parts, two by two, of one set and the other whose boxes are within `reach`. */
export function* findNearPairs(parts: readonly Part[], reach: number): Steps<number[]> {
  const boxes = emptyBoxes(parts.length);
  const labels: number[] = [];
  for (const [i, { entry, matrix, sets }] of parts.entries()) {
    const { shape } = entry.source;
    if (shape) transformBox(shape.bounds, 0, matrix, 0, boxes, i * BOX_SIZE);
    if (sets & Sets.Second && boxes[i * BOX_SIZE] < Infinity) labels.push(i);
  }
  yield;
  enableBoxNodes();
  const tree = Object.assign(new BoxTree(), { labels });
  tree.grow(labels.length);
  for (const [index, i] of labels.entries()) {
    for (let k = 0; k < BOX_SIZE; k++)
      tree.boxes[index * BOX_SIZE + k] = boxes[i * BOX_SIZE + k] + (k < 3 ? -reach : reach);
    tree.noteChange(index);
  }
  tree.build();

  const pairs: number[] = [];
  let own = 0;
  const probe: BoxProbe = {
    search: { tMax: 0, steps: 0 },
    entry: 0,
    invertDirection() {},
    meets(others, at) {
      for (let k = 0, from = own * BOX_SIZE; k < 3; k++) {
        if (others[at + k] > boxes[from + 3 + k] || others[at + 3 + k] < boxes[from + k]) return false;
      }
      return true;
    },
    visit(other) {
      const isFoundFromOther = other <= own && parts[other].sets & Sets.First && parts[own].sets & Sets.Second;
      if (!isFoundFromOther) pairs.push(own, other);
    },
  };
  for (; own < parts.length; own++) {
    if (own % PARTS_PER_STEP === 0) yield;
    if (parts[own].sets & Sets.First) tree.trace(probe);
  }
  return pairs;
}
