// What the film keeps of the shadow catchers in a pixel. A catcher covers its pixel by the share of its light that is
// lost. That is a ratio of two sums, so that it is exact wherever all or none of it is.

struct Caught {
  // The luminance that is blocked, times the catcher's opacity, and that which would arrive.
  lost: f32,
  unshadowed: f32,
  // The samples that met a catcher with nothing behind it, and with a mesh.
  overBackdrop: f32,
  overMesh: f32,
  // The shadow's, in gamma space.
  color: u32,
  // To the catcher.
  distance: f32,
}
