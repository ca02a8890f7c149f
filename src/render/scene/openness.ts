import type { Shape } from "../../scene/shape.js";

const known = new WeakMap<Shape, number[]>();

function measure(shape: Shape, part: number): number {
  const { positions } = shape;
  const { indices, count } = shape.triangles(part);
  const [a, b] = [new Float64Array(3), new Float64Array(3)];
  const cornerAt = (corner: number): number => 3 * (indices ? indices[corner] : shape.parts[part].start + corner);
  let [sumX, sumY, sumZ, area] = [0, 0, 0, 0];
  for (let corner = 0; corner < 3 * count; corner += 3) {
    for (let axis = 0; axis < 3; axis++) {
      const origin = positions[cornerAt(corner) + axis];
      a[axis] = positions[cornerAt(corner + 1) + axis] - origin;
      b[axis] = positions[cornerAt(corner + 2) + axis] - origin;
    }
    const x = a[1] * b[2] - a[2] * b[1];
    const y = a[2] * b[0] - a[0] * b[2];
    const z = a[0] * b[1] - a[1] * b[0];
    const size = Math.sqrt(x * x + y * y + z * z);
    if (!Number.isFinite(size)) continue;
    sumX += x;
    sumY += y;
    sumZ += z;
    area += size;
  }
  return Math.hypot(sumX, sumY, sumZ) / area || 0;
}

/** The length of a part's mean normal, as it first was: 0 if it is closed, a half for a dome, and 1 for a pane. */
export function opennessOf(shape: Shape, part: number): number {
  if (!shape.data.isReadable) return 0;
  if (!known.has(shape)) known.set(shape, []);
  return (known.get(shape)![part] ??= measure(shape, part));
}
