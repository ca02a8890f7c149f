// `rtContinueSearch` for the effects, one turn at a time. FXC's time doubles with each loop around a piece of code and with
// each copy of it, so a turn tests one triangle, and a caller can put all its rays through one loop.

import "../../device/gpu/trace/walk.wgsl";
extern rtAnyHit;

// Tests the first triangle of the leaf and takes it off. The record of a miss is 0.
fn rtVisitTriangle(s: ptr<function, RtSearch>) -> RtFound {
  let record = rtTakePrimitive(s);
  let corners = rtHeapGather3(record, 0u, 1u, 2u);
  let hit = rtIntersectTriangle((*s).ray, bitcast<vec3f>(corners[0].xyz), bitcast<vec3f>(corners[1].xyz), bitcast<vec3f>(corners[2].xyz), record);
  let isHit = hit.isHit && (corners[1].w & (RT_PRIMITIVE_DEGENERATE | RT_PRIMITIVE_INACTIVE)) == 0u && hit.t > (*s).tMin && hit.t < (*s).committed.t;
  return RtFound(hit.t, hit.barycentrics, select(0u, record, isHit), (*s).instance, hit.isFront);
}

fn rtIsSearching(s: ptr<function, RtSearch>) -> bool {
  return (*s).child != RT_TREE_END || (*s).depth != 0u;
}

// Does nothing once the search is over. Of the flags, only RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH counts.
fn rtTakeTurn(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, flags: u32) {
  if (((*s).child & ~RT_LEAF_FIRST_MASK) == RT_EMPTY_CHILD) {
    (*s).child = rtPop(s, stack);
  }
  if ((*s).child < RT_LEAF_BIT) {
    (*s).child = rtVisitNode(s, stack, flags);
  }
  if ((*s).child > RT_EMPTY_CHILD) {
    if ((*s).child == RT_TREE_END) {
      if ((*s).depth != 0u) {
        rtLeaveInstance(s);
      }
    } else if ((*s).instance == 0u) {
      rtEnterInstance(s, RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES);
    } else {
      let found = rtVisitTriangle(s);
      if (found.record != 0u) {
        if (rtAnyHit(found)) {
          rtCommit(s, flags, found);
        }
      }
    }
  }
}
