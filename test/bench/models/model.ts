// A model is plain data that the plugin and every peer can take:
//   { geometries: [{ positions, indices }], instances: [{ geometry, transform }], view? }
// `geometry` is an index, `transform` three rows of four numbers, and `view(bounds)` gives `{ eye, forward }`.

/** Turns about the y axis, scales evenly, then moves. */
export function placement(x = 0, y = 0, z = 0, angle = 0, scale = 1) {
  const [cos, sin] = [scale * Math.cos(angle), scale * Math.sin(angle)];
  return [cos, 0, sin, x, 0, scale, 0, y, -sin, 0, cos, z];
}

/** Writes the world position of a vertex to `target`. */
export function worldVertex(m, positions, vertex, target) {
  const x = positions[3 * vertex];
  const y = positions[3 * vertex + 1];
  const z = positions[3 * vertex + 2];
  target[0] = m[0] * x + m[1] * y + m[2] * z + m[3];
  target[1] = m[4] * x + m[5] * y + m[6] * z + m[7];
  target[2] = m[8] * x + m[9] * y + m[10] * z + m[11];
}

/** The triangles stored, counting shared geometry once. */
export function triangleCount(model) {
  return model.geometries.reduce((sum, { indices }) => sum + indices.length / 3, 0);
}

export function measureBounds({ geometries, instances }) {
  const min = [Infinity, Infinity, Infinity];
  const max = [-Infinity, -Infinity, -Infinity];
  const point = new Float64Array(3);
  for (const { geometry, transform } of instances) {
    const { positions } = geometries[geometry];
    for (let vertex = 0; vertex < positions.length / 3; vertex++) {
      worldVertex(transform, positions, vertex, point);
      for (let axis = 0; axis < 3; axis++) {
        if (point[axis] < min[axis]) min[axis] = point[axis];
        if (point[axis] > max[axis]) max[axis] = point[axis];
      }
    }
  }
  const size = max.map((value, axis) => value - min[axis]);
  return { centre: min.map((value, axis) => value + size[axis] / 2), size, diagonal: Math.hypot(...size) };
}

/** A transform as the 16 numbers that both three.js and Babylon store. */
export function toMatrixElements(m) {
  return [m[0], m[4], m[8], 0, m[1], m[5], m[9], 0, m[2], m[6], m[10], 0, m[3], m[7], m[11], 1];
}

/** The transforms of each geometry's instances. */
export function transformsByGeometry({ geometries, instances }) {
  const transforms = geometries.map(() => []);
  for (const { geometry, transform } of instances) transforms[geometry].push(transform);
  return transforms;
}
