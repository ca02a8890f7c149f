import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { describe, expect, it } from "vitest";
import { BoxRay, BoxTree } from "../../src/accel/boxTree.js";
import { enableBoxNodes } from "../../src/accel/boxNodes.js";
import { seededRandom } from "../support/random.js";

enableBoxNodes();

describe("BoxTree", () => {
  it.each([1, 2, 3, 40, 700])("finds what a look at every box finds, through any changes: %i boxes", (count) => {
    const random = seededRandom(count);
    const tree = new BoxTree();
    const write = (index) => {
      const low = [0, 1, 2].map(() => 10 * random());
      const box = [...low, ...low.map((x) => x + 2 * random())];
      tree.boxes.set(random() < 0.1 ? [1, 1, 1, -1, -1, -1].map((x) => x * Infinity) : box, 6 * index);
      tree.noteChange(index);
    };
    const found = [];
    const ray = new BoxRay({ tMax: Infinity, steps: 0 }, (index) => found.push(index));
    let total = 0;
    for (let round = 0; round < 60; round++) {
      const first = tree.count;
      tree.grow(round === 0 ? count : first + +(random() < 0.2));
      for (let i = first; i < tree.count; i++) write(i);
      for (let i = [0, 1, 3, count][round % 4]; i > 0; i--) write(Math.floor(random() * tree.count));
      for (let rays = 1 + Math.floor(12 * random()); rays > 0; rays--) {
        const [x, y] = [10 * random(), 10 * random()];
        ray.set(new Vector3(x, y, -1), new Vector3(0, 0, 1));
        tree.maintain();
        tree.trace(ray);
        const { boxes: b } = tree;
        const isMet = (i) => b[6 * i] <= x && x <= b[6 * i + 3] && b[6 * i + 1] <= y && y <= b[6 * i + 4];
        total += found.length;
        expect(found.splice(0).sort((i, j) => i - j)).toEqual([...Array(tree.count).keys()].filter(isMet));
      }
    }
    expect(total).toBeGreaterThan(count);
  });

  it("tells apart boxes that are closer than f32 resolves at their distance from the others", () => {
    const count = 4096;
    const tree = new BoxTree();
    tree.grow(count + 1);
    tree.boxes.set([0, 0, 0, 1, 1, 1]);
    for (let i = 1; i <= count; i++) {
      const x = 1e12 + ((i * 1237) % count);
      tree.boxes.set([x, 0, 0, x + 0.5, 1, 1], 6 * i);
      tree.noteChange(i);
    }
    tree.build();
    const found = [];
    const ray = new BoxRay({ tMax: Infinity, steps: 0 }, (index) => found.push(index));
    ray.set(new Vector3(1e12 + 1237.25, 0.5, -1), new Vector3(0, 0, 1));
    tree.trace(ray);
    expect(found).toEqual([1]);
    expect(ray.search.steps).toBeLessThan(4 * Math.log2(count));
  });
});
