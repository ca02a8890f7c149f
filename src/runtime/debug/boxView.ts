import { Color3 } from "@babylonjs/core/Maths/math.color.pure.js";
import { LinesMesh } from "@babylonjs/core/Meshes/linesMesh.js";
import type { Observer } from "@babylonjs/core/Misc/observable.pure.js";
import type { Scene } from "@babylonjs/core/scene.pure.js";
import { SahTrees } from "../../accel/sahTrees.js";
import { childAt, firstLane, laneMax, laneMin, leafSize } from "../../bvh/nodes.js";
import type { Tree } from "../../bvh/tree.js";
import { checkInteger } from "../../dxr/errors.js";
import { concatenate, type Numbers } from "../../math/matrices.js";
import { Change, ChangeCursor } from "../../scene/changeLog.js";
import type { Shape } from "../../scene/shape.js";
import type { RayTracing } from "../rayTracing.js";

/** Which boxes to draw. */
export interface BoxViewOptions {
  /** The level of each mesh's BVH: 0 is the box around the mesh. Default 2. */
  depth?: number;
  /** No more boxes than this are drawn. Default 20,000. */
  maxBoxes?: number;
}

/** Pairs of corners, whose three bits choose the minimum or the maximum on each axis. */
const EDGES = [0, 1, 2, 3, 4, 5, 6, 7, 0, 2, 1, 3, 4, 6, 5, 7, 0, 4, 1, 5, 2, 6, 3, 7];

/** The boxes `depth` levels below the node, and the leaves above them. */
function boxesBelow(tree: Tree, node: number, depth: number): number[][] {
  return [0, 1, 2, 3].flatMap((i) => {
    const lane = firstLane(tree.nodesAt, node) + i;
    const child = childAt(tree.ints, lane);
    if (child >= 0 && depth > 1) return boxesBelow(tree, child, depth - 1);
    if (child < 0 && leafSize(child) === 0) return [];
    return [[laneMin, laneMax].flatMap((plane) => [0, 1, 2].map((axis) => plane(tree.floats, lane, axis)))];
  });
}

/** Lines along the boxes of the CPU's BVHs, drawn again whenever the scene changes. */
export class BoxView {
  private readonly lines: LinesMesh;
  private readonly changes: ChangeCursor;
  private readonly observer: Observer<Scene>;
  private readonly depth: number;
  private readonly maxBoxes: number;

  constructor(
    private readonly rt: RayTracing,
    { depth = 2, maxBoxes = 20_000 }: BoxViewOptions = {},
  ) {
    this.depth = checkInteger("depth", depth);
    this.maxBoxes = checkInteger("maxBoxes", maxBoxes);
    this.lines = new LinesMesh("ray tracing boxes", rt.scene, null, null, undefined, true, false);
    Object.assign(this.lines, { isPickable: false, doNotSerialize: true, alwaysSelectAsActiveMesh: true });
    rt.setMeshOptions(this.lines, { excluded: true });
    this.changes = new ChangeCursor(rt.model.changes, Change.Placement);
    this.observer = rt.scene.onBeforeRenderObservable.add(() => this.follow());
    rt.dependents.add(this);
    this.follow();
  }

  dispose(): void {
    if (!this.rt.dependents.delete(this)) return;
    this.rt.scene.onBeforeRenderObservable.remove(this.observer);
    this.lines.dispose();
  }

  private follow(): void {
    const { model, picker } = this.rt;
    picker.pickTree.refresh(false);
    if (this.changes.take().some((slot) => model.entries[slot]?.mesh !== this.lines)) this.draw();
  }

  private boxesOf(shape: Shape): number[][] {
    if (this.depth === 0) return [[...shape.bounds]];
    return boxesBelow(SahTrees.of(this.rt.core.trees).forBatch(shape), 0, this.depth);
  }

  private draw(): void {
    const { lines, rt } = this;
    const positions: number[] = [];
    const colors: number[] = [];
    const indices: number[] = [];
    const isFull = (): boolean => indices.length >= this.maxBoxes * EDGES.length;
    const addBox = (box: number[], m: Numbers, color: Color3): void => {
      if (isFull() || !(box[0] <= box[3])) return;
      indices.push(...EDGES.map((corner) => positions.length / 3 + corner));
      for (let corner = 0; corner < 8; corner++) {
        const [x, y, z] = [0, 1, 2].map((axis) => box[axis + 3 * ((corner >> axis) & 1)]);
        positions.push(...[0, 1, 2].map((k) => x * m[k] + y * m[4 + k] + z * m[8 + k] + m[12 + k]));
        colors.push(color.r, color.g, color.b, 1);
      }
    };
    const boxesByShape = new Map<Shape, number[][]>();
    for (const entry of rt.model.entries) {
      const shape = entry?.source.shape;
      if (!shape || !entry.isShown || entry.options.excluded || entry.source.problem || isFull()) continue;
      if (!boxesByShape.has(shape)) boxesByShape.set(shape, this.boxesOf(shape));
      const matrices = rt.picker.pickTree.thinTrees.get(entry.slot)?.matrices;
      const color = Color3.FromHSV((entry.slot * 137.5) % 360, 0.7, 1);
      for (let at = 0; at < (matrices?.length ?? 1) && !isFull(); at += 16) {
        const matrix = matrices ? concatenate(matrices, at, entry.world, new Float64Array(16)) : entry.world;
        for (const box of boxesByShape.get(shape)!) addBox(box, matrix, color);
      }
    }
    lines.setEnabled(indices.length > 0);
    if (indices.length === 0) return;
    lines.setVerticesData("position", positions);
    lines.setVerticesData("color", colors);
    lines.setIndices(indices);
  }
}
