// Picks one of many lamps in proportion to its unshadowed light. Nodes near the point are opened, which leaves a cut
// through the tree; one node of the cut is picked, and cut in turn, down to a leaf (Conty Estevez and Kulla 2018).
// The lamp is a monotonic function of the random number, so stratified numbers give stratified lamps.

import "./lights.wgsl";

// A node is opened from within this many of its radii.
const RT_LAMP_NEARNESS: f32 = 1.25;
// Of so few nodes, all are opened, so that each lamp is weighed exactly.
const RT_FEW_NODES: u32 = 31u;
const RT_MAX_CUT: u32 = 48u;
// An entry of a cut holds its node in these bits, under the leading bits of its weight.
const RT_CUT_NODE: u32 = 0x1ffffu;
// Stands in for every factor that is zero, so that any lamp can be picked and no estimate can add a bias.
const RT_LAMP_FLOOR: f32 = 1e-5;

// The point that is lit. What is not needed may be left zero, and then folds away.
struct RtLampQuery {
  position: vec3f,
  normal: vec3f,
  isTranslucent: bool,
  group: u32,
  // The material's, and whether it holds for lights that have their own too.
  falloff: u32,
  isFalloffFixed: bool,
  // The albedo that each channel of diffuse light, and specular light, is weighed by.
  weights: vec4f,
  // Above 0 it evens the lamps' chances out: each is its importance to the power of one minus this.
  tempering: f32,
  // The axis of the specular lobe, and GGX's alpha.
  mirror: vec3f,
  alpha: f32,
  // The box that stands for the point in tests of a clustered lamp's range under the physical falloff: its axes, its
  // centre along them, and half its sides.
  hasCluster: bool,
  clusterAxes: mat3x3f,
  clusterCenter: vec3f,
  clusterSize: vec3f,
}

fn rtLampNode(index: u32) -> RtLampNode {
  return loadRtLampNode(rtTables.lampNodes + index * RT_LAMP_NODE_QUADS);
}

fn rtLampFalloff(query: RtLampQuery, node: RtLampNode) -> u32 {
  let own = node.flags & RT_LAMP_FALLOFF;
  return select(own, query.falloff, own == 0u || (query.isFalloffFixed && (node.flags & RT_LAMP_FIXED) == 0u));
}

// The distance to the node's centre, as far as its range goes.
fn rtRangeDistance(query: RtLampQuery, node: RtLampNode, distance: f32) -> f32 {
  if (rtLampFalloff(query, node) != RT_FALLOFF_PHYSICAL) {
    return distance;
  }
  if (query.hasCluster) {
    let outside = abs((node.center - query.position) * query.clusterAxes - query.clusterCenter) - query.clusterSize;
    return max(max(outside.x, outside.y), max(outside.z, 0.0));
  }
  return select(0.0, distance, (node.flags & RT_LAMP_CLUSTERED) != 0u);
}

// About the diffuse light from a node, and in alpha the specular. For a small lamp it is exact but for the lobe's shape.
fn rtLampImportance(query: RtLampQuery, node: RtLampNode) -> vec4f {
  let offset = node.center - query.position;
  let squared = max(dot(offset, offset), 1e-7);
  let inverse = inverseSqrt(squared);
  let direction = offset * inverse;
  let spread = min(node.radius * inverse, 2.0);
  let falloff = rtLampFalloff(query, node);

  // The part of the node that is within range counts by its depth, and is taken to be at its middle.
  let toCenter = rtRangeDistance(query, node, squared * inverse);
  let outside = max(toCenter + node.radius - node.range, 0.0);
  let depth = saturate(1.0 - outside / max(2.0 * node.radius, 1e-10));
  let fraction = max(toCenter - 0.5 * outside, 0.0) / max(node.range, 1e-10);
  let beyond = clamp(fraction, 1.0, 8.0);
  // The flatter the falloff, the less it makes up for the few lamps at a node's rim. These powers gave the least variance.
  let part = depth * select(select(sqrt(depth), depth, falloff == RT_FALLOFF_GLTF), depth * depth, falloff == RT_FALLOFF_STANDARD);
  var factor = part * rtRangeFalloff(fraction, falloff) + RT_LAMP_FLOOR / pow(beyond, 8.0);
  factor *= select(1.0 / (squared + 0.1 * node.radius * node.radius), 1.0, falloff == RT_FALLOFF_STANDARD);

  if ((node.flags & RT_LAMP_SPOT) != 0u) {
    let light = rtLight(node.light);
    factor *= rtConeFalloff(light, -dot(direction, light.direction), falloff) + RT_LAMP_FLOOR;
  } else if (node.aimedShare > 0.0) {
    // A von Mises-Fisher lobe, widened by the node's size, with some of its light spread evenly.
    let aim = node.aim / (2.0 + 0.4 * length(node.aim) * spread * spread);
    let sharpness = length(aim);
    let lobe = max(2.0 * sharpness, 1.0 + sharpness) * exp(-dot(direction, aim) - sharpness);
    // The standard cone is bright up to its edge.
    factor *= mix(1.0, (0.95 * lobe + 0.05) * select(1.0, 2.0, falloff == RT_FALLOFF_STANDARD), node.aimedShare);
  }

  let signedCosine = dot(query.normal, direction);
  let cosine = select(signedCosine, abs(signedCosine), query.isTranslucent);
  // About the mean of the clamped cosine over the node's width.
  let straddle = max(spread - abs(cosine), 0.0);
  factor *= saturate(cosine) + 0.15 * straddle * straddle / max(spread, 1e-10) + RT_LAMP_FLOOR;

  // GGX about the mirror direction, relative to a white diffuse lobe.
  let width = min(query.alpha * query.alpha + 0.05 * spread * spread + 1e-4, 1.0);
  let tail = mix(0.5 * saturate(1.0 - dot(query.mirror, direction)), 1.0, width);
  let lobe = 0.25 * width / (tail * tail);
  return vec4f(node.color, lobe * dot(node.color, vec3f(1.0 / 3.0))) * factor;
}

struct RtLampPick {
  node: u32,
  // 0 if no lamp reaches the point's mesh.
  probability: f32,
  importance: vec4f,
  // That of all lamps together: by the first cut, and with the cuts on the way to the leaf in place of their nodes.
  total: vec4f,
  refinedTotal: vec4f,
  // What is left of the random number, which is uniform again.
  u: f32,
}

// Picks from the trees whose nodes are from `nodes.x` up to `nodes.y`.
fn rtPickLamp(query: RtLampQuery, nodes: vec2u, u: f32) -> RtLampPick {
  var pick = RtLampPick(0u, 1.0, vec4f(), vec4f(), vec4f(), u);
  var cut: array<u32, RT_MAX_CUT>;
  var random = bitcast<u32>(u);
  let isSmall = nodes.y - nodes.x <= RT_FEW_NODES;
  var index = nodes.x;
  var end = nodes.y;
  while (index < end) {
    var count = 0u;
    var sum = 0.0;
    // The cut's last place is a reservoir for all that do not fit.
    var reservoir = 0.0;
    var total = vec4f();
    while (index < end) {
      let node = rtLampNode(index);
      let isReached = rtIsReceiver(node.receiverSet, query.group);
      let isNear = node.next > index + 1u && (isSmall || distance(node.center, query.position) < RT_LAMP_NEARNESS * node.radius);
      // Only its children know how much of a mixed node's light is for this mesh.
      if (isReached && (isNear || ((node.flags & RT_LAMP_MIXED) != 0u && query.group != RT_NO_GROUP))) {
        index++;
        continue;
      }
      if (isReached) {
        let importance = rtLampImportance(query, node);
        let plain = clamp(dot(importance, query.weights), 1e-30, 1e30);
        let rounded = bitcast<u32>(select(plain, pow(plain, 1.0 - query.tempering), query.tempering > 0.0)) & ~RT_CUT_NODE;
        let weight = bitcast<f32>(rounded);
        var isKept = true;
        count = min(count + 1u, RT_MAX_CUT);
        if (count == RT_MAX_CUT) {
          reservoir += weight;
          isKept = rtRandom(&random) * reservoir <= weight;
        }
        if (isKept) {
          cut[count - 1u] = rounded | index;
        }
        sum += weight;
        total += importance;
      }
      index = node.next;
    }
    if (count == 0u) {
      pick.probability = 0.0;
      break;
    }
    var left = pick.u * sum;
    var place = 0u;
    var entry = cut[0];
    while (place + 1u < count && left >= bitcast<f32>(entry & ~RT_CUT_NODE)) {
      left -= bitcast<f32>(entry & ~RT_CUT_NODE);
      place++;
      entry = cut[place];
    }
    let chosen = bitcast<f32>(entry & ~RT_CUT_NODE);
    pick.total = select(pick.total, total, pick.total.a == 0.0);
    pick.refinedTotal = max(pick.refinedTotal - pick.importance, vec4f()) + total;
    pick.node = entry & RT_CUT_NODE;
    let picked = rtLampNode(pick.node);
    pick.importance = rtLampImportance(query, picked);
    pick.probability *= chosen / sum;
    pick.u = min(left / select(chosen, reservoir, place + 1u == RT_MAX_CUT), 0.9999999);
    index = pick.node + 1u;
    end = picked.next;
  }
  return pick;
}
