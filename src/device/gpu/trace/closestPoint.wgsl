// The nearest point on any triangle. It keeps its place as a ray's search does, with distances in place of t.

import "./traceRay.wgsl";

struct RtClosestPoint {
  position: vec3f,
  // As from traceRay, with the distance for t. It is a front face if the query's point is in front of the triangle.
  hit: RayHit,
}

// Its square is still finite.
const RT_MAX_DISTANCE: f32 = 0x1p62f;

// The query's point as one structure sees it.
struct RtBall {
  center: vec3f,
  // No vector is shorter in the world than it is when scaled by this.
  scale: vec3f,
  // How far rounding may have moved the centre.
  slack: vec3f,
}

// Shear shrinks the scales by the least eigenvalue of the matrix of cosines between the axes, which has one good
// lower bound near 1 and another near 0.
fn rtObjectBall(instance: u32, point: vec3f) -> RtBall {
  let axes = transpose(rtLoadRows(instance));
  let lengths = vec3f(length(axes[0]), length(axes[1]), length(axes[2]));
  let x = axes[0] / lengths.x;
  let y = axes[1] / lengths.y;
  let z = axes[2] / lengths.z;
  let volume = dot(x, cross(y, z));
  let share = max(1.0 - 0x1p-18f - 1.155 * length(vec3f(dot(x, y), dot(y, z), dot(z, x))), 0.44 * volume * volume);
  let rows = rtLoadRows(instance + RT_INSTANCE_INVERSE);
  let slack = abs(point - axes[3]) * mat3x3f(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz)) * 0x1p-22f;
  return RtBall(rtObjectRay(instance, point, vec3f())[0], lengths * sqrt(share), slack);
}

fn rtSquaredGaps(low: vec4u, high: vec4u, center: f32, scale: f32, slack: f32) -> vec4f {
  let gaps = max(bitcast<vec4f>(low) - center, center - bitcast<vec4f>(high)) - slack;
  let scaled = min(clamp(gaps, vec4f(), vec4f(RT_MAX_DISTANCE)) * scale, vec4f(RT_MAX_DISTANCE));
  return scaled * scaled;
}

// Returns the nearest child, and leaves the others that are within reach on the stack.
fn rtVisitNodeNear(s: ptr<function, RtSearch>, stack: ptr<function, RtStack>, ball: RtBall) -> u32 {
  let node = rtNodeAt((*s).tree.records, (*s).child);
  let quads = rtHeapGather7(node, RT_NODE_X, RT_NODE_X + 1u, RT_NODE_Y, RT_NODE_Y + 1u, RT_NODE_Z, RT_NODE_Z + 1u, RT_NODE_CHILDREN);
  let distances = rtSquaredGaps(quads[0], quads[1], ball.center.x, ball.scale.x, ball.slack.x) +
    rtSquaredGaps(quads[2], quads[3], ball.center.y, ball.scale.y, ball.slack.y) +
    rtSquaredGaps(quads[4], quads[5], ball.center.z, ball.scale.z, ball.slack.z);
  let isNear = (distances <= vec4f((*s).committed.t)) & (bitcast<vec4f>(quads[0]) <= bitcast<vec4f>(quads[1]));
  return rtDescend(s, stack, quads[6], bitcast<vec4u>(distances), isNear);
}

fn rtNearestOnEdge(start: vec3f, edge: vec3f) -> f32 {
  let squared = dot(edge, edge);
  return clamp(-dot(start, edge), 0.0, squared) / max(squared, 0x1p-126f);
}

// The weights of the point nearest to the origin, on the triangle with a corner at a and the edges u and v. Every
// candidate is a point of the triangle and is judged by its own distance, so slivers and no area need no special case.
fn rtNearestOnTriangle(a: vec3f, u: vec3f, v: vec3f) -> vec2f {
  let product = cross(u, v);
  let normal = product * rtUnitScale(product);
  let area = dot(normal, product);
  let side = cross(normal, a);
  let scaled = vec2f(-dot(side, v), dot(side, u));
  let isInside = area > 0.0 && all(scaled >= vec2f()) && scaled.x + scaled.y <= area;
  let across = rtNearestOnEdge(a + u, v - u);
  let us = vec4f(select(0.0, scaled.x, isInside) / select(1.0, area, isInside), rtNearestOnEdge(a, u), 0.0, 1.0 - across);
  let vs = vec4f(select(0.0, scaled.y, isInside) / select(1.0, area, isInside), 0.0, rtNearestOnEdge(a, v), across);
  let x = a.x + us * u.x + vs * v.x;
  let y = a.y + us * u.y + vs * v.y;
  let z = a.z + us * u.z + vs * v.z;
  let distances = x * x + y * y + z * z;
  let first = select(vec3f(us.x, vs.x, distances.x), vec3f(us.y, vs.y, distances.y), distances.y < distances.x);
  let second = select(vec3f(us.z, vs.z, distances.z), vec3f(us.w, vs.w, distances.w), distances.w < distances.z);
  return select(first.xy, second.xy, second.z < first.z);
}

// The nearest point within maxDistance on the triangles of the instances that the mask lets through. Triangles with no
// area count as segments or points; procedural boxes do not count.
fn traceClosestPoint(mask: u32, point: vec3f, maxDistance: f32) -> RtClosestPoint {
  var stack: RtStack;
  var s = rtBeginSearch(rtTlas(), mask, RayDescriptor(point, 0.0, vec3f(1.0), maxDistance));
  s.committed.t = min(s.committed.t, RT_MAX_DISTANCE);
  s.committed.t *= s.committed.t;
  let worldBall = RtBall(point, vec3f(1.0), vec3f());
  var ball = worldBall;
  // From the instance's space to one around the point.
  var toQuery: mat3x4f;
  var offset: vec3f;
  while (rtIsSearching(&s)) {
    let hasLeft = rtResume(&s, &stack);
    if (hasLeft | rtIsAtInstance(&s)) {
      rtChangeSpace(&s, RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES);
      ball = worldBall;
      if (s.instance != 0u) {
        ball = rtObjectBall(s.instance, point);
        toQuery = rtLoadRows(s.instance) - mat3x4f(vec4f(vec3f(), point.x), vec4f(vec3f(), point.y), vec4f(vec3f(), point.z));
      }
    }
    if (s.child < RT_LEAF_BIT) {
      s.child = rtVisitNodeNear(&s, &stack, ball);
    }
    if (rtIsAtPrimitive(&s)) {
      // Each triangle of a pair takes a turn.
      let record = rtRecordAhead(&s) + u32(s.isHalfDone);
      let flags = rtLoadFlags(record);
      s.isHalfDone = (flags & RT_PRIMITIVE_HAS_SECOND) != 0u;
      if (!s.isHalfDone) {
        rtPassRecord(&s, select(0u, RT_PRIMITIVE_HAS_SECOND, rtIsSecond(flags)));
      }
      let corners = rtLoadCorners(record);
      let first = corners[0];
      let localU = corners[1] - first;
      let localV = corners[2] - first;
      let a = vec4f(first, 1.0) * toQuery;
      let u = vec4f(localU, 0.0) * toQuery;
      let v = vec4f(localV, 0.0) * toQuery;
      let weights = rtNearestOnTriangle(a, u, v);
      let nearest = a + weights.x * u + weights.y * v;
      if (dot(nearest, nearest) <= s.committed.t && (flags & RT_PRIMITIVE_INACTIVE) == 0u) {
        let isFront = dot(cross(localU, localV), ball.center - first) > 0.0;
        s.committed = RtFound(dot(nearest, nearest), weights, record, s.instance, isFront);
        offset = nearest;
      }
    }
  }
  if (s.committed.record == 0u) {
    return RtClosestPoint(point, RayHit(-1.0, 0.0, 0.0, 0u, 0u, 0u, 0u, 0u));
  }
  s.committed.t = sqrt(s.committed.t);
  return RtClosestPoint(point + offset, rtDescribe(s.committed, s.tlas));
}
