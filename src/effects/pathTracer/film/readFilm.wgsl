// The means of a pixel's samples, for kernels that run over a region of the picture.

import "../../../render/shading/half.wgsl";
import "../turn.wgsl";
import "./caught.wgsl";
import "./filmPixel.wgsl";

// Of pixels, or of the turn's cells.
struct Region {
  corner: vec2u,
  size: vec2u,
  isOfCells: u32,
  // The pixel of each cell that stands for it.
  place: u32,
  hasCatchers: u32,
}

var<uniform> region: Region;
var<storage, read> film: array<FilmPixel>;
var<storage, read> caught: array<Caught>;

// The pixel of a thread. It is on no page if the thread is beyond the region.
fn pixelOf(thread: vec2u) -> vec2u {
  if (any(thread >= region.size)) {
    return turn.size;
  }
  let at = region.corner + thread;
  return select(at, pixelFor(at, region.place), region.isOfCells != 0u);
}

struct Means {
  count: f32,
  // With the coverage.
  light: vec4f,
  residual: vec3f,
  direct: vec3f,
  guides: Guides,
  // The standard errors of the direct light, the rest and the albedo. 0 with one sample.
  errors: vec3f,
  // As in `FilmPixel`, in standard errors.
  halves: f32,
  distance: f32,
  caught: Caught,
  // The share of a catcher's light that is lost.
  shadow: f32,
}

fn meansAt(pixel: vec2u) -> Means {
  let sums = film[indexOf(pixel)];
  let count = f32(samplesAt(pixel));
  let details = unpackSums(sums.details);
  let errors = sqrt(vec3f(unpackSums(sums.deviations), details.x) / (count * max(count - 1.0, 1.0)));
  var catchers: Caught;
  if (region.hasCatchers != 0u) {
    catchers = caught[indexOf(pixel)];
  }
  let shadow = catchers.lost / max(catchers.unshadowed, 1e-30);
  return Means(count, sums.total / count, sums.residual / count, sums.direct / count, unpackGuides(sums.guides), errors, HALVES_UNIT * f32(sums.halves & 0xffu), details.y, catchers, shadow);
}

// Puts the catchers' shadow over the meshes' light.
fn withShadow(means: Means, light: vec4f, shadow: f32) -> vec4f {
  let color = pow(max(unpack4x8unorm(means.caught.color).rgb, vec3f(1e-20)), vec3f(2.2));
  // A catcher behind glass darkens only as much of the backdrop as the glass shows.
  let overBackdrop = shadow * min(means.caught.overBackdrop / means.count, saturate(1.0 - means.light.a));
  let overMesh = shadow * means.caught.overMesh / means.count;
  let meshes = light.rgb * (1.0 - overMesh / max(means.light.a, 1.0 / means.count));
  return vec4f(meshes + color * (overBackdrop + overMesh), light.a + overBackdrop);
}

fn rawColor(means: Means) -> vec4f {
  return withShadow(means, means.light, means.shadow);
}
