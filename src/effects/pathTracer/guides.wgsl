// Finds a sample's guides for the denoiser: the albedo and the normal of the first rough surface, seen through glass and mirrors.

import "../../render/shading/integrator.wgsl";
import "./film.wgsl";

// A direction with a larger pdf comes from a sharp lobe.
const SHARP_PDF: f32 = 30.0;

// Adds a vertex's rough lobes to the guides. Returns whether it is mostly a mirror or glass, so that they go on.
fn guideAt(sample: ptr<function, PathSample>, path: RtPath, vertex: RtVertex) -> bool {
  let bsdf = vertex.bsdf;
  let albedo = bsdf.diffuse + bsdf.glossy + rtLayerSummary.albedo;
  let sharp = bsdf.glossy * f32(bsdf.alpha <= RT_SHARP_ALPHA) + rtLayerSummary.sharp;
  let isSharp = rtLuminance(sharp) > 0.5 * rtLuminance(albedo);
  // What glows is a texture too, also on a white surface.
  let emitted = vertex.hit.emission / (1.0 + rtLuminance(vertex.hit.emission));
  (*sample).albedo += path.throughput * vertex.transmittance * mix(saturate(albedo - sharp * f32(isSharp)), emitted, saturate(rtMax3(emitted)));
  (*sample).normal = vertex.hit.normal;
  return isSharp;
}

fn isSharpRay(path: RtPath) -> bool {
  return path.pdf == 0.0 || path.pdf > SHARP_PDF;
}

// The sky in a mirror counts as a texture.
fn skyAlbedo(light: vec3f, throughput: vec3f) -> vec3f {
  return light / (1.0 + rtLuminance(light) / max(rtLuminance(throughput), 1e-9));
}
