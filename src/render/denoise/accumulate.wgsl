// Adds this frame to the history. One cell cannot tell noise from a change, but 5 by 5 can: where their mean has left
// the history's by more than noise explains, the history is replaced by that mean. So nothing trails.

import "./common.wgsl";

// The cell at a place in the 5 by 5 around this one.
extern neighbour;

var noisy: texture_2d<f32>;
var warped: texture_2d<f32>;
var guides: texture_2d<u32>;
var history: texture_storage_2d<rgba16float, write>;
var historyGuides: texture_storage_2d<rg32uint, write>;

const RADIUS: u32 = 2u;
// The neighbourhood's mean has little noise but is blurred, so it counts as only a few frames.
const MEAN_WORTH: f32 = 3.0;
// In a faint penumbra all 25 rays are often open. Clamping to that would leave blotches.
const CLAMP_SLACK: f32 = 0.1;
// Where they stay so, a shadow has left, and must not trail.
const KEPT_EXCESS: f32 = 0.4;
const WINDOW_CELLS = f32((2u * RADIUS + 1u) * (2u * RADIUS + 1u));
// On a sliver of a surface, cells that are merely near make the mean up to this many. It would be a speck otherwise.
const MIN_CELLS: f32 = 5.0;
// In tolerances.
const NEARNESS: f32 = 8.0;

struct Cell {
  noisy: vec4f,
  warped: vec4f,
  fromEye: vec3f,
  guide: u32,
}

fn loadCell(place: vec2i) -> Cell {
  let stride = u32(settings.stride);
  if (any(vec2u(place) >= rtGridSize(stride))) {
    return Cell();
  }
  let texel = textureLoad(guides, place, 0);
  let guide = unpackGuide(texel);
  if (guide.count == 0.0) {
    return Cell();
  }
  let fromEye = rtUnproject(rtPixelOf(vec2u(place), stride), guide.depth);
  return Cell(textureLoad(noisy, place, 0), textureLoad(warped, place, 0), fromEye, texel.y);
}

struct Neighbourhood {
  mean: vec4f,
  low: vec4f,
  high: vec4f,
  // From 0 to 1: how sure it is that the history is out of date.
  change: vec4f,
}

fn survey(center: Cell, guide: Guide) -> Neighbourhood {
  let tolerance = 2.0 * settings.stride * rtFootprint(guide.depth);
  var result = Neighbourhood(vec4f(), center.noisy, center.noisy, vec4f());
  var weights = vec2f(1e-6);
  var nearSum = vec4f();
  var nearCount = 0.0;
  var drift = vec4f();
  var spread = vec4f();
  var expected = vec4f();
  for (var y = 0u; y <= 2u * RADIUS; y++) {
    for (var x = 0u; x <= 2u * RADIUS; x++) {
      let cell = neighbour(x, y);
      let other = unpack4x8snorm(cell.guide);
      let apart = cell.fromEye - center.fromEye;
      let weight = sameSurface(guide.normal, other.xyz, apart, tolerance);
      let isNear = other.w > 0.0 && length(apart) < NEARNESS * tolerance;
      nearSum += select(vec4f(), cell.noisy, isNear);
      nearCount += f32(isNear);
      let oldWeight = select(0.0, weight, other.w > 1.5 / 127.0);
      let seen = select(center.noisy, cell.noisy, weight > 0.0);
      let difference = cell.noisy - cell.warped;
      result.mean += weight * cell.noisy;
      result.low = min(result.low, seen);
      result.high = max(result.high, seen);
      drift += oldWeight * difference;
      spread += oldWeight * difference * difference;
      expected += oldWeight * variance(cell.warped);
      weights += vec2f(weight, oldWeight);
    }
  }
  let missing = max(MIN_CELLS - weights.x, 0.0);
  result.mean = (result.mean + missing * nearSum / max(nearCount, 1.0)) / (weights.x + missing);
  // A few rays that agree prove nothing, and a part of the lattice is noisier than the whole.
  let doubt = saturate(2.0 - weights.x / MIN_CELLS);
  result.low -= doubt;
  result.high += doubt;
  expected *= mix(6.0, 1.0, weights.y / WINDOW_CELLS);
  // Light comes in rare, bright samples, whose own spread must be allowed for.
  let allowed = select(expected + 0.01 * weights.y, max(expected, spread - drift * drift / weights.y) * 4.0, settings.isColor > 0.0);
  result.change = smoothstep(vec4f(0.7), vec4f(2.0), abs(drift) * inverseSqrt(allowed + 1e-20));
  return result;
}

// Without `isUnsettled`, the neighbours are known to be as they were before.
fn accumulate(id: vec3u, isUnsettled: bool) {
  let center = neighbour(RADIUS, RADIUS);
  var guide = unpackGuide(textureLoad(guides, id.xy, 0));
  var value = center.warped;
  var worth = guide.count - 1.0;
  let isChanging = settings.isChanging > 0.0;
  if (guide.count > 0.0 && isUnsettled && (isChanging || worth == 0.0)) {
    let around = survey(center, guide);
    let free = freedom(id.xy);
    var change = select(linkTint(around.change), vec4f(1.0), worth == 0.0);
    let most = change * ceil(free);
    let largest = max(max(most.x, most.y), max(most.z, most.w));
    if (settings.isColor > 0.0) {
      change = vec4f(largest);
    } else {
      let inRange = clamp(value, around.low, around.high);
      value = inRange + KEPT_EXCESS * clamp(value - inRange, vec4f(-CLAMP_SLACK), vec4f(CLAMP_SLACK));
    }
    value = mix(value, around.mean, change);
    worth = mix(worth, MEAN_WORTH, select(largest, 1.0, worth == 0.0));
  }
  if (guide.count > 0.0) {
    guide.count = clamp(round(worth) + 1.0, 1.0, max(settings.maxHistory, 1.0));
    value = mix(value, center.noisy, max(vec4f(1.0 / guide.count), 1.0 - freedom(id.xy)));
  }
  textureStore(history, id.xy, roundToHalf(value));
  textureStore(historyGuides, id.xy, packGuide(guide));
}
