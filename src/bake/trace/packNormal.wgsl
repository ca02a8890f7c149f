// Unit vectors in one word, on an octahedron.

fn foldOctahedron(p: vec2f) -> vec2f {
  return (1.0 - abs(p.yx)) * select(vec2f(1.0), vec2f(-1.0), p < vec2f());
}

fn packNormal(normal: vec3f) -> u32 {
  let p = normal.xy / max(dot(abs(normal), vec3f(1.0)), 1e-20);
  return pack2x16snorm(select(p, foldOctahedron(p), normal.z < 0.0));
}

fn unpackNormal(word: u32) -> vec3f {
  let p = unpack2x16snorm(word);
  let z = 1.0 - abs(p.x) - abs(p.y);
  return normalize(vec3f(select(p, foldOctahedron(p), z < 0.0), z));
}
