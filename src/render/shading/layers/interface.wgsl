// What the integrator knows of layers. Whoever links it adds layered.wgsl, or none.wgsl for the base BSDF alone.

import "../bsdf.wgsl";
extern RT_HAS_GLASS, rtClearLayers, rtLayeredBsdf, rtEvaluateLayered, rtSampleLayered, rtCrossGlass;

// What the layers add to the BSDF that rtLayeredBsdf last returned.
struct RtLayerSummary {
  // The albedo of all their lobes; of that, what glass lets through; and what is mirrored or passed with little blur.
  albedo: vec3f,
  passed: vec3f,
  sharp: vec3f,
  // Light arrives from behind it too, in a wide lobe.
  isTranslucent: bool,
  // It is smooth glass, and a sheet.
  isClear: bool,
  isThin: bool,
  // Of the medium on the viewer's side, for each unit of length.
  absorption: vec3f,
  // What the screen shows behind it: the colour of the plain parts, and whether there is one above and below the horizon.
  backdrop: vec3f,
  isPlainAbove: bool,
  isPlainBelow: bool,
}

var<private> rtLayerSummary: RtLayerSummary;

// One more than the materials of the solids that the path is in, the last entered first. The rest are 0.
var<private> rtMedia: vec4u;

struct RtSpectrum {
  // The path's place in the spectrum, from 0 for red to 1 for blue, if it has one.
  isSampled: bool,
  wavelength: f32,
  // Something has dispersed it, so its throughput has that colour.
  isSplit: bool,
}

var<private> rtSpectrum: RtSpectrum;

// Up to this alpha, a lobe shows a picture.
const RT_SHARP_ALPHA: f32 = 0.015;

// What the glass and the translucent sheets along a shadow ray leave of its light.
struct RtCrossing {
  transmittance: vec3f,
  // What would arrive as well if solid glass did not bend it.
  unbent: vec3f,
}
