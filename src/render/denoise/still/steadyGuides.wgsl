// Glass, thin lenses and blended meshes make the guides noisy. This takes each toward the mean around it, by the share
// of the variance there that noise explains (Lee 1980).

import "./window.wgsl";

struct Settings {
  size: vec2i,
  sampleCount: f32,
}

var<uniform> settings: Settings;
var noisyAlbedos: texture_2d<f32>;
var noisyNormals: texture_2d<f32>;
var albedos: texture_storage_2d<rgba16float, write>;
var normals: texture_storage_2d<rgba16float, write>;

// The albedo and the normal, each with its variance.
var<workgroup> texels: array<mat2x4f, SIDE * SIDE>;

fn spatialVariance(corner: i32, guide: i32) -> f32 {
  var sums = vec4f();
  for (var i = 0; i < 16; i++) {
    let square = squareAt(corner, i);
    let a = texels[square.x][guide].xyz;
    let b = texels[square.y][guide].xyz;
    let c = texels[square.z][guide].xyz;
    let d = texels[square.w][guide].xyz;
    sums += vec4f(dot(a - b, a - b), dot(a - c, a - c), dot(a - d, a - d), dot(b - c, b - c));
  }
  return leastVariance(sums);
}

// With its standard error. `extra` is a variance that the samples cannot know of.
fn steadied(corner: i32, guide: i32, extra: f32) -> vec4f {
  var sum = vec4f();
  var squares = 0.0;
  var total = 0.0;
  for (var i = 0; i < 25; i++) {
    let offset = vec2f(vec2i(i % 5, i / 5) - 2);
    let weight = exp2(-0.35 * dot(offset, offset));
    let texel = texels[inWindow(corner, i)][guide];
    sum += weight * texel;
    squares += weight * dot(texel.xyz, texel.xyz);
    total += weight;
  }
  let mean = sum / total;
  let noise = mean.w + extra;
  let share = saturate(1.6 * noise / max(squares / total - dot(mean.xyz, mean.xyz), 1e-6));
  return vec4f(mix(texels[inWindow(corner, 12)][guide].xyz, mean.xyz, share * share), sqrt(noise));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  for (var i = i32(local.x + 8u * local.y); i < SIDE * SIDE; i += 64) {
    let source = sourceOf(vec2i(id.xy - local.xy), i, settings.size);
    let albedo = textureLoad(noisyAlbedos, source, 0);
    let normal = textureLoad(noisyNormals, source, 0);
    texels[i] = mat2x4f(vec4f(albedo.rgb, albedo.a * albedo.a), vec4f(normal.xyz, normal.w * normal.w));
  }
  workgroupBarrier();
  if (any(vec2i(id.xy) >= settings.size)) {
    return;
  }
  let corner = i32(local.x) + i32(local.y) * SIDE;
  var extra = vec2f();
  if (settings.sampleCount == 1.0) {
    // A fine texture looks like noise, but leaves the normals alone.
    extra.y = spatialVariance(corner, 1);
    extra.x = spatialVariance(corner, 0) * saturate(20.0 * extra.y);
  }
  textureStore(albedos, id.xy, steadied(corner, 0, extra.x));
  textureStore(normals, id.xy, steadied(corner, 1, extra.y));
}
