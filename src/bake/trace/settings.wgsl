struct BakeSettings {
  // Caster sets: all that stays put, and of that the meshes whose backs are the inside of a solid.
  still: u32,
  solids: u32,
  // The sources whose direct light is baked.
  sources: u32,
  maxBounces: u32,
  sampleCount: u32,
  // Light is divided by this.
  scale: f32,
  occlusionRadius: f32,
  // No hollow that is larger than this is taken for one that nobody sees into.
  hollowSize: f32,
  // Texels are vertices or probes, and have nothing to do with those beside them.
  isScattered: u32,
}

var<uniform> bake: BakeSettings;
