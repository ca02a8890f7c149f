// One texel of the probes' texture, and the same in full floats for the next update.

import "./textures.wgsl";

var sumQuads: texture_2d<u32>;
var output: texture_storage_2d<rgba16float, write>;

fn main(id: vec3u) {
  let isDepth = id.y < rtLightTile(0u).y;
  let isState = id.y >= rtStateTexel(0u).y;
  let side = select(select(RT_PROBE_LIGHT_SIDE, 1u, isState), RT_PROBE_DEPTH_SIDE, isDepth);
  let place = id.xy - select(select(rtLightTile(0u), rtStateTexel(0u), isState), vec2u(), isDepth);
  if (place.x >= side * RT_PROBE_PROBES_PER_ROW) {
    return;
  }
  let probe = dot(place / side, vec2u(1u, RT_PROBE_PROBES_PER_ROW));
  let texel = dot(place % side, vec2u(1u, side));
  let blendRates = bitcast<vec4f>(record(probe, RECORD_RATES));
  var sum = bitcast<vec4f>(textureLoad(sumQuads, id.xy, 0));
  findRays(probe);
  if (isState) {
    sum = bitcast<vec4f>(record(probe, RECORD_STATE));
  } else if (isDepth && blendRates.y > 0.0) {
    sum = mix(sum, vec4f(gatherDepth(texel), 0.0), blendRates.y);
  } else if (!isDepth && blendRates.x > 0.0) {
    sum = mix(sum, gatherLight(texel), blendRates.x);
  }
  textureStore(quadOutput, id.xy, bitcast<vec4u>(sum));
  textureStore(output, id.xy, select(sum, depthTexel(sum.xyz), isDepth));
}
