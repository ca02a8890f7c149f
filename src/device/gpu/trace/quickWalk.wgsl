// A quicker walk, for a search that may start again. Each waiting child has an entry of its own, with its distance, so a
// nearer hit drops it unvisited. WGSL clears a stack for every ray, so this one is short, and a rare ray overflows it.

import "./search.wgsl";

// A ray that ends at any hit needs no distances, and has a stack without. Constant flags leave only one of the two.
const RT_NEAREST_ENTRIES: u32 = 24u;
const RT_ANY_ENTRIES: u32 = 20u;
alias RtNearestStack = array<vec2i, RT_NEAREST_ENTRIES>;
alias RtAnyStack = array<u32, RT_ANY_ENTRIES>;
// In place of a child: at the bottom of the stack, and below the entries of a BLAS.
const RT_SEARCH_END: u32 = 0xfffffffeu;
const RT_INSTANCE_END: u32 = 0xffffffffu;
const RT_NEVER: i32 = 0x7fffffff;

// A distance is the bits of a float that is not below zero. As an i32, -0 keeps its place too.
fn rtPushNearest(s: ptr<function, RtSearch>, stack: ptr<function, RtNearestStack>, child: u32, distance: i32) {
  if (distance != RT_NEVER) {
    (*s).depth++;
    (*stack)[(*s).depth] = vec2i(bitcast<i32>(child), distance);
  }
}

fn rtPushAny(s: ptr<function, RtSearch>, stack: ptr<function, RtAnyStack>, child: u32, isWanted: bool) {
  if (isWanted) {
    (*s).depth++;
    (*stack)[(*s).depth] = child;
  }
}

fn rtQuickPop(s: ptr<function, RtSearch>, nearest: ptr<function, RtNearestStack>, others: ptr<function, RtAnyStack>, flags: u32) {
  if (rtAcceptsFirstHit(flags)) {
    (*s).child = (*others)[(*s).depth];
    (*s).depth--;
    return;
  }
  let reach = bitcast<i32>((*s).committed.t * RT_FAR_SCALE);
  for (var i = 0u; i < RT_MAX_TURNS; i++) {
    let entry = (*nearest)[(*s).depth];
    (*s).depth--;
    (*s).child = bitcast<u32>(entry.x);
    if (entry.y <= reach) {
      break;
    }
  }
}

// These two return the child to go on with.
fn rtDescendToAny(s: ptr<function, RtSearch>, stack: ptr<function, RtAnyStack>, hits: RtBoxHits) -> u32 {
  rtPushAny(s, stack, hits.children.w, hits.isHit.w & any(hits.isHit.xyz));
  rtPushAny(s, stack, hits.children.z, hits.isHit.z & any(hits.isHit.xy));
  rtPushAny(s, stack, hits.children.y, hits.isHit.y & hits.isHit.x);
  return rtFirstWanted(hits.children, hits.isHit);
}

// A tournament finds the nearest. Sorting the others costs as much as it saves.
fn rtDescendToNearest(s: ptr<function, RtSearch>, stack: ptr<function, RtNearestStack>, hits: RtBoxHits) -> u32 {
  let children = hits.children;
  let keys = select(vec4i(RT_NEVER), bitcast<vec4i>(hits.near), hits.isHit);
  let isSwapped = keys.yw < keys.xz;
  let winners = select(children.xz, children.yw, isSwapped);
  let losers = select(children.yw, children.xz, isSwapped);
  let near = min(keys.xz, keys.yw);
  let far = max(keys.xz, keys.yw);
  let finalists = select(winners, winners.yx, near.y < near.x);
  rtPushNearest(s, stack, losers.x, far.x);
  rtPushNearest(s, stack, losers.y, far.y);
  rtPushNearest(s, stack, finalists.y, max(near.x, near.y));
  return select(RT_EMPTY_CHILD, finalists.x, any(hits.isHit));
}

fn rtQuickDescend(s: ptr<function, RtSearch>, nearest: ptr<function, RtNearestStack>, others: ptr<function, RtAnyStack>, flags: u32, hits: RtBoxHits) {
  if (rtAcceptsFirstHit(flags)) {
    (*s).child = rtDescendToAny(s, others, hits);
  } else {
    (*s).child = rtDescendToNearest(s, nearest, hits);
  }
}

// Searches the triangles below a root to the end, or returns false if the stack is too short.
fn rtSearchQuickly(s: ptr<function, RtSearch>, flags: u32, isFlat: bool, root: RtBoxHits) -> bool {
  let acceptsFirst = rtAcceptsFirstHit(flags);
  var nearest: RtNearestStack;
  var others: RtAnyStack;
  nearest[0].x = bitcast<i32>(RT_SEARCH_END);
  others[0] = RT_SEARCH_END;
  rtQuickDescend(s, &nearest, &others, flags, root);
  for (var turn = 0u; turn < RT_MAX_TURNS; turn++) {
    if (rtIsLeafDone(s)) {
      rtQuickPop(s, &nearest, &others, flags);
    }
    if (isFlat) {
      if ((*s).child == RT_SEARCH_END) {
        break;
      }
    } else if (((*s).child >= RT_SEARCH_END) | rtIsAtInstance(s)) {
      if ((*s).child == RT_INSTANCE_END) {
        rtLeaveInstance(s);
        rtQuickPop(s, &nearest, &others, flags);
      }
      if ((*s).child == RT_SEARCH_END) {
        break;
      }
      rtChangeSpace(s, flags);
      rtPushAny(s, &others, RT_INSTANCE_END, acceptsFirst & ((*s).instance != 0u));
      rtPushNearest(s, &nearest, RT_INSTANCE_END, select(0, RT_NEVER, acceptsFirst | ((*s).instance == 0u)));
    }
    if ((*s).child < RT_LEAF_BIT) {
      rtQuickDescend(s, &nearest, &others, flags, rtTestChildren(s));
      if ((*s).depth >= select(RT_NEAREST_ENTRIES, RT_ANY_ENTRIES, acceptsFirst) - 1u) {
        break;
      }
    }
    if (rtIsAtLeaf(s) & (isFlat | ((*s).instance != 0u))) {
      rtVisitTriangles(s, flags, false);
    }
  }
  return (*s).child == RT_SEARCH_END;
}
