import "./anchors.wgsl";
import "./areJoined.wgsl";
import "./links.wgsl";
import "./settings.wgsl";
import "./turn.wgsl";

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let texel = texelOfItem(id.x);
  if (id.x >= turn.itemCount || !isInTile(texel)) {
    return;
  }
  rtPathCasters = bake.still;
  let own = anchors[indexInTile(texel)];
  var bits = 0u;
  for (var bit = 0u; bit < 4u && own.sampleCount > 0u; bit++) {
    let neighbour = vec2u(vec2i(texel) + directionOf(bit));
    let other = anchors[indexInTile(neighbour)];
    let isAlike = other.chart == own.chart && other.sampleCount > 0u;
    if (isInTile(neighbour) && isAlike && areJoined(own.position, unpackNormal(own.faceNormal), other.position, unpackNormal(other.faceNormal))) {
      bits |= 1u << bit;
    }
  }
  links[indexInTile(texel)] = bits;
}
