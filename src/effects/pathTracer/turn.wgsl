// One frame's run of pixels. They are ordered by their place in the cells of a grid, and then by cell.

struct Pass {
  size: vec2u,
  // The rows that `film` holds: the first, and the one after the last.
  rows: vec2u,
  // Where in its cell the first pixel is. It changes from picture to picture of a movement.
  jitter: vec2u,
  firstItem: u32,
  itemCount: u32,
  stride: u32,
  // In a pixel's sequence, which need not be taken from its start.
  firstSample: u32,
  sampleCount: u32,
  // Those that the run's pixels have had.
  samplesBefore: u32,
}

var<uniform> turn: Pass;

const STRIP_ROWS: u32 = 8u;

fn cellCounts() -> vec2u {
  return (turn.size + turn.stride - 1u) / turn.stride;
}

// Cells go column by column through strips of rows, so that a workgroup's are a square.
fn cellAt(index: u32) -> vec2u {
  let cells = cellCounts();
  let top = index / (cells.x * STRIP_ROWS) * STRIP_ROWS;
  let rows = min(STRIP_ROWS, cells.y - top);
  let inStrip = index - top * cells.x;
  return vec2u(inStrip / rows, top + inStrip % rows);
}

// It is inside the picture, also in a cell that the picture's edge cuts.
fn firstOffset(cell: vec2u) -> vec2u {
  return turn.jitter % min(vec2u(turn.stride), turn.size - cell * turn.stride);
}

// Places follow a lattice with a golden slope, so that the first few are spread over the cell.
fn latticeSlope() -> u32 {
  return (turn.stride * 49u + 64u) / 128u;
}

// It may be beyond the picture's edge.
fn pixelAt(cell: vec2u, place: u32) -> vec2u {
  let x = place % turn.stride;
  return cell * turn.stride + (firstOffset(cell) + vec2u(x, place / turn.stride + x * latticeSlope())) % turn.stride;
}

// As `pixelAt`, but the cell's first pixel stands in for one that is beyond the edge.
fn pixelFor(cell: vec2u, place: u32) -> vec2u {
  let pixel = pixelAt(cell, place);
  return select(pixelAt(cell, 0u), pixel, all(pixel < turn.size));
}

// The samples that a pixel has, once the turn has been taken.
fn samplesAt(pixel: vec2u) -> u32 {
  let cells = cellCounts();
  let cell = pixel / turn.stride;
  let offset = (pixel + turn.stride - firstOffset(cell)) % turn.stride;
  let place = offset.x + turn.stride * ((offset.y + (turn.stride - offset.x) * latticeSlope()) % turn.stride);
  let top = cell.y - cell.y % STRIP_ROWS;
  let item = (place * cells.y + top) * cells.x + cell.x * min(STRIP_ROWS, cells.y - top) + cell.y - top;
  return turn.samplesBefore + select(0u, turn.sampleCount, item < turn.firstItem + turn.itemCount);
}

fn isOnPage(pixel: vec2u) -> bool {
  return pixel.x < turn.size.x && pixel.y >= turn.rows.x && pixel.y < turn.rows.y;
}

// In the buffers of this page.
fn indexOf(pixel: vec2u) -> u32 {
  return (pixel.y - turn.rows.x) * turn.size.x + pixel.x;
}

struct Item {
  isDue: bool,
  pixel: vec2u,
  index: u32,
}

// The thread's own.
var<private> itemIndex: u32;

// The samples that the thread has added to it.
var<private> samplesAdded: u32;

// Makes an item of the turn the thread's own.
fn takeItem(index: u32) -> Item {
  let cells = cellCounts();
  let item = turn.firstItem + index;
  let pixel = pixelAt(cellAt(item % (cells.x * cells.y)), item / (cells.x * cells.y));
  itemIndex = indexOf(pixel);
  samplesAdded = 0u;
  return Item(index < turn.itemCount && isOnPage(pixel), pixel, itemIndex);
}

// For a kernel with one item to a thread, in workgroups of 64.
fn itemOf(id: vec3u, groups: vec3u) -> Item {
  return takeItem(id.y * groups.x * 64u + id.x);
}
