// The levels of a tree, and writing the boxes of its nodes.

import "./boxes.wgsl";
extern rtHeapStore;

fn levelEnd(job: Job, level: u32) -> u32 {
  return rtHeapLoad(job.records - RT_HEADER_QUADS + RT_HEADER_LEVEL_ENDS + level / 4u)[level % 4u];
}

fn storeBoxes(at: u32, a: Box, b: Box, c: Box, d: Box) {
  let low = transpose(mat4x3f(a.low, b.low, c.low, d.low));
  let high = transpose(mat4x3f(a.high, b.high, c.high, d.high));
  rtHeapStore(at + RT_NODE_X, bitcast<vec4u>(low[0]));
  rtHeapStore(at + RT_NODE_X + 1u, bitcast<vec4u>(high[0]));
  rtHeapStore(at + RT_NODE_Y, bitcast<vec4u>(low[1]));
  rtHeapStore(at + RT_NODE_Y + 1u, bitcast<vec4u>(high[1]));
  rtHeapStore(at + RT_NODE_Z, bitcast<vec4u>(low[2]));
  rtHeapStore(at + RT_NODE_Z + 1u, bitcast<vec4u>(high[2]));
}
