// For each cell: where its point was, minus where it is, in footprints. A very short ray finds the point's triangle.

import "../../accel/deform.wgsl";
import "../../device/gpu/trace/walk.wgsl";
import "../gbuffer/surface.wgsl";
import "../scene/tables.wgsl";

struct Settings {
  stride: u32,
  // The quad of the rigs at which the view's records start. Their own offsets count from there.
  base: u32,
  // The words there give the quad of a `Mover`, or 0, for each of these hit groups.
  index: u32,
  firstGroup: u32,
  groupCount: u32,
  // A box around all movers, in the space of the TLAS.
  low: vec3f,
  high: vec3f,
}

// A mesh that has moved. For each instance of its range, three rows follow: the transform as it was, minus as it is.
@record(rtRigs0)
struct Mover {
  firstInstance: u32,
  instanceCount: u32,
  // The quad of its earlier `RtPose`, or 0 if it has kept its shape.
  pose: u32,
  // The word of the rigs at which there is a word for each part: how far from here its indices start.
  triangles: u32,
}

var<uniform> settings: Settings;
var output: texture_storage_2d<rgba16float, write>;

// In footprints. A surface that is this close behind the one that is seen may be taken for it.
const REACH: f32 = 0.02;
// In footprints. Less is the rounding of a vertex that has kept its place.
const LEAST_MOTION: f32 = 0.002;
const MAX_HALF: f32 = 65504.0;

// The quad of an instance's `Mover`, or 0.
fn moverOf(instance: u32) -> u32 {
  let group = (rtLoadInstanceFields(instance).y & RT_LOW_24) - settings.firstGroup;
  if (group >= settings.groupCount) {
    return 0u;
  }
  return rtRigWord(4u * (settings.base + settings.index) + group);
}

// Only what a G-buffer can show.
fn rtAnyHit(found: RtFound) -> bool {
  let group = rtGroup(rtGroupOf(found));
  let isScenery = (group.flags & RT_GROUP_BLOCKS_LIGHT) == 0u && group.visibility > 0.0;
  let isFront = rtFrontFace(found.isFront, rtLoadInstanceFields(found.instance).y >> 24u);
  return (isScenery || (group.flags & RT_GROUP_BLENDED) == 0u) && (isFront || (group.flags & RT_GROUP_ONE_SIDED) == 0u);
}

// As `rtContinueSearch`, but it passes by the instances that have not moved, which is where most rays would spend their time.
fn findMover(ray: RayDescriptor) -> RtFound {
  let flags = RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES;
  var stack: RtStack;
  var s = rtBeginSearch(rtTlas(), 0xffu, ray);
  // A turn adds at most one entry to the stack.
  for (var turn = 0u; turn < RT_MAX_TURNS && rtIsSearching(&s) && s.depth < RT_STACK_SIZE; turn++) {
    let hasLeft = rtResume(&s, &stack);
    if (rtIsAtInstance(&s) && moverOf(rtInstanceAhead(&s)) == 0u) {
      s.child = RT_EMPTY_CHILD;
    }
    if (hasLeft | rtIsAtInstance(&s)) {
      rtChangeSpace(&s, flags);
    }
    if (s.child < RT_LEAF_BIT) {
      s.child = rtVisitNode(&s, &stack, flags);
    }
    if (rtIsAtPrimitive(&s)) {
      rtVisitTriangles(&s, flags, false);
    }
  }
  return s.committed;
}

fn motionOf(found: RtFound) -> vec3f {
  let at = settings.base + moverOf(found.instance);
  let mover = loadMover(at);
  let weights = vec3f(1.0 - found.barycentrics.x - found.barycentrics.y, found.barycentrics);
  let now = rtLoadCorners(found.record) * weights;
  var before = now;
  if (mover.pose != 0u) {
    let part = rtLoadFlags(found.record) & RT_LOW_24;
    let vertices = rtRigTriple(mover.triangles + rtRigWord(mover.triangles + part) + 3u * rtLoadPrimitiveIndex(found.record));
    before = vec3f();
    // A bound that compilers cannot see keeps them from making three copies.
    for (var i = 0u; i < 3u * min(settings.stride, 1u); i++) {
      before += weights[i] * rtDeform(settings.base + mover.pose, vertices[i]);
    }
  }
  var motion = vec4f(before - now, 0.0) * rtLoadRows(found.instance);
  let instance = rtThinIndex(found) - mover.firstInstance;
  if (instance < mover.instanceCount) {
    let rows = at + 1u + 3u * instance;
    motion += vec4f(before, 1.0) * mat3x4f(rtRigFloats(rows), rtRigFloats(rows + 1u), rtRigFloats(rows + 2u));
  }
  return motion;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  if (any(id.xy >= rtGridSize(settings.stride))) {
    return;
  }
  let surface = rtLoadSurface(rtPixelOf(id.xy, settings.stride));
  var result = vec4f();
  let error = 2.0 * surface.error + rtMax3(abs(surface.position)) * RT_VERTEX_ROUNDING + REACH * surface.footprint;
  let reach = error / max(abs(dot(surface.faceNormal, surface.toEye)), 0.05);
  if (surface.isPresent && all(surface.position + reach >= settings.low) && all(surface.position - reach <= settings.high)) {
    // Along the line of sight, so that the nearest hit is the one that is seen.
    let found = findMover(RayDescriptor(surface.position + reach * surface.toEye, 0.0, -surface.toEye, 2.0 * reach));
    if (found.record != 0u) {
      let motion = motionOf(found) / surface.footprint;
      if (rtIsFinite(bitcast<vec3u>(motion)) && rtMax3(abs(motion)) > LEAST_MOTION) {
        result = vec4f(clamp(motion, vec3f(-MAX_HALF), vec3f(MAX_HALF)), 1.0);
      }
    }
  }
  textureStore(output, id.xy, result);
}
