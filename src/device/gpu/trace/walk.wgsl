// The walk that never overflows its stack and shows each triangle once, as RayQuery and the effects need.

import "./search.wgsl";

fn rtPush(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, entry: u32) {
  (*stack)[(*s).depth] = entry;
  (*s).depth++;
}

fn rtPop(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>) -> u32 {
  (*s).depth--;
  let entry = (*stack)[(*s).depth];
  if ((entry & (RT_LEAF_BIT | RT_LIST_BIT)) != RT_LIST_BIT) {
    return entry;
  }
  if (((entry ^ (entry >> 2u)) & 3u) != 0u) {
    rtPush(s, stack, (entry & ~0xfu) | ((entry >> 2u) & 0xfu));
  }
  let node = rtNodeAt((*s).tree.records, (entry >> 6u) & RT_LOW_24);
  return rtPickChild(rtHeapLoad(node + RT_NODE_CHILDREN), entry);
}

// Goes on from the stack once a leaf is done. Returns whether that left an instance, whose ray is then out of date.
fn rtResume(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>) -> bool {
  if (!rtIsLeafDone(s) | ((*s).depth == 0u)) {
    return false;
  }
  let isLeaving = (*s).depth == (*s).tlasDepth;
  if (isLeaving) {
    rtLeaveInstance(s);
  }
  (*s).child = rtPop(s, stack);
  return isLeaving;
}

// Returns the wanted child of least rank, and leaves the others on the stack. A rank is the bits of a distance.
fn rtDescend(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, children: vec4u, ranks: vec4u, isWanted: vec4<bool>) -> u32 {
  // The lane rides in the lowest bits.
  let keys = (ranks & vec4u(0x7ffffffcu)) | vec4u(0u, 1u, 2u, 3u);
  let order = rtSort4(select(vec4u(RT_MISSED), keys, isWanted));
  if (order.y != RT_MISSED) {
    var entry = rtPickChild(children, order.y);
    if (order.z != RT_MISSED) {
      let lanes = vec3u(order.yz, select(order.w, order.z, order.w == RT_MISSED)) & vec3u(3u);
      entry = RT_LIST_BIT | ((*s).child << 6u) | (lanes.z << 4u) | (lanes.y << 2u) | lanes.x;
    }
    rtPush(s, stack, entry);
  }
  return select(rtPickChild(children, order.x), RT_EMPTY_CHILD, order.x == RT_MISSED);
}

// When any hit will do, distance is no guide, and the children keep their order.
fn rtDescendInOrder(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, children: vec4u, isWanted: vec4<bool>) -> u32 {
  let waits = isWanted.yzw & vec3(isWanted.x, any(isWanted.xy), any(isWanted.xyz));
  if (any(waits)) {
    // Lanes 1 and 2, 1 and 3, 2 and 3, or all three.
    let lanes = select(0x3eu, select(0x3du, select(0x29u, 0x39u, waits.z), waits.y), waits.x);
    let isList = (waits.x & any(waits.yz)) | all(waits.yz);
    let only = select(select(children.w, children.z, waits.y), children.y, waits.x);
    rtPush(s, stack, select(only, RT_LIST_BIT | ((*s).child << 6u) | lanes, isList));
  }
  return rtFirstWanted(children, isWanted);
}

fn rtVisitNode(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, flags: u32) -> u32 {
  let hits = rtTestChildren(s);
  if (rtAcceptsFirstHit(flags)) {
    return rtDescendInOrder(s, stack, hits.children, hits.isHit);
  }
  return rtDescend(s, stack, hits.children, bitcast<vec4u>(hits.near), hits.isHit);
}

// Takes one change of space, one node and one record, each if it is due: inner loops would keep the rest of a subgroup
// waiting. Returns true if there is a candidate. Does nothing once the search is over.
fn rtTakeTurn(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, flags: u32, offersCandidates: bool) -> bool {
  let hasLeft = rtResume(s, stack);
  if (hasLeft | rtIsAtInstance(s)) {
    rtChangeSpace(s, flags);
  }
  if ((*s).child < RT_LEAF_BIT) {
    (*s).child = rtVisitNode(s, stack, flags);
  }
  if (!rtIsAtPrimitive(s)) {
    return false;
  }
  if ((flags & RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES) == 0u && (*s).tree.kind == RT_KIND_AABBS) {
    return rtVisitAabb(s, flags);
  }
  return rtVisitTriangles(s, flags, offersCandidates);
}

// Runs until there is a candidate (true) or the search is over (false).
fn rtContinueSearch(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, flags: u32, offersCandidates: bool) -> bool {
  for (var turn = 0u; turn < RT_MAX_TURNS; turn++) {
    if (!rtIsSearching(s)) {
      break;
    }
    if (rtTakeTurn(s, stack, flags, offersCandidates)) {
      return true;
    }
  }
  return false;
}
