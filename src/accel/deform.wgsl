// Morphs and then skins one vertex. scene/deform.ts is the twin of this file.

// What `RigTable` holds.
var<storage, read> rtRigs0: array<vec4u>;

// It is followed by four columns for each bone, and by a quad for each morph in use: where its target is, and its weight.
@record(rtRigs0)
struct RtPose {
  // The words at which these start.
  rest: u32,
  joints: u32,
  weights: u32,
  influenceCount: u32,
  boneCount: u32,
  morphCount: u32,
}

const RT_POSE_QUADS: u32 = 2u;

fn rtRigWord(word: u32) -> u32 {
  return rtRigs0[word >> 2u][word & 3u];
}

fn rtRigTriple(word: u32) -> vec3u {
  return vec3u(rtRigWord(word), rtRigWord(word + 1u), rtRigWord(word + 2u));
}

fn rtRigFloats(quad: u32) -> vec4f {
  return bitcast<vec4f>(rtRigs0[quad]);
}

fn rtDeform(poseQuad: u32, vertex: u32) -> vec3f {
  let pose = loadRtPose(poseQuad);
  let bones = poseQuad + RT_POSE_QUADS;
  let rest = bitcast<vec3f>(rtRigTriple(pose.rest + 3u * vertex));
  var position = rest;
  for (var i = 0u; i < pose.morphCount; i++) {
    let morph = rtRigs0[bones + 4u * pose.boneCount + i];
    position += (bitcast<vec3f>(rtRigTriple(morph.x + 3u * vertex)) - rest) * bitcast<f32>(morph.y);
  }
  var sum = vec3f();
  var total = 0.0;
  for (var i = vertex * pose.influenceCount; i < (vertex + 1u) * pose.influenceCount; i++) {
    let weight = bitcast<f32>(rtRigWord(pose.weights + i));
    let joint = rtRigWord(pose.joints + i);
    if (weight > 0.0 && joint < pose.boneCount) {
      let at = bones + 4u * joint;
      let bone = mat4x4f(rtRigFloats(at), rtRigFloats(at + 1u), rtRigFloats(at + 2u), rtRigFloats(at + 3u));
      sum += weight * (bone * vec4f(position, 1.0)).xyz;
      total += weight;
    }
  }
  if (total == 0.0) {
    return position;
  }
  return sum / total;
}
