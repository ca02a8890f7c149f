// Accumulates with the cells of a whole workgroup loaded once.

import "./accumulate.wgsl";

const GROUP = vec2u(16u, 8u);
const TILE = GROUP + 2u * RADIUS;

var<workgroup> tile: array<Cell, TILE.x * TILE.y>;
// Most tiles of a shadow are wholly lit or wholly dark, as they were before, and need no more work.
var<workgroup> isTileUnsettled: atomic<u32>;
var<private> firstNeighbour: u32;

fn neighbour(x: u32, y: u32) -> Cell {
  return tile[firstNeighbour + y * TILE.x + x];
}

@compute @workgroup_size(GROUP.x, GROUP.y)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let id = rtInBand(thread);
  for (var i = local.y * GROUP.x + local.x; i < TILE.x * TILE.y; i += GROUP.x * GROUP.y) {
    let cell = loadCell(vec2i(id.xy - local.xy + vec2u(i % TILE.x, i / TILE.x)) - i32(RADIUS));
    tile[i] = cell;
    if (unpackGuide(vec4u(cell.guide)).count == 1.0 || any(cell.noisy != cell.warped)) {
      atomicStore(&isTileUnsettled, 1u);
    }
  }
  workgroupBarrier();
  firstNeighbour = local.y * TILE.x + local.x;
  if (all(id.xy < rtGridSize(u32(settings.stride)))) {
    accumulate(id, atomicLoad(&isTileUnsettled) != 0u);
  }
}
