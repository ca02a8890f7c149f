// The surface of a plain mesh, as Babylon's shaders find it and as injection.ts has them write it.
// plainShader.ts adds the entry points, which fill the `In` variables and carry the `Out` ones to the fragment.

import "./fragment.wgsl";
import "../composite/lobes.wgsl";

extern HAS_NORMALS, HAS_TANGENTS, HAS_NORMAL_MAP, HAS_ROUGHNESS_MAP, HAS_LOG_DEPTH;
extern IS_THIN, IS_SKINNED, IS_STRETCHED, IS_TWO_SIDED, IS_APPROXIMATE;

struct Camera {
  view: mat4x4f,
  projection: mat4x4f,
  eye: vec3f,
  // -1 in a left-handed scene.
  facing: f32,
  size: vec2f,
  // Takes the logarithm of the far plane to a depth of 1.
  logScale: f32,
}

struct Look {
  // Each map's texture matrix, as two rows.
  toMaps: array<vec4f, 6>,
  roughnessWeights: vec4f,
  // For a frame from derivatives, and for one from tangents.
  normalScale: vec2f,
  tangentScale: f32,
  cutOff: f32,
  // As in lobes.wgsl. The map's share of the roughness is still to be added.
  lobes: vec3f,
  flags: f32,
  falloff: f32,
}

var<uniform> rtCamera: Camera;
var<uniform> rtLook: Look;
var rtAlphaMap: texture_2d<f32>;
var alphaSampler: sampler;
var rtNormalMap: texture_2d<f32>;
var normalSampler: sampler;
var rtRoughnessMap: texture_2d<f32>;
var roughnessSampler: sampler;
var rtBones: texture_2d<f32>;

var<private> positionIn: vec4f;
var<private> normalIn: vec4f;
var<private> tangentIn: vec4f;
var<private> uvIn: vec4f;
// The mesh's axes, each with one coordinate of its origin.
var<private> place0In: vec4f;
var<private> place1In: vec4f;
var<private> place2In: vec4f;
// A thin instance's matrix.
var<private> world0In: vec4f;
var<private> world1In: vec4f;
var<private> world2In: vec4f;
var<private> world3In: vec4f;
var<private> matricesIndicesIn: vec4f;
var<private> matricesWeightsIn: vec4f;

// As `rtShape` in a material.
var<private> shapeOut: vec4f;
var<private> normalOut: vec3f;
var<private> uvOut: vec2f;
var<private> frame0Out: vec3f;
var<private> frame1Out: vec3f;
var<private> frame2Out: vec3f;

fn boneAt(index: f32) -> mat4x4f {
  let width = textureDimensions(rtBones).x;
  let at = vec2u(4u * u32(index) % width, 4u * u32(index) / width);
  return mat4x4f(
    textureLoad(rtBones, at, 0),
    textureLoad(rtBones, at + vec2u(1u, 0u), 0),
    textureLoad(rtBones, at + vec2u(2u, 0u), 0),
    textureLoad(rtBones, at + vec2u(3u, 0u), 0),
  );
}

fn findWorld() -> mat4x4f {
  let origin = vec4f(place0In.w, place1In.w, place2In.w, 1.0);
  var world = mat4x4f(vec4f(place0In.xyz, 0.0), vec4f(place1In.xyz, 0.0), vec4f(place2In.xyz, 0.0), origin);
  if (IS_THIN) {
    world = world * mat4x4f(world0In, world1In, world2In, world3In);
  }
  if (IS_SKINNED) {
    let bones = matricesIndicesIn;
    let weights = matricesWeightsIn;
    world = world *
      (boneAt(bones.x) * weights.x + boneAt(bones.y) * weights.y + boneAt(bones.z) * weights.z + boneAt(bones.w) * weights.w);
  }
  return world;
}

fn turnNormal(axes: mat3x3f) -> vec3f {
  let squares = vec3f(dot(axes[0], axes[0]), dot(axes[1], axes[1]), dot(axes[2], axes[2]));
  if (IS_THIN) {
    return axes * (normalIn.xyz / squares);
  }
  if (!IS_STRETCHED) {
    return axes * normalIn.xyz;
  }
  // Axes of about length 1 keep the cofactors of a tiny or huge scale in range.
  let unit = axes * inverseSqrt(squares.x + squares.y + squares.z);
  let cofactors = mat3x3f(cross(unit[1], unit[2]), cross(unit[2], unit[0]), cross(unit[0], unit[1]));
  return cofactors * normalIn.xyz * sign(dot(unit[0], cofactors[0]));
}

fn project(fromEye: vec3f, w: f32) -> vec4f {
  return rtCamera.projection * vec4f((rtCamera.view * vec4f(fromEye, 0.0)).xyz, w);
}

// Returns the corner in clip space.
fn placeCorner() -> vec4f {
  let world = findWorld();
  let axes = mat3x3f(world[0].xyz, world[1].xyz, world[2].xyz);
  let placed = world * vec4f(positionIn.xyz, 1.0);
  let fromEye = placed.xyz - rtCamera.eye * placed.w;
  if (HAS_NORMALS) {
    normalOut = normalize(turnNormal(axes));
  }
  if (HAS_TANGENTS) {
    let normal = normalize(normalIn.xyz);
    let tangent = normalize(tangentIn.xyz);
    frame0Out = axes * tangent;
    frame1Out = axes * cross(normal, tangent) * tangentIn.w;
    frame2Out = axes * normal;
  }
  uvOut = uvIn.xy;
  shapeOut = vec4f(fromEye, dot(fromEye, normalOut));
  var clip = project(fromEye, placed.w);
  if (HAS_LOG_DEPTH) {
    clip.z = 2.0 * log2(max(1.0 + clip.w, 1e-6)) * rtCamera.logScale;
  }
  return clip;
}

fn findLogDepth() -> f32 {
  return log2(1.0 + project(shapeOut.xyz, 1.0).w) * rtCamera.logScale;
}

fn mapUv(toU: vec4f, toV: vec4f) -> vec2f {
  return vec2f(dot(toU.xy, uvOut) + toU.z, dot(toV.xy, uvOut) + toV.z);
}

fn isCutOut() -> bool {
  return textureSample(rtAlphaMap, alphaSampler, mapUv(rtLook.toMaps[0], rtLook.toMaps[1])).a < rtLook.cutOff;
}

fn mapNormal(normal: vec3f, side: f32) -> vec3f {
  let uv = mapUv(rtLook.toMaps[2], rtLook.toMaps[3]);
  let texel = 2.0 * textureSample(rtNormalMap, normalSampler, uv).xyz - 1.0;
  if (HAS_TANGENTS) {
    return normalize((frame0Out * texel.x + frame1Out * texel.y) * rtLook.tangentScale + frame2Out * texel.z);
  }
  let across = cross(dpdy(rtFromEye), normal);
  let along = cross(normal, dpdx(rtFromEye));
  let tangent = across * dpdx(uv.x) + along * dpdy(uv.x);
  let bitangent = across * dpdx(uv.y) + along * dpdy(uv.y);
  let longest = max(dot(tangent, tangent), dot(bitangent, bitangent));
  let tilt = texel.xy * rtLook.normalScale * side * select(inverseSqrt(longest), 0.0, longest == 0.0);
  return normalize(tangent * tilt.x + bitangent * tilt.y + normal * texel.z);
}

// `side` is 1 on the front and -1 on the back.
fn findSurface(side: f32) -> vec4f {
  rtFromEye = shapeOut.xyz;
  var normal = normalOut;
  if (!HAS_NORMALS) {
    normal = cross(normalize(dpdx(rtFromEye)), normalize(dpdy(rtFromEye))) * rtCamera.facing;
  }
  normal = normalize(normal);
  rtNormal = normal;
  if (HAS_NORMAL_MAP) {
    rtNormal = mapNormal(normal, side);
  }
  if (IS_TWO_SIDED) {
    rtNormal *= side;
  }
  rtReadFace(rtCamera.facing);
  if (HAS_NORMALS) {
    rtHeight = max(0.0, (shapeOut.w - dot(rtFromEye, normalOut)) * sign(dot(rtNormal, normalOut)));
  }
  var lobes = rtLook.lobes;
  if (HAS_ROUGHNESS_MAP) {
    let uv = mapUv(rtLook.toMaps[4], rtLook.toMaps[5]);
    lobes.x += dot(textureSample(rtRoughnessMap, roughnessSampler, uv), rtLook.roughnessWeights);
  }
  lobes.x = saturate(lobes.x);
  // Babylon turns the coat's normal over twice on a back.
  rtNormal = select(rtNormal, normal, rtIsCoatTraced(lobes));
  rtFalloff = rtLook.falloff;
  let depth = rtCenterDepth(rtCamera.view, rtCamera.projection, rtCamera.size);
  return rtPackSurface(depth, rtTracedRoughness(lobes), rtLook.flags + select(0.0, 4.0, IS_APPROXIMATE));
}
