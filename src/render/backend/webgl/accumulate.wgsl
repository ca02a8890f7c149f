// Follows the denoiser's accumulate.wgsl. A fragment is a workgroup of one, which loads a cell when it needs it.

var<private> isUnsettled: u32;

fn tile(index: u32) -> Cell {
  return loadCell(vec2i(gl_FragCoord.xy) + vec2i(vec2u(index % TILE.x, index / TILE.x)) - i32(RADIUS));
}

fn tileStore(index: u32, cell: Cell) {}

fn atomicStore(flag: ptr<private, u32>, value: u32) {}

fn atomicLoad(flag: ptr<private, u32>) -> u32 {
  return 1u;
}
