// The traced picture over the drawn one, through the scene's image processing. This is Babylon's dialect of WGSL.

varying vUV: vec2f;
var picture: texture_2d<f32>;

#include<imageProcessingDeclaration>
#include<helperFunctions>
#include<imageProcessingFunctions>

@fragment
fn main(input: FragmentInputs) -> FragmentOutputs {
  let texel = textureLoad(picture, vec2u(min(input.vUV, vec2f(0.99999)) * vec2f(textureDimensions(picture))), 0);
  var color = vec4f(max(texel.rgb, vec3f(0.0)) / max(texel.a, 1e-4), texel.a);
#ifndef IMAGEPROCESSINGPOSTPROCESS
  color = applyImageProcessing(color);
#endif
  fragmentOutputs.color = vec4f(color.rgb * texel.a, texel.a);
}
