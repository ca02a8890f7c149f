// With no probes, a reflected surface gets the whole sky, as it does when it is seen directly.

fn rtAmbient(hit: RtHit, toViewer: vec3f, distance: f32, retreat: vec3f) -> vec3f {
  if (rtTables.hasSky == 0u) {
    return vec3f();
  }
  // Six blurred samples, each for an equal share of the cosine-weighted hemisphere.
  var sum = rtSky(hit.normal, 0.5);
  for (var i = 0.0; i < 5.0; i += 1.0) {
    sum += rtSky(rtCosineDirection(hit.normal, vec2f(0.6, 0.2 * i)), 0.5);
  }
  return sum / 6.0;
}
