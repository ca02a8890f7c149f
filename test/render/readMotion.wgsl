import "../../src/render/gbuffer/surface.wgsl";

struct Settings {
  stride: u32,
}

var<uniform> settings: Settings;
var motion: texture_2d<f32>;
var output: texture_storage_2d<rgba32float, write>;

// Three texels for each cell: its motion; its point and footprint; the way to the eye.
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let cell = vec2u(id.x / 3u, id.y);
  let surface = rtLoadSurface(rtPixelOf(cell, settings.stride));
  let place = select(vec4f(surface.position, surface.footprint), vec4f(surface.toEye, 0.0), id.x % 3u == 2u);
  textureStore(output, id.xy, select(select(vec4f(), place, surface.isPresent), textureLoad(motion, cell, 0), id.x % 3u == 0u));
}
