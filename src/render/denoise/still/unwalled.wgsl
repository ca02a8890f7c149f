// In a picture, only the guides and the colours stop the filter.

fn reaches(at: vec2i, direction: vec2i, steps: i32) -> bool {
  return true;
}
