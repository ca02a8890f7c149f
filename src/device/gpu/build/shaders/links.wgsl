// The binary tree that clustering makes and collapsing reads. A subtree's id is the index of its link, or PRIMITIVE_ID
// with an ordinal. Links come in the order of their merges, so the root is the last.

struct Link {
  left: u32,
  right: u32,
  // Of its records.
  quadCount: u32,
  // The height in the low byte, then the LINK_ fields.
  choices: u32,
}

const PRIMITIVE_ID = 0x80000000u;
const LINK_HEIGHT = 0xffu;
// Four bits: its records, counted no further than they matter. A link of one record is a pair of triangles.
const LINK_RECORDS = 8u;
// Two bits each: when the subtree fills three, or four, of a node's children, how many of them its left side gets.
const LINK_LEFT_OF_THREE = 12u;
const LINK_LEFT_OF_FOUR = 14u;
// Two bits for each triangle of a pair: the corner that it does not share.
const LINK_TURNS = 16u;
const LINK_IS_LEAF = 0x100000u;
// Each side can fill two children.
const LINK_SPLITS_EVENLY = 0x200000u;
// Where pairing leaves the turns in a key, and the area.
const KEY_TURNS = 8u;
const KEY_AREA = 0xfff00000u;

// So many pairs still fit a leaf of the stored layout.
const MAX_LEAF_RECORDS = 7u;

fn recordsIn(choices: u32) -> u32 {
  return (choices >> LINK_RECORDS) & 15u;
}
