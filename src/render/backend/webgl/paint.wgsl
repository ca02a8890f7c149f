// Runs the fragment shader `main` over a square, as fullscreen.wgsl does for a viewport.

// Its corner and size, and the instance.
var<uniform> square: vec4f;
var painted: texture_storage_2d<rgba16float, write>;

fn rtFragment(id: vec3u) {
  let corner = Corner(gl_FragCoord, (gl_FragCoord.xy - square.xy) / square.z, u32(square.w));
  textureStore(painted, id.xy, main(corner));
}
