// The binary tree that clustering makes and collapsing reads. A subtree's id is the index of its link, or PRIMITIVE_ID
// with an ordinal. Links come in the order of their merges, so the root is the last; those of pairs follow.

import { planRecords } from "./plan.js";

struct Link {
  left: u32,
  right: u32,
  primitiveCount: u32,
  // The height in the low byte, then the LINK_ fields.
  choices: u32,
}

const PRIMITIVE_ID = 0x80000000u;
const LINK_HEIGHT = 0xffu;
// Two bits each: when the subtree fills three, or four, of a node's children, how many of them its left side gets.
const LINK_LEFT_OF_THREE = 8u;
const LINK_LEFT_OF_FOUR = 10u;
const LINK_IS_LEAF = 0x1000u;
// Each side can fill two children.
const LINK_SPLITS_EVENLY = 0x2000u;

const MAX_LEAF_UNITS = 7u;

// Only the last unit of a job can be short.
fn unitsIn(job: Job, primitiveCount: u32) -> u32 {
  return (primitiveCount + job.unitSize - 1u) >> (job.unitSize - 1u);
}

fn pairLink(job: Job, unit: u32) -> u32 {
  return unitsIn(job, job.primitiveCount) - 1u + unit;
}
