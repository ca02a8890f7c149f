import type { RayTracing } from "../../runtime/rayTracing.js";

/** What a moving picture takes of each budget while nothing adapts. It suits a laptop's integrated GPU. */
const FIXED_SHARE = 1 / 4;

/** Decides how much of their ray budgets effects may spend. */
export class Governor {
  /** Of each budget, while the camera or the scene moves. Above 0 and at most 1. */
  share: number = FIXED_SHARE;
  /** The same while a still picture is refined. */
  restShare: number = 1;

  constructor(readonly rt: RayTracing) {}

  /** Once for each frame of the scene, before anything is traced. */
  beginFrame(): void {}

  /** Called in each frame in which an effect traces. */
  noteWork(): void {}

  dispose(): void {}
}
