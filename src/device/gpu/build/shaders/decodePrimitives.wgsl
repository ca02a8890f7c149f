// Writes a BLAS's records from its inputs: in input order, or, with the first argument set, in the order of the
// ordinals that the records already hold.

import "../../layout.wgsl";
import "./tasks.wgsl";
import "./vertexFormats.wgsl";
extern rtHeapStore;

struct Corners {
  a: vec3f,
  b: vec3f,
  c: vec3f,
  flags: u32,
}

const INACTIVE = Corners(vec3f(), vec3f(), vec3f(), RT_PRIMITIVE_INACTIVE);

fn findGeometry(job: Job, ordinal: u32) -> Geometry {
  var low = 0u;
  var high = job.geometryCount;
  while (high - low > 1u) {
    let middle = (low + high) / 2u;
    if (loadGeometry(job.inputs + middle * GEOMETRY_WORDS).firstOrdinal <= ordinal) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return loadGeometry(job.inputs + low * GEOMETRY_WORDS);
}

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
  var corners = Corners(bitcast<vec3f>(a), bitcast<vec3f>(b), bitcast<vec3f>(c), 0u);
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
    return Corners(center, center, center, 0u);
  }
  return Corners(low, high, low, 0u);
}

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  var ordinal = task.index * CHUNK_SIZE + thread;
  if (!hasTask(workgroup) || ordinal >= job.primitiveCount) {
    return;
  }
  let record = job.records + ordinal * RT_PRIMITIVE_QUADS;
  if (dispatch.arguments.x != 0u) {
    ordinal = rtHeapLoad(record + 2u).w;
  }
  let geometry = findGeometry(job, ordinal);
  let index = ordinal - geometry.firstOrdinal;
  var corners: Corners;
  if (job.kind == RT_KIND_TRIANGLES) {
    corners = readTriangle(geometry, index);
  } else {
    corners = readAabb(geometry, index);
  }
  rtHeapStore(record, vec4u(bitcast<vec3u>(corners.a), index));
  rtHeapStore(record + 1u, vec4u(bitcast<vec3u>(corners.b), geometry.indexAndFlags | corners.flags));
  rtHeapStore(record + 2u, vec4u(bitcast<vec3u>(corners.c), ordinal));
}
