// Where a texture's levels lie among its pages.

import { atlasConstants } from "./atlasLayout.js";

// Counted from the texture's first page. A level whose size over RT_PAGE_STEP is (x, y) has (x + 1)(y + 1) pages.
// `tail` is the sum of the geometric series of xy + x + y, which leaves room for all the levels that follow.
fn rtLevelStart(size: vec2u, level: u32) -> u32 {
  let steps = (size / RT_PAGE_STEP).xyxy >> vec4u(0u, 0u, level, level);
  let tail = 4u * steps.xz * steps.yw / 3u + 2u * (steps.xz + steps.yw);
  return tail.x - tail.y + level;
}

fn rtLevelSize(size: vec2u, level: u32) -> vec2u {
  return max(size >> vec2u(level), vec2u(1u));
}
