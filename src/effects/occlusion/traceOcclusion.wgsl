// The share of the cosine-weighted hemisphere that is open, for each cell of a grid.

import "../../render/gbuffer/surface.wgsl";
import "../../render/shading/anyHit.wgsl";

struct Occlusion {
  radius: f32,
  samples: f32,
  stride: f32,
}

var<uniform> occlusion: Occlusion;
var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let id = rtInBand(thread);
  let stride = u32(occlusion.stride);
  if (any(id.xy >= rtGridSize(stride))) {
    return;
  }
  let surface = rtLoadSurface(rtPixelOf(id.xy, stride));
  rtDisplacedSide = surface.displacedSide;
  // The side that is seen is the one that is occluded, however it is shaded.
  let side = select(1.0, -1.0, dot(surface.faceNormal, surface.toEye) < -0.1);
  let face = side * surface.faceNormal;
  let origin = rtOffsetOrigin(surface.position, face, surface.error);
  let count = select(0u, u32(occlusion.samples), surface.isPresent);
  var open = 0.0;
  for (var i = 0u; i < count; i++) {
    // Around the triangle's own normal: the material's normal map would add noise that the denoiser cannot follow.
    let direction = rtCosineDirection(face, rtPattern(id.xy, i, count));
    open += rtTraceShadow(RayDescriptor(origin, 0.0, direction, occlusion.radius), RT_ALL_CASTERS).transmittance;
  }
  textureStore(output, id.xy, vec4f(open / occlusion.samples, 1.0, 1.0, 1.0));
}
