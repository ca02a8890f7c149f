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
const SIDE = 2u * RADIUS + 1u;
// The neighbourhood's mean has little noise but is blurred, so it counts as only a few frames.
const MEAN_WORTH: f32 = 3.0;
// In a faint penumbra all 25 rays are often open. Clamping to that would leave blotches.
const CLAMP_SLACK: f32 = 0.1;
// Where they stay so, a shadow has left, and must not trail.
const KEPT_EXCESS: f32 = 0.4;
const WINDOW_CELLS = f32(SIDE * SIDE);
// On a sliver of a surface, cells that are merely near make the mean up to this many. It would be a speck otherwise.
const MIN_CELLS: f32 = 5.0;
// In tolerances.
const NEARNESS: f32 = 8.0;
// While things change, so much of each frame's value comes from the neighbours. A short history would be mottled otherwise.
const BORROWED: f32 = 0.7;

struct Cell {
  noisy: vec4f,
  warped: vec4f,
  fromEye: vec3f,
  guide: u32,
}

fn loadCell(wanted: vec2i) -> Cell {
  let stride = u32(settings.stride);
  let size = vec2i(rtGridSize(stride));
  // The rays' pattern repeats, so a window at the border is made whole from farther in.
  let place = wanted + i32(SIDE) * (vec2i(wanted < vec2i(0)) - vec2i(wanted >= size));
  if (any(vec2u(place) >= vec2u(size))) {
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
  // Over as few cells as the noise allows.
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
  var squares = vec4f();
  var inner = vec4f();
  var innerWeight = 1e-6;
  // The squared differences between adjacent cells.
  var steps = vec4f();
  var stepWeight = 1e-6;
  var lastRow: array<vec4f, SIDE>;
  var lastRowWeights: array<f32, SIDE>;
  for (var y = 0u; y < SIDE; y++) {
    var last = vec4f();
    var lastWeight = 0.0;
    for (var x = 0u; x < SIDE; x++) {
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
      squares += weight * cell.noisy * cell.noisy;
      let tent = max(2.0 - abs(vec2f(vec2u(x, y)) - f32(RADIUS)), vec2f());
      inner += tent.x * tent.y * weight * cell.noisy;
      innerWeight += tent.x * tent.y * weight;
      let across = cell.noisy - last;
      let along = cell.noisy - lastRow[x];
      steps += weight * (lastWeight * across * across + lastRowWeights[x] * along * along);
      stepWeight += weight * (lastWeight + lastRowWeights[x]);
      last = cell.noisy;
      lastWeight = weight;
      lastRow[x] = last;
      lastRowWeights[x] = weight;
    }
  }
  // Adjacent cells differ as much as any two in noise, which gives 1, but far less on both sides of a sharp edge.
  let scatter = 2.0 * max(squares - result.mean * result.mean / weights.x, vec4f()) / weights.x;
  let noisiness = linkTint(steps / stepWeight + 1e-4) / linkTint(scatter + 1e-4) + settings.isColor + saturate(3.0 - weights.x / MIN_CELLS);
  let missing = max(MIN_CELLS - weights.x, 0.0);
  result.mean = (result.mean + missing * nearSum / max(nearCount, 1.0)) / (weights.x + missing);
  let narrow = mix(center.noisy, inner / innerWeight, smoothstep(vec4f(0.3), vec4f(0.6), noisiness));
  result.mean = mix(narrow, result.mean, smoothstep(vec4f(0.6), vec4f(1.0), noisiness));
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
  var fresh = center.noisy;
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
      fresh = mix(fresh, around.mean, BORROWED * free);
    }
    value = mix(value, around.mean, change);
    worth = mix(worth, MEAN_WORTH, select(largest, 1.0, worth == 0.0));
  }
  if (guide.count > 0.0) {
    guide.count = clamp(round(worth) + 1.0, 1.0, max(settings.maxHistory, 1.0));
    value = mix(value, fresh, max(vec4f(1.0 / guide.count), 1.0 - freedom(id.xy)));
  }
  textureStore(history, id.xy, roundToHalf(value));
  textureStore(historyGuides, id.xy, packGuide(guide));
}
