// From 0 to 1: how far a specular lobe is so wide that it takes the diffuse light's shadow, and needs no ray.
fn roughShare(roughness: f32) -> f32 {
  return smoothstep(0.6, 0.78, roughness);
}
