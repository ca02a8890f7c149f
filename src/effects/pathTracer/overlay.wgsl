// The traced picture over the drawn one, through the scene's image processing. This is Babylon's dialect of WGSL.

varying vUV: vec2f;
var picture: texture_2d<f32>;

#include<imageProcessingDeclaration>
#include<helperFunctions>
#include<imageProcessingFunctions>

@fragment
fn main(input: FragmentInputs) -> FragmentOutputs {
  let texel = textureLoad(picture, vec2u(min(input.vUV, vec2f(0.99999)) * vec2f(textureDimensions(picture))), 0);
  // Babylon's blending adds alphas up, and a glow adds light with no alpha.
  let coverage = min(select(texel.a, max(texel.r, max(texel.g, texel.b)), texel.a == 0.0), 1.0);
  var color = vec4f(max(texel.rgb, vec3f(0.0)) / max(coverage, 1e-4), coverage);
#ifndef IMAGEPROCESSINGPOSTPROCESS
  color = applyImageProcessing(color);
#endif
  fragmentOutputs.color = vec4f(color.rgb * coverage, coverage);
}
