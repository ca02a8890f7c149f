// Writes a TLAS's records: each desc as it is, and the inverse of its transform.

import "../../layout.wgsl";
import "./tasks.wgsl";
extern inputsLoad, rtHeapStore;

fn readQuad(word: u32) -> vec4u {
  return vec4u(inputsLoad(word), inputsLoad(word + 1u), inputsLoad(word + 2u), inputsLoad(word + 3u));
}

// Rows of the inverse with the translation in w, or zeros if there is no inverse.
fn invert(bits: array<vec4u, 3>) -> mat3x4f {
  let translation = vec3u(bits[0].w, bits[1].w, bits[2].w);
  if (!(rtIsFinite(bits[0].xyz) && rtIsFinite(bits[1].xyz) && rtIsFinite(bits[2].xyz) && rtIsFinite(translation))) {
    return mat3x4f();
  }
  let rows = mat3x3f(bitcast<vec3f>(bits[0].xyz), bitcast<vec3f>(bits[1].xyz), bitcast<vec3f>(bits[2].xyz));
  let scale = vec3f(rtUnitScale(rows[0]), rtUnitScale(rows[1]), rtUnitScale(rows[2]));
  let a = rows[0] * scale.x;
  let b = rows[1] * scale.y;
  let c = rows[2] * scale.z;
  let volume = dot(a, cross(b, c));
  // Below the rounding error of its own terms, a determinant could as well be zero.
  if (abs(volume) <= 0x1p-22f * dot(abs(a), abs(b.yzx * c.zxy) + abs(b.zxy * c.yzx))) {
    return mat3x4f();
  }
  let inverse = transpose(mat3x3f(cross(b, c) / volume * scale.x, cross(c, a) / volume * scale.y, cross(a, b) / volume * scale.z));
  if (!rtIsFinite(bitcast<vec3u>(abs(inverse[0]) + abs(inverse[1]) + abs(inverse[2])))) {
    return mat3x4f();
  }
  let p = bitcast<vec3f>(translation);
  return mat3x4f(vec4f(inverse[0], p.x), vec4f(inverse[1], p.y), vec4f(inverse[2], p.z));
}

@compute @workgroup_size(CHUNK_SIZE)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) thread: u32) {
  let task = taskOf(workgroup);
  let job = loadJob(task.job);
  let index = task.index * CHUNK_SIZE + thread;
  if (!hasTask(workgroup) || index >= job.primitiveCount) {
    return;
  }
  let desc = job.inputs + 16u * index;
  let record = job.records + index * RT_INSTANCE_QUADS;
  let transform = array(readQuad(desc), readQuad(desc + 4u), readQuad(desc + 8u));
  let inverse = invert(transform);
  for (var row = 0u; row < 3u; row++) {
    rtHeapStore(record + row, transform[row]);
    rtHeapStore(record + RT_INSTANCE_INVERSE + row, bitcast<vec4u>(inverse[row]));
  }
  rtHeapStore(record + 3u, readQuad(desc + 12u));
}
