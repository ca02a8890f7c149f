// A square that covers the sphere with equal areas (Clarberg 2008). Its centre is +y.

fn rtSquareToSphere(uv: vec2f) -> vec3f {
  let p = 2.0 * uv - 1.0;
  let signedDistance = 1.0 - abs(p.x) - abs(p.y);
  let r = 1.0 - abs(signedDistance);
  let angle = (select((abs(p.y) - abs(p.x)) / r, 0.0, r <= 0.0) + 1.0) * 0.785398163;
  let around = vec2f(cos(angle), sin(angle)) * select(vec2f(1.0), vec2f(-1.0), p < vec2f()) * r * sqrt(2.0 - r * r);
  return vec3f(around.x, select(1.0, -1.0, signedDistance < 0.0) * (1.0 - r * r), around.y);
}

fn rtSphereToSquare(direction: vec3f) -> vec2f {
  let r = sqrt(max(1.0 - abs(direction.y), 0.0));
  let v = r * atan2(abs(direction.z), max(abs(direction.x), 1e-20)) * 0.636619772;
  let p = select(vec2f(r - v, v), vec2f(1.0 - v, 1.0 - r + v), direction.y < 0.0);
  return select(p, -p, direction.xz < vec2f()) * 0.5 + 0.5;
}

// In a map of irradiance, whose outer texels' centres are on the square's edges.
fn rtNormalToMap(normal: vec3f, side: f32) -> vec2f {
  return (0.5 + rtSphereToSquare(normal) * (side - 1.0)) / side;
}
