// The fragment that a material is shading, as a point that rays start from.

import "./shadowRay.wgsl";
extern rtPosition, rtNormal, rtFaceNormal, rtFromEye, rtHeight, rtSide;

var<private> rtIsTranslucent: bool;

// `origin` is where the shader's world has its origin in the space of the TLAS.
fn rtFragmentSurface(origin: vec3f) -> RtSurface {
  var surface: RtSurface;
  surface.isTranslucent = rtIsTranslucent;
  surface.position = rtPosition + origin;
  surface.faceNormal = rtFaceNormal;
  surface.normal = rtNormal;
  surface.height = rtHeight;
  surface.displacedSide = u32(rtSide);
  surface.error = (length(rtPosition) + length(rtFromEye)) * RT_ROUNDING;
  return surface;
}
