// The light from far away.

// Samples are guided by the mipmap that is 2^6 texels wide.
const RT_SKY_GUIDE_LEVELS: u32 = 6u;

// Blurred over a solid angle, which spares few rays the noise of a small sun.
fn rtSky(direction: vec3f, solidAngle: f32) -> vec3f {
  let texels = solidAngle / (4.0 * RT_PI) * f32(textureDimensions(rtSkyMap).x * textureDimensions(rtSkyMap).y);
  return textureSampleLevel(rtSkyMap, rtAtlasSampler, rtSphereToSquare(direction), 0.5 * log2(max(texels, 1.0))).rgb;
}

// `depth` counts mipmaps from the single texel.
fn rtSkyLuminance(texel: vec2u, depth: u32) -> f32 {
  return rtLuminance(textureLoad(rtSkyMap, texel, textureNumLevels(rtSkyMap) - 1u - depth).rgb) + 1e-9;
}

fn rtSkyDensity(direction: vec3f) -> f32 {
  let texel = vec2u(min(rtSphereToSquare(direction), vec2f(0.9999)) * f32(1u << RT_SKY_GUIDE_LEVELS));
  return rtSkyLuminance(texel, RT_SKY_GUIDE_LEVELS) / (rtSkyLuminance(vec2u(), 0u) * 4.0 * RT_PI);
}

// A direction and its density, by descending the mipmaps.
fn rtSampleSky(random: vec2f) -> vec4f {
  var u = random;
  var texel = vec2u();
  var density = 1.0 / (4.0 * RT_PI);
  for (var depth = 1u; depth <= RT_SKY_GUIDE_LEVELS; depth++) {
    texel *= 2u;
    let left = vec2f(rtSkyLuminance(texel, depth), rtSkyLuminance(texel + vec2u(0u, 1u), depth));
    let right = vec2f(rtSkyLuminance(texel + vec2u(1u, 0u), depth), rtSkyLuminance(texel + 1u, depth));
    let leftShare = (left.x + left.y) / (left.x + left.y + right.x + right.y);
    let column = select(left, right, u.x >= leftShare);
    let split = vec2f(leftShare, column.x / (column.x + column.y));
    let isPast = u >= split;
    let share = select(split, 1.0 - split, isPast);
    u = min((u - select(vec2f(), split, isPast)) / share, vec2f(0.99999));
    texel += vec2u(isPast);
    density *= 4.0 * share.x * share.y;
  }
  return vec4f(rtSquareToSphere((vec2f(texel) + u) / f32(1u << RT_SKY_GUIDE_LEVELS)), density);
}
