// Morphs and then skins a mesh's positions. deform.ts is the twin of this file.

struct Pose {
  vertexCount: u32,
  influenceCount: u32,
  boneCount: u32,
  morphCount: u32,
  // Four columns for each bone, then (target, weight) for each morph that is in use.
  records: array<vec4f>,
}

var<storage, read> pose: Pose;
// The positions at rest, then those of each morph target.
var<storage, read> positions: array<f32>;
var<storage, read> joints: array<u32>;
var<storage, read> weights: array<f32>;
var<storage, read_write> posed: array<f32>;

override WORKGROUP_SIZE: u32;

fn readPosition(layer: u32, vertex: u32) -> vec3f {
  let at = 3u * (layer * pose.vertexCount + vertex);
  return vec3f(positions[at], positions[at + 1u], positions[at + 2u]);
}

fn morph(vertex: u32) -> vec3f {
  let rest = readPosition(0u, vertex);
  var position = rest;
  for (var i = 0u; i < pose.morphCount; i++) {
    let record = pose.records[4u * pose.boneCount + i];
    position += (readPosition(1u + u32(record.x), vertex) - rest) * record.y;
  }
  return position;
}

fn skin(vertex: u32, position: vec3f) -> vec3f {
  var sum = vec3f(0.0);
  var total = 0.0;
  for (var i = vertex * pose.influenceCount; i < (vertex + 1u) * pose.influenceCount; i++) {
    if (weights[i] > 0.0 && joints[i] < pose.boneCount) {
      let at = 4u * joints[i];
      let bone = mat4x4f(pose.records[at], pose.records[at + 1u], pose.records[at + 2u], pose.records[at + 3u]);
      sum += weights[i] * (bone * vec4f(position, 1.0)).xyz;
      total += weights[i];
    }
  }
  if (total == 0.0) {
    return position;
  }
  return sum / total;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let vertex = id.x;
  if (vertex >= pose.vertexCount) {
    return;
  }
  let position = skin(vertex, morph(vertex));
  posed[3u * vertex] = position.x;
  posed[3u * vertex + 1u] = position.y;
  posed[3u * vertex + 2u] = position.z;
}
