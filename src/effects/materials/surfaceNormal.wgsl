// Undoes rtPackNormal.
fn rtUnpackSurfaceNormal(packed: f32) -> vec3f {
  let bits = u32(packed);
  let folded = vec2f(vec2u(bits & 0xfffu, bits >> 12u)) / 2047.0 - 1.0;
  let z = 1.0 - abs(folded.x) - abs(folded.y);
  return normalize(vec3f(folded - select(vec2f(-1.0), vec2f(1.0), folded >= vec2f()) * max(-z, 0.0), z));
}
