// Reads a triangle or a box from a BLAS's inputs.

import "../../layout.wgsl";
import "./vertexFormats.wgsl";

struct Corners {
  a: vec3f,
  b: vec3f,
  c: vec3f,
  vertices: vec3u,
  flags: u32,
}

const INACTIVE = Corners(vec3f(), vec3f(), vec3f(), vec3u(), RT_PRIMITIVE_INACTIVE);

fn readIndex(geometry: Geometry, element: u32) -> u32 {
  if (geometry.indices == NONE) {
    return element;
  }
  return readBits(geometry.indices + element * (geometry.indexBits / 8u), 0u, geometry.indexBits);
}

// The columns of a row-major 3x4 matrix, as bits.
fn readColumn(matrix: u32, column: u32) -> vec3u {
  let word = matrix / 4u + column;
  return vec3u(inputsLoad(word), inputsLoad(word + 4u), inputsLoad(word + 8u));
}

// The order of operations is spelled out, so that a vertex lands in the same place in each triangle that shares it.
fn transformPoint(m: mat4x3f, bits: vec3u) -> vec3u {
  let p = bitcast<vec3f>(bits);
  return bitcast<vec3u>(fma(m[2], p.zzz, fma(m[1], p.yyy, fma(m[0], p.xxx, m[3]))));
}

fn readTriangle(geometry: Geometry, index: u32) -> Corners {
  let vertices = vec3u(readIndex(geometry, 3u * index), readIndex(geometry, 3u * index + 1u), readIndex(geometry, 3u * index + 2u));
  if (any(vertices >= vec3u(geometry.vertexCount))) {
    return INACTIVE;
  }
  var a = readPosition(geometry, vertices.x);
  var b = readPosition(geometry, vertices.y);
  var c = readPosition(geometry, vertices.z);
  var isFinite = rtIsFinite(a) && rtIsFinite(b) && rtIsFinite(c);
  if (geometry.transform != NONE) {
    var matrix = mat4x3f();
    for (var i = 0u; i < 4u; i++) {
      let column = readColumn(geometry.transform, i);
      isFinite = isFinite && rtIsFinite(column);
      matrix[i] = bitcast<vec3f>(column);
    }
    a = transformPoint(matrix, a);
    b = transformPoint(matrix, b);
    c = transformPoint(matrix, c);
    isFinite = isFinite && rtIsFinite(a) && rtIsFinite(b) && rtIsFinite(c);
  }
  if (!isFinite) {
    return INACTIVE;
  }
  var corners = Corners(bitcast<vec3f>(a), bitcast<vec3f>(b), bitcast<vec3f>(c), vertices, 0u);
  let e1 = (corners.b - corners.a) * rtUnitScale(corners.b - corners.a);
  let e2 = (corners.c - corners.a) * rtUnitScale(corners.c - corners.a);
  if (all(rtExactDifference(e1.yzx, e2.zxy, e1.zxy, e2.yzx) == vec3f())) {
    corners.flags = RT_PRIMITIVE_DEGENERATE;
  }
  return corners;
}

fn readAabb(geometry: Geometry, index: u32) -> Corners {
  let offset = geometry.elements + index * geometry.stride;
  let lowBits = readFloats(offset);
  let highBits = readFloats(offset + 12u);
  if (!rtIsFinite(lowBits) || !rtIsFinite(highBits)) {
    return INACTIVE;
  }
  let low = bitcast<vec3f>(lowBits);
  let high = bitcast<vec3f>(highBits);
  if (any(low > high)) {
    let center = 0.5 * low + 0.5 * high;
    return Corners(center, center, center, vec3u(), 0u);
  }
  return Corners(low, high, low, vec3u(), 0u);
}

fn readPrimitive(job: Job, geometry: Geometry, index: u32) -> Corners {
  if (job.kind == RT_KIND_TRIANGLES) {
    return readTriangle(geometry, index);
  }
  return readAabb(geometry, index);
}
