import type { Governor } from "../../render/frame/governor.js";
import { MAX_SAMPLES_PER_TURN } from "./accumulator.js";

/** Four surfaces with a shadow ray each. */
const RAYS_PER_PATH = 8;
/** While adapting: the most paths of the first frame, and of a frame at the whole share. */
const FIRST_PATHS = 512;
const MAX_PATHS = 2 ** 22;
/** On a software GPU a path costs as much as drawing this many pixels. */
const PIXELS_PER_PATH = 256;

/** How many paths a frame on screen may trace. */
export class PathBudget {
  /** The paths at the whole share, as the governor has come to know them. 0 if it has not. */
  private governedPaths: number = 0;

  constructor(private readonly governor: Governor) {}

  affordablePaths(rayBudget: number, pixels: number): number {
    const { governor } = this;
    const budget = Math.ceil(rayBudget / RAYS_PER_PATH);
    if (!governor.isAdapting) {
      this.governedPaths = 0;
      return budget;
    }
    const whole = Math.min(budget, MAX_PATHS, pixels * MAX_SAMPLES_PER_TURN);
    // A larger budget or picture must not make one frame long: the share falls to keep the paths as they were.
    const hasGrown = whole > 1.5 * this.governedPaths;
    const first = Math.min(FIRST_PATHS, pixels / PIXELS_PER_PATH);
    if (hasGrown) governor.startLow(Math.max(first, governor.pathShare * this.governedPaths) / whole);
    if (hasGrown || whole < this.governedPaths) this.governedPaths = whole;
    return Math.ceil(governor.pathShare * whole);
  }
}
