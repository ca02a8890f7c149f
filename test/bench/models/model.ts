// A model is plain data that the plugin and every peer can take:
//   { geometries: [{ positions, indices }], instances: [{ geometry, transform }], view? }
// `geometry` is an index, `transform` three rows of four numbers, and `view(bounds)` gives `{ eye, forward }`.
import { merge } from "./shapes.js";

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

export function inWorldSpace({ positions, indices }, transform) {
  const placed = new Float32Array(positions.length);
  const point = new Float64Array(3);
  for (let vertex = 0; vertex < positions.length / 3; vertex++) {
    worldVertex(transform, positions, vertex, point);
    placed.set(point, 3 * vertex);
  }
  return { positions: placed, indices };
}

/** The model as one mesh in world space. */
export function baked({ geometries, instances }) {
  const whole = merge(instances.map(({ geometry, transform }) => inWorldSpace(geometries[geometry], transform)));
  return { geometries: [whole], instances: [{ geometry: 0, transform: placement() }] };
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

/** A copy of the model whose vertices have each moved a little, as a deformation would move them. */
export function deformed(model) {
  const geometries = model.geometries.map(({ positions, indices }) => {
    const extent = positions.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const ripple = (value, i) =>
      i % 3 === 1 ? value + 0.01 * extent * Math.sin((9 * positions[i - 1]) / extent) : value;
    return { positions: positions.map(ripple), indices };
  });
  return { ...model, geometries };
}

/** A copy of the model whose instances have each moved up or down by less than one unit. */
export function moved(model) {
  const instances = model.instances.map(({ geometry, transform }, i) => ({
    geometry,
    transform: transform.with(7, transform[7] + Math.sin(i)),
  }));
  return { ...model, instances };
}
