@group(0) @binding(0) var cube: texture_cube<f32>;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var<storage, read_write> texels: array<vec4f>;

override zSign: f32;
const PI = 3.14159265;
const SIDE = 8u;

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let size = SIDE * groups.xy;
  let angles = ((vec2f(id.xy) + 0.5) / vec2f(size) - 0.5) * vec2f(2.0 * PI, PI);
  let direction = vec3f(cos(angles.x) * cos(angles.y), sin(angles.y), zSign * sin(angles.x) * cos(angles.y));
  texels[id.y * size.x + id.x] = vec4f(textureSampleLevel(cube, linear, direction, 0.0).rgb, 1.0);
}
