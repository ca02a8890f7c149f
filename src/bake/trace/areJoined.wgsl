import "../../render/shading/anyHit.wgsl";

// Whether light passes between two points of a surface. The way bends over a bulge between them.
fn areJoined(a: vec3f, normalA: vec3f, b: vec3f, normalB: vec3f) -> bool {
  let middle = 0.5 * (a + b) + 0.25 * (normalA + normalB) * max(dot(normalB - normalA, b - a), 0.0) / max(distance(normalA, normalB), 0.5);
  var passed = 1.0;
  for (var leg = 0u; leg < 2u && passed > 0.0; leg++) {
    let end = select(a, b, leg == 1u);
    passed *= rtTraceShadow(RayDescriptor(end, 0.0, middle - end, 1.0), rtPathCasters).transmittance;
  }
  return passed > 0.1;
}
