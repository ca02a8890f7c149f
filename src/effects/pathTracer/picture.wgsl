// The mean of a pixel's samples, as a texture.

import "../../render/shading/path.wgsl";
import "./turn.wgsl";

var picture: texture_storage_2d<rgba16float, write>;

fn show(item: Item, sum: vec4f) {
  let mean = min(sum / (turn.firstSample + turn.sampleCount), vec4f(RT_MAX_HALF));
  for (var i = 0u; i < item.side * item.side; i++) {
    textureStore(picture, min(item.pixel + vec2u(i % item.side, i / item.side), vec2u(turn.size) - 1u), mean);
  }
}
