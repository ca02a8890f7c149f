// One frame's run of pixels. They are ordered by their place in the cells of a grid, and then by cell.

struct Pass {
  size: vec2f,
  // The rows that `sums` holds: the first, and the one after the last.
  rows: vec2u,
  firstItem: u32,
  itemCount: u32,
  stride: f32,
  firstSample: f32,
  sampleCount: f32,
}

var<uniform> turn: Pass;

const STRIP_ROWS: u32 = 8u;

// Cells go column by column through strips of rows, so that a workgroup's are a square.
fn cellAt(index: u32, cells: vec2u) -> vec2u {
  let top = index / (cells.x * STRIP_ROWS) * STRIP_ROWS;
  let rows = min(STRIP_ROWS, cells.y - top);
  let inStrip = index - top * cells.x;
  return vec2u(inStrip / rows, top + inStrip % rows);
}

struct Item {
  isDue: bool,
  pixel: vec2u,
  // In the buffers of this page.
  index: u32,
  // The first pixel of a cell stands in for the others: a square of this side.
  side: u32,
}

fn itemOf(id: vec3u, groups: vec3u) -> Item {
  let thread = id.y * groups.x * 64u + id.x;
  let stride = u32(turn.stride);
  let size = vec2u(turn.size);
  let cells = (size + stride - 1u) / stride;
  let item = turn.firstItem + thread;
  let place = item / (cells.x * cells.y);
  let pixel = cellAt(item % (cells.x * cells.y), cells) * stride + vec2u(place % stride, place / stride);
  let isDue = thread < turn.itemCount && pixel.x < size.x && pixel.y >= turn.rows.x && pixel.y < turn.rows.y;
  return Item(isDue, pixel, (pixel.y - turn.rows.x) * size.x + pixel.x, select(1u, stride, place == 0u));
}
