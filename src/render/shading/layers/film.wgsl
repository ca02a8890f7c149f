// Thin-film interference, integrated over the eye's response in the Fourier domain (Belcour and Barla 2017).

import "../ggx.wgsl";

const RT_XYZ_TO_RGB = mat3x3f(3.2404542, -0.969266, 0.0556434, -1.5371385, 1.8760108, -0.2040259, -0.4985314, 0.041556, 1.0572252);

// The colour of a fringe with this path difference in nanometres. The paper fits the observer with four Gaussians.
fn rtFringeColor(difference: f32, shift: vec3f) -> vec3f {
  let phase = 2.0 * RT_PI * difference * 1e-9;
  let variance = vec4f(4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9);
  let height = vec4f(5.4856e-13, 4.4201e-13, 5.2481e-13, 9.747e-14) * sqrt(2.0 * RT_PI * variance) / 1.0685e-7;
  let waves = height * cos(vec4f(1.681e6, 1.7953e6, 2.2084e6, 2.2399e6) * phase + shift.xyzx) * exp(-variance * phase * phase);
  return RT_XYZ_TO_RGB * (waves.xyz + vec3f(waves.w, 0.0, 0.0));
}

// Of a film in air, over a base with this f0. The thickness is in nanometres.
fn rtFilmReflectance(cosine: f32, ior: f32, thickness: f32, f0: vec3f) -> vec3f {
  let eta = mix(1.0, ior, smoothstep(0.0, 0.03, thickness));
  let inside = rtRefractedCosine(cosine, eta);
  let root = sqrt(clamp(f0, vec3f(), vec3f(0.9999)));
  let baseIor = (1.0 + root) / (1.0 - root);
  let amplitudes = vec4f((baseIor - eta) / (baseIor + eta), (eta - 1.0) / (eta + 1.0));
  let top = mix(amplitudes.w * amplitudes.w, 1.0, rtSchlickWeight(cosine));
  let bottom = mix(amplitudes.rgb * amplitudes.rgb, vec3f(1.0), rtSchlickWeight(inside));
  let shift = RT_PI * (1.0 + vec3f(baseIor < vec3f(eta)));
  let roundTrip = clamp(top * bottom, vec3f(1e-5), vec3f(0.9999));
  let returned = (1.0 - top) * (1.0 - top) * bottom / (1.0 - roundTrip);
  var reflectance = top + returned;
  var amplitude = returned - (1.0 - top);
  for (var order = 1.0; order < 2.5; order += 1.0) {
    amplitude *= sqrt(roundTrip);
    reflectance += 2.0 * amplitude * rtFringeColor(order * 2.0 * eta * thickness * inside, order * shift);
  }
  return saturate(reflectance);
}

// The f0 with which Schlick's approximation gives this reflectance.
fn rtF0Of(reflectance: vec3f, f90: f32, cosine: f32) -> vec3f {
  let weight = min(rtSchlickWeight(cosine), 0.999);
  return saturate((reflectance - f90 * weight) / (1.0 - weight));
}
