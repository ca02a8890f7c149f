import type { Resources } from "../../render/backend/backend.js";
import type { Rectangle } from "../../effects/pathTracer/still/tiles.js";

/** The texels that are traced together. */
export interface Window extends Rectangle {
  readonly page: number;
}

/** Says where in the scene each texel is, as a `Location` of sites.wgsl. */
export interface Locator {
  /** Texels have nothing to do with those beside them. */
  readonly isScattered: boolean;
  /** Rounds in which a texel whose centre is inside a solid looks for a better anchor, and one for the centre. */
  readonly anchorRounds: number;
  /** For the reach of probes. */
  readonly spacing?: readonly number[];
  startWindow?(window: Window): void;
  dispatch(resources: Resources, workgroups: readonly [number, number]): void;
  dispose?(): void;
}
