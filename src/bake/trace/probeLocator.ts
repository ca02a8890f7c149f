import type { Backend, Kernel, Resources } from "../../render/backend/backend.js";
import { link } from "../../shader/module.js";
import type { GridPlan } from "../probeGrid.js";
import locateProbes from "./locateProbes.wgsl";
import type { Locator } from "./locator.js";

/** Each face of a probe is a texel, with no surface under it. */
export class ProbeLocator implements Locator {
  readonly isScattered = true;
  readonly anchorRounds = 1;
  readonly spacing: readonly number[];
  readonly kernel: Kernel;
  private readonly grid: object;

  constructor(backend: Backend, grid: GridPlan, anchor: readonly number[]) {
    this.spacing = grid.spacing;
    this.grid = { ...grid, origin: grid.origin.map((x, axis) => x - anchor[axis]) };
    this.kernel = backend.createKernel("bake probes", link(locateProbes));
  }

  dispatch(resources: Resources, workgroups: readonly [number, number]): void {
    this.kernel.dispatch({ ...resources, grid: this.grid }, workgroups);
  }
}
