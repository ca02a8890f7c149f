import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Placement } from "./placement.js";

/** Within this distance of the anchor an f32 resolves a ten-thousandth of a unit. */
const ANCHOR_RANGE = 1024;

/** With a floating origin precision matters around the eye. Returns the new anchor if the eye has left the old. */
export function anchorNearEye(scene: Scene, anchor: readonly number[]): number[] | null {
  const eye = scene.activeCamera?.globalPosition;
  if (!eye) return null;
  return Math.hypot(eye.x - anchor[0], eye.y - anchor[1], eye.z - anchor[2]) > ANCHOR_RANGE
    ? eye.asArray().map(Math.round)
    : null;
}

/** Returns a new anchor if the meshes are far from the old one, compared with how far they are from each other. */
export function anchorNearMeshes(
  placements: readonly (Placement | undefined)[],
  anchor: readonly number[],
): number[] | null {
  // The middle half of a sample, so that a skybox or a helper left at the origin has no say.
  const step = Math.ceil(placements.length / 64);
  const sample: Placement[] = [];
  for (let i = 0; i < placements.length; i += step) if (placements[i]?.mask) sample.push(placements[i]!);
  if (sample.length === 0) return null;
  const axes = [12, 13, 14].map((at) => sample.map(({ entry }) => entry.world[at] || 0).sort((a, b) => a - b));
  const quantile = (share: number): number[] => axes.map((values) => values[Math.floor(share * values.length)]);
  const distance = (a: readonly number[], b: readonly number[]): number => Math.hypot(...a.map((x, i) => x - b[i]));
  const center = quantile(0.5);
  const offset = distance(center, anchor);
  const isFar = offset < Infinity && offset > Math.max(ANCHOR_RANGE, 4 * distance(quantile(0.25), quantile(0.75)));
  return isFar ? center.map(Math.round) : null;
}
