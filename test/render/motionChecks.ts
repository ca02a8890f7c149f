import { expect } from "vitest";

/** What `moveAll` moves. */
export const ALL_MOVED = ["box 0", "edited 0", "instance 0", "lone 0", "morphed 0", "skinned 0", "thin 1"];

/** The rasteriser and a ray may disagree about a pixel on an edge. */
export function expectMoved(result, keys) {
  expect(Object.keys(result.moving).sort()).toEqual(keys);
  const wrongCount = Object.values(result.wrong).reduce((sum, count) => sum + count, 0);
  expect(wrongCount, JSON.stringify(result)).toBeLessThanOrEqual(2);
}

export function expectEverythingMoved({ still, first, later, stopped }) {
  expect([still, stopped]).toEqual([null, null]);
  // Vertices are kept from their first edit on.
  delete first.wrong["edited 0"];
  for (const result of [first, ...later]) expectMoved(result, ALL_MOVED);
}
