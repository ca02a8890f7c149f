import type { BoxRay } from "../../accel/boxTree.js";
import { marginOf } from "../../accel/lines/lineMargins.js";
import { LineTrees } from "../../accel/lines/lineTrees.js";
import { Tube } from "../../bvh/tubeTest.js";
import { BOX_SIZE, emptyBoxes } from "../../math/bounds.js";
import type { MeshEntry } from "../../scene/meshEntry.js";
import type { LineSearch } from "../lineSearch.js";
import type { Picker } from "../picker.js";
import { MAX_SLACK } from "../tolerance.js";
import { LineWalk } from "./lineWalk.js";

const widened = emptyBoxes(1);

/** Takes picks through the BVHs of lines and points. No callback runs meanwhile, so nested picks can share it. */
export class LineTracer {
  private readonly tube = new Tube();
  private readonly walk = new LineWalk();

  private constructor(readonly trees: LineTrees) {}

  static of(picker: Picker): LineTracer {
    return (picker.lineTracer ??= new LineTracer(new LineTrees(picker.model)));
  }

  /** Shows the search the segments near a ray in the mesh's space. Returns false if it has to scan them all. */
  trace(search: LineSearch, entry: MeshEntry, ray: BoxRay): boolean {
    const { tube } = this;
    const lines = entry.source.lines!;
    const margin = marginOf(entry);
    const { bounds } = lines;
    for (let i = 0; i < BOX_SIZE; i++) widened[i] = bounds[i] + (i < 3 ? -margin : margin);
    if (!ray.meetsBounds(widened)) return true;
    const bvh = this.trees.forQuery(lines);
    if (!bvh) return false;
    tube.originX = ray.originX;
    tube.originY = ray.originY;
    tube.originZ = ray.originZ;
    tube.directionX = ray.directionX;
    tube.directionY = ray.directionY;
    tube.directionZ = ray.directionZ;
    tube.tMin = 0;
    tube.tolerance = margin;
    tube.slack = MAX_SLACK / search.worldProbe.speed;
    tube.start();
    this.walk.run(bvh, tube, search);
    return true;
  }
}
