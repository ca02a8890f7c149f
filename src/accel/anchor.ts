import type { Scene } from "@babylonjs/core/scene.pure.js";
import type { Placement } from "./placement.js";
import { summarizePlaces } from "./places.js";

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
  const { center, spread } = summarizePlaces(placements.length, (index, axis) =>
    placements[index]?.mask ? placements[index].entry.world[12 + axis] : undefined,
  );
  const offset = Math.hypot(...center.map((x, axis) => x - anchor[axis]));
  const isFar = offset < Infinity && offset > Math.max(ANCHOR_RANGE, 4 * spread);
  return isFar ? center.map(Math.round) : null;
}
