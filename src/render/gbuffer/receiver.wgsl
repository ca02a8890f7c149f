// A point that rays start from, and the numbers that steer them.

struct RtSurface {
  isPresent: bool,
  // Light reaches its front from behind.
  isTranslucent: bool,
  // In the space of the TLAS.
  position: vec3f,
  // The triangle's. It faces away from the eye only where a back is shaded as its front.
  faceNormal: vec3f,
  // As the material shades it, normal maps included.
  normal: vec3f,
  toEye: vec3f,
  roughness: f32,
  // How far the smooth surface that the normals describe is above the triangle.
  height: f32,
  // How far the position may be from the triangle that rays see.
  error: f32,
  // The size of a pixel there.
  footprint: f32,
  // For `rtDisplacedSide`.
  displacedSide: u32,
}

// Any 5 by 5 cells have all the points of one lattice between them, so that their mean has little noise. The lattice
// is shifted along the R2 sequence (Roberts 2018), which spreads each cell's own points evenly over time.
fn rtLattice(cell: vec2u, turn: u32) -> vec2f {
  let index = 5u * ((cell.x + 2u * cell.y) % 5u) + (2u * cell.x + 3u * cell.y) % 5u;
  let point = vec2u(index * 0x0a3d70a4u, index * 0x47ae147bu) + turn * vec2u(0xc13fa9a9u, 0x91e10da5u);
  return vec2f(point >> vec2u(8u)) * 0x1p-24f;
}
