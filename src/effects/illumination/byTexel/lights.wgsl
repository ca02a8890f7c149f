// Adds the lights to each ray of the batch. Only a ray's second quad changes.

import "./litPoint.wgsl";
import "./textures.wgsl";

var<storage, read> pointQuads: array<vec4u>;
var<storage, read> secondPointQuads: array<vec4u>;

fn main(id: vec3u) {
  let index = id.y * ROW_QUADS + id.x;
  let point = bitcast<LitPoint>(array(pointQuads[index], secondPointQuads[index]));
  let quads = bitcast<array<vec4u, 2>>(addLights(probeHitOf(ownRay(index), point)));
  textureStore(quadOutput, id.xy, quads[1]);
}
