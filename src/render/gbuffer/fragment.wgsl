// What effects know about the fragment being shaded.

var<private> rtPosition: vec3f;
var<private> rtNormal: vec3f;
var<private> rtFaceNormal: vec3f;
var<private> rtHeight: f32;
var<private> rtFromEye: vec3f;
// As `rtDisplacedSide`.
var<private> rtSide: f32;
// The material's `Falloff`. Zero counts as physical.
var<private> rtFalloff: f32;

// The triangle's normal is on the viewer's side, unless the surface is shaded as its other side.
fn rtReadFace(facing: f32) {
  let face = normalize(cross(normalize(dpdx(rtFromEye)), normalize(dpdy(rtFromEye)))) * facing;
  rtFaceNormal = select(face, -face, dot(face, rtNormal) < -0.5);
}

// The height of the smooth surface without the vertices' help: the distance to where both normals agree, times a slope.
fn rtGuessHeight() -> f32 {
  let step = length(dpdx(rtFromEye)) + length(dpdy(rtFromEye));
  let turn = length(dpdx(rtNormal)) + length(dpdy(rtNormal));
  return 0.5 * step * min(length(rtNormal - rtFaceNormal) / max(turn, 1e-9), 64.0);
}

// Twelve bits for each octahedral coordinate, as a whole number that a float holds exactly.
fn rtPackNormal(normal: vec3f) -> f32 {
  let n = normal / (abs(normal.x) + abs(normal.y) + abs(normal.z));
  let folded = select(n.xy, (1.0 - abs(n.yx)) * select(vec2f(-1.0), vec2f(1.0), n.xy >= vec2f(0.0)), n.z < 0.0);
  return dot(round(folded * 2047.0) + 2047.0, vec2f(1.0, 4096.0));
}

// As `tiltOf`: a point's depth is the view's z, plus this share of its y.
fn rtTilt(projection: mat4x4f) -> f32 {
  return projection[1].w / select(projection[2].w, 1.0, projection[2].w == 0.0);
}

// Rasterisers snap corners to a grid, so the fragment's point is a little off the pixel's centre. This is the depth
// where the centre's ray meets the triangle, from which rays can start with almost no offset.
fn rtCenterDepth(view: mat4x4f, projection: mat4x4f, size: vec2f) -> f32 {
  let point = (view * vec4f(rtFromEye, 0.0)).xyz;
  let tilt = rtTilt(projection);
  let facing = (view * vec4f(rtFaceNormal, 0.0)).xyz;
  let normal = facing - vec3f(0.0, tilt * facing.z, 0.0);
  let clip = projection * vec4f(point, 1.0);
  let zoom = vec2f(projection[0].x, projection[1].y - tilt * projection[2].y);
  let aside = (1.0 - 2.0 * fract((clip.xy / clip.w * 0.5 + 0.5) * size)) / size * clip.w / zoom;
  let slope = dot(normal, vec3f((clip.xy / clip.w * projection[2].w - projection[2].xy) / zoom, 1.0));
  return point.z + tilt * point.y - dot(normal.xy, aside) * slope / (slope * slope + 1e-6);
}

// The last number has three flags, seven bits of roughness, eight of the height's logarithm and six of `rtSide`.
// The first normal is negative under the glTF falloff, and the second under the standard one.
fn rtPackSurface(depth: f32, roughness: f32, flags: f32) -> vec4f {
  let height = clamp(ceil((log2(max(rtHeight, 1e-12)) + 26.0) * 6.0), 0.0, 255.0);
  let rest = flags + 8.0 * round(clamp(roughness, 0.0, 1.0) * 127.0) + 1024.0 * height + 262144.0 * rtSide;
  let normals = vec2f(rtPackNormal(rtFaceNormal), rtPackNormal(rtNormal));
  return vec4f(depth, select(normals, -1.0 - normals, vec2f(rtFalloff) == vec2f(2.0, 3.0)), rest);
}
