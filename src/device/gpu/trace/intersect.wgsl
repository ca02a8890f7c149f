// A ray against four boxes, and against triangles.

import "../layout.wgsl";
extern rtHeapGather7;

// A ray in the space of one structure.
struct RtRay {
  origin: vec3f,
  // Of the direction; never infinite.
  inverse: vec3f,
  // -origin * inverse: a plane's distance is then one multiply-add. Its rounding is a share of that distance, which
  // RT_FAR_SCALE covers, and a share of the plane's coordinate, by which every box is padded.
  bias: vec3f,
  // The axis along which the direction is longest, and the shear that turns the ray onto it.
  mainAxis: u32,
  shear: vec2f,
}

// Covers the rounding of a box's two distances (Ize 2013) and of the triangle test's shear (Woop, Benthin and Wald 2013).
const RT_FAR_SCALE: f32 = 1.0 + 0x1p-20f;
// Shorter components of a direction count as this share of the longest: far below rounding, far above overflow.
const RT_MIN_SLOPE: f32 = 0x1p-60f;

// Swaps the main axis with z.
fn rtPermute(v: vec3f, mainAxis: u32) -> vec3f {
  return select(select(v, v.xzy, mainAxis == 1u), v.zyx, mainAxis == 0u);
}

fn rtMakeRay(origin: vec3f, direction: vec3f) -> RtRay {
  let size = abs(direction);
  let longest = rtMax3(size);
  let clamped = max(size, vec3f(max(longest * RT_MIN_SLOPE, 0x1p-120f)));
  let mainAxis = select(select(0u, 1u, size.y == longest), 2u, size.z == longest);
  let inverse = 1.0 / select(clamped, -clamped, direction < vec3f());
  let shear = -rtPermute(direction, mainAxis).xy * rtPermute(inverse, mainAxis).z;
  return RtRay(origin, inverse, -origin * inverse, mainAxis, shear);
}

// Where the ray enters each box, and whether it does.
struct RtBoxHits {
  near: vec4f,
  isHit: vec4<bool>,
  children: vec4u,
}

fn rtPlaneDistances(planes: vec4u, inverse: f32, bias: f32) -> vec4f {
  return fma(bitcast<vec4f>(planes), vec4f(inverse), vec4f(bias));
}

fn rtIntersectNode(ray: RtRay, node: u32, tMin: f32, tMax: f32) -> RtBoxHits {
  // Each axis has its minima, then its maxima; the direction's sign says which the ray meets first.
  let isBackward = bitcast<vec3u>(ray.inverse) >> vec3u(31u);
  let first = vec3u(RT_NODE_X, RT_NODE_Y, RT_NODE_Z) + isBackward;
  let last = vec3u(RT_NODE_X, RT_NODE_Y, RT_NODE_Z) + 1u - isBackward;
  let quads = rtHeapGather7(node, first.x, last.x, first.y, last.y, first.z, last.z, RT_NODE_CHILDREN);
  let nearX = rtPlaneDistances(quads[0], ray.inverse.x, ray.bias.x);
  let farX = rtPlaneDistances(quads[1], ray.inverse.x, ray.bias.x);
  let nearY = rtPlaneDistances(quads[2], ray.inverse.y, ray.bias.y);
  let farY = rtPlaneDistances(quads[3], ray.inverse.y, ray.bias.y);
  let nearZ = rtPlaneDistances(quads[4], ray.inverse.z, ray.bias.z);
  let farZ = rtPlaneDistances(quads[5], ray.inverse.z, ray.bias.z);
  let near = max(max(nearX, nearY), max(nearZ, vec4f(tMin)));
  let far = min(min(farX, farY), min(farZ, vec4f(tMax)));
  return RtBoxHits(near, near <= far * RT_FAR_SCALE, quads[6]);
}

fn rtIntersectsAabb(ray: RtRay, low: vec3f, high: vec3f, tMin: f32, tMax: f32) -> bool {
  // Grown as in the nodes, so that a ray along a face is inside.
  let padding = rtMax3(high - low) * RT_BOX_PADDING;
  let toLow = (low - ray.origin - padding) * ray.inverse;
  let toHigh = (high - ray.origin + padding) * ray.inverse;
  return max(rtMax3(min(toLow, toHigh)), tMin) <= min(-rtMax3(-max(toLow, toHigh)), tMax) * RT_FAR_SCALE;
}

// A corner as the ray sees it: the ray runs through x = y = 0. Every triangle that shares the corner gets the same bits.
fn rtProject(ray: RtRay, corner: vec3f) -> vec3f {
  let v = rtPermute(corner - ray.origin, ray.mainAxis);
  return vec3f(fma(ray.shear, v.zz, v.xy), v.z);
}

// How far along the main axis the ray meets a triangle's plane.
fn rtPlaneDepth(ray: RtRay, record: u32) -> f32 {
  let corners = rtLoadRows(record);
  let v0 = corners[0].xyz;
  let v1 = corners[1].xyz;
  let v2 = corners[2].xyz;
  let normal = cross((v1 - v0) * rtUnitScale(v1 - v0), (v2 - v0) * rtUnitScale(v2 - v0));
  return dot(normal, v0 - ray.origin) / dot(rtPermute(normal, ray.mainAxis), vec3f(-ray.shear, 1.0));
}

// One lane for each edge of a projected triangle, opposite the corner whose weight is the left product less the right.
fn rtEdgeProducts(a: vec3f, b: vec3f, c: vec3f) -> mat2x3f {
  return mat2x3f(vec3f(b.x, c.x, a.x) * vec3f(c.y, a.y, b.y), vec3f(b.y, c.y, a.y) * vec3f(c.x, a.x, b.x));
}

// False for nearly every triangle that the ray misses, and never for one that it hits.
fn rtMayHit(a: vec3f, b: vec3f, c: vec3f) -> bool {
  let products = rtEdgeProducts(a, b, c);
  return !(any(products[0] > products[1]) & any(products[0] < products[1]));
}

struct RtTriangleHit {
  isHit: bool,
  t: f32,
  // Of the three corners.
  weights: vec3f,
  isFront: bool,
}

// Finishes the test of projected corners that `rtMayHit` has passed. It is watertight (Woop, Benthin and Wald 2013),
// and exactly one of two triangles owns the edge between them.
fn rtIntersectTriangle(ray: RtRay, a: vec3f, b: vec3f, c: vec3f, record: u32) -> RtTriangleHit {
  let products = rtEdgeProducts(a, b, c);
  let left = products[0];
  let right = products[1];
  var weights = left - right;
  var isInside = true;
  let size = abs(weights.x + weights.y + weights.z);
  // Products that tie, overflow or vanish need care.
  if (any(left == right) | !((size > 0x1p-80f) & (size < 0x1p120f))) {
    // Each edge runs from p to q.
    let px = vec3f(b.x, c.x, a.x);
    let py = vec3f(b.y, c.y, a.y);
    let qx = px.yzx;
    let qy = py.yzx;
    let scale = rtUnitScale(max(abs(px), abs(py)));
    weights = rtExactDifference(px * scale, qy * scale, py * scale, qx * scale);
    // On an edge, its direction decides.
    let sides = select(weights, select(qy - py, px - qx, qy == py), weights == vec3f());
    isInside = all(sides > vec3f()) || all(sides < vec3f());
  }
  let total = weights.x + weights.y + weights.z;
  let barycentrics = weights / total;
  let inverse = rtPermute(ray.inverse, ray.mainAxis).z;
  let depths = vec3f(a.z, b.z, c.z);
  var depth = a.z + dot(barycentrics.yz, depths.yz - a.z);
  // That errs by a share of the farthest corner's depth, so a ray that leaves a wide floor would hit it again.
  let reach = rtMax3(abs(depths));
  let ahead = select(depth, -depth, inverse < 0.0);
  if ((ahead < reach * 0x1p-4f) & (ahead > reach * -0x1p-18f)) {
    // Loading the corners again keeps them out of registers, as long as a compiler cannot tell that they are the same.
    let sameRecord = select(0u, record, isInside);
    // The clamp is for slivers, whose plane is uncertain.
    depth = clamp(rtPlaneDepth(ray, sameRecord), -rtMax3(-depths), rtMax3(depths));
  }
  // Swapping two axes mirrors the picture.
  let isFront = ((total < 0.0) != (inverse < 0.0)) == (ray.mainAxis == 2u);
  return RtTriangleHit(isInside & (total != 0.0), depth * inverse, barycentrics, isFront);
}
