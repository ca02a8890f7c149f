const TAU = 6.2831853;
const FAR = 1000.0;
// The sine of the angle that the sun's disc spans from its centre.
const SUN_RADIUS = 0.035;

fn skyColor(direction: vec3f) -> vec3f {
  return mix(HORIZON, ZENITH, sqrt(max(direction.y, 0.0)));
}

// The sun as a shiny surface shows it. Matte surfaces ask for it with a shadow ray instead.
fn sunGlint(direction: vec3f) -> vec3f {
  return SUN_COLOR * 12.0 * pow(max(dot(direction, TO_SUN), 0.0), 90.0);
}

fn toDisplay(radiance: vec3f) -> vec3f {
  return smoothstep(vec3f(0.0), vec3f(1.0), pow(1.0 - exp2(-1.590579 * radiance), vec3f(1.0 / 2.2)));
}

// The ray through a point of the screen, which runs from -1 to 1 with y up.
fn cameraRay(eye: vec3f, clipToWorld: mat4x4f, screen: vec2f) -> RayDescriptor {
  let point = clipToWorld * vec4f(screen, 0.9, 1.0);
  return RayDescriptor(eye, 0.0, normalize(point.xyz / point.w - eye), FAR);
}

var<private> randomState: u32;

// PCG, in [0, 1).
fn random() -> f32 {
  randomState = randomState * 747796405u + 2891336453u;
  let word = ((randomState >> ((randomState >> 28u) + 4u)) ^ randomState) * 277803737u;
  return f32(((word >> 22u) ^ word) >> 8u) / 16777216.0;
}

fn seedRandom(index: u32, stream: u32) {
  randomState = index;
  randomState = u32(random() * 16777216.0) + stream * 2654435769u;
}

fn randomDirection() -> vec3f {
  let y = 2.0 * random() - 1.0;
  let angle = TAU * random();
  return vec3f(sqrt(1.0 - y * y) * vec2f(cos(angle), sin(angle)), y).xzy;
}
