// The solids that a path is in. Where they overlap, the last one entered counts.

import "./interface.wgsl";
import "./record.wgsl";

struct RtMedium {
  absorption: vec3f,
  ior: f32,
}

// `id` is an entry of rtMedia.
fn rtMediumOf(id: u32) -> RtMedium {
  if (!rtHasLayer(RT_SCENE_LAYERS, RT_LAYER_SOLID) || id == 0u) {
    return RtMedium(vec3f(), 1.0);
  }
  let record = loadRtLayerRecord(rtMaterial(id - 1u).layers);
  var ior = record.ior;
  if (rtHasLayer(record.layers, RT_LAYER_DISPERSION) && rtSpectrum.isSampled) {
    // As in glTF, the centres of red and blue lie a fortieth of the dispersion from the middle.
    ior = max(ior + (ior - 1.0) * record.dispersion * 0.025 * (rtSpectrum.wavelength - 0.5) / RT_RED_TO_GREEN, 1.0);
  }
  return RtMedium(record.absorption, ior);
}

// The distance between the centres of rtWavelengthColor's channels.
const RT_RED_TO_GREEN: f32 = 23.0 / 72.0;

// Its mean over the spectrum is white.
fn rtWavelengthColor(wavelength: f32) -> vec3f {
  let ends = saturate(vec2f(1.5 - 3.0 * wavelength, 3.0 * wavelength - 1.5));
  return 3.0 * vec3f(ends.x, 1.0 - ends.x - ends.y, ends.y);
}

// The media after a path has crossed a solid's surface.
fn rtMediaBeyond(hit: RtHit) -> vec4u {
  let id = hit.material + 1u;
  if (hit.isFront) {
    return vec4u(id, rtMedia.xyz);
  }
  let isIt = rtMedia == vec4u(id);
  return select(rtMedia, vec4u(rtMedia.yzw, 0u), vec4<bool>(isIt.x, any(isIt.xy), any(isIt.xyz), any(isIt)));
}

// A path that meets the back of a solid that it never entered has started inside it.
fn rtMediumBefore(hit: RtHit) -> u32 {
  return select(hit.material + 1u, rtMedia.x, hit.isFront || any(rtMedia == vec4u(hit.material + 1u)));
}
