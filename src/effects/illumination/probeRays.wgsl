// One texel for each ray of the batch.

fn rtFragment(id: vec3u) {
  let ray = id.y * RT_ROW_QUADS + id.x;
  let count = u32(batch.raysPerProbe);
  if (ray / count < batchSize.x) {
    main(vec3u(ray % count, ray / count, 0u));
  }
}
