// One workgroup blends a probe's rays into its maps. They are kept in full floats, and copied to the texture.

import "../blendProbes.wgsl";
import "./buffers.wgsl";

const LIGHT_TEXELS = RT_PROBE_LIGHT_SIDE * RT_PROBE_LIGHT_SIDE;
const DEPTH_TEXELS = RT_PROBE_DEPTH_SIDE * RT_PROBE_DEPTH_SIDE;
// A thread for each texel of distances, then for each of light from a multiple of 64 on. The last surveys the rays.
const THREADS: u32 = 256u;
const FIRST_LIGHT_THREAD: u32 = 192u;

struct Maps {
  light: array<vec4f, LIGHT_TEXELS>,
  // The sums of the weights, of the distances and of their squares.
  depth: array<array<f32, 3>, DEPTH_TEXELS>,
}

var<storage, read_write> maps: array<Maps>;
var output: texture_storage_2d<rgba16float, write>;

var<workgroup> sharedRays: array<ProbeRay, RT_PROBE_MAX_RAYS>;
var<workgroup> sharedMoments: array<vec3f, RT_PROBE_MAX_RAYS>;
var<workgroup> rates: vec2f;

fn ownRay(index: u32) -> ProbeRay {
  return sharedRays[index];
}

fn ownMoments(index: u32) -> vec3f {
  return sharedMoments[index];
}

fn blendLight(probe: u32, texel: u32, gathered: vec4f) {
  let light = mix(maps[probe].light[texel], gathered, rates.x);
  maps[probe].light[texel] = light;
  textureStore(output, rtLightTile(probe) + vec2u(texel % RT_PROBE_LIGHT_SIDE, texel / RT_PROBE_LIGHT_SIDE), light);
}

fn blendDepth(probe: u32, texel: u32, gathered: vec3f) {
  let old = maps[probe].depth[texel];
  let sums = mix(vec3f(old[0], old[1], old[2]), gathered, rates.y);
  maps[probe].depth[texel] = array(sums.x, sums.y, sums.z);
  let place = rtDepthTile(probe) + vec2u(texel % RT_PROBE_DEPTH_SIDE, texel / RT_PROBE_DEPTH_SIDE);
  textureStore(output, place, depthTexel(sums));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let at = visit(group.x);
  let count = u32(batch.raysPerProbe);
  if (at.isTraced && thread < count) {
    let ray = rays[group.x * count + thread];
    sharedRays[thread] = ray;
    sharedMoments[thread] = momentsOf(ray);
  }
  storageBarrier();
  workgroupBarrier();
  let isDepth = at.isTraced && thread < DEPTH_TEXELS && takesDepth(at);
  let isLight = at.isTraced && thread - FIRST_LIGHT_THREAD < LIGHT_TEXELS;
  var gathered = vec4f();
  if (isDepth) {
    gathered = vec4f(gatherDepth(thread), 0.0);
  } else if (isLight) {
    gathered = gatherLight(thread - FIRST_LIGHT_THREAD);
  } else if (thread == THREADS - 1u) {
    let update = updateProbe(at);
    probes[at.index] = update.probe;
    rates = update.rates;
    if (at.isTraced) {
      textureStore(output, rtStateTexel(at.index), update.state);
    }
  }
  workgroupBarrier();
  if (isDepth) {
    blendDepth(at.index, thread, gathered.xyz);
  } else if (isLight) {
    blendLight(at.index, thread - FIRST_LIGHT_THREAD, gathered);
  }
}
