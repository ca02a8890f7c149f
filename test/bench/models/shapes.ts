const TURN = 2 * Math.PI;

/** A sheet of `2 * columns * rows` triangles. `place(u, v)` gives the position of a vertex. */
export function surface(columns, rows, place) {
  const positions = new Float32Array(3 * (columns + 1) * (rows + 1));
  const indices = new Uint32Array(6 * columns * rows);
  for (let row = 0, vertex = 0, at = 0; row <= rows; row++) {
    for (let column = 0; column <= columns; column++, vertex++) {
      const point = place(column / columns, row / rows);
      for (let axis = 0; axis < 3; axis++) positions[3 * vertex + axis] = point[axis];
      if (row === rows || column === columns) continue;
      const above = vertex + columns + 1;
      indices[at++] = vertex;
      indices[at++] = above;
      indices[at++] = vertex + 1;
      indices[at++] = vertex + 1;
      indices[at++] = above;
      indices[at++] = above + 1;
    }
  }
  return { positions, indices };
}

export function merge(parts) {
  const total = (key) => parts.reduce((sum, part) => sum + part[key].length, 0);
  const positions = new Float32Array(total("positions"));
  const indices = new Uint32Array(total("indices"));
  let [vertex, at] = [0, 0];
  for (const part of parts) {
    positions.set(part.positions, 3 * vertex);
    for (let i = 0; i < part.indices.length; i++) indices[at++] = vertex + part.indices[i];
    vertex += part.positions.length / 3;
  }
  return { positions, indices };
}

export function groundHeight(x, z) {
  return 1.5 * Math.sin(x / 9) * Math.cos(z / 13) + 0.2 * Math.sin(x / 1.7 + z / 2.3);
}

/** Rolling ground, centred on the origin. */
export function ground(width, cells) {
  return surface(cells, cells, (u, v) => {
    const [x, z] = [(u - 0.5) * width, (v - 0.5) * width];
    return [x, groundHeight(x, z), z];
  });
}

/** A lumpy ball of `4 * rows * rows` triangles. */
export function rock(random, rows, radius, [x, y, z] = [0, 0, 0]) {
  const [lobes, bands, phase] = [2 + Math.floor(6 * random()), 3 + 9 * random(), TURN * random()];
  return surface(2 * rows, rows, (u, v) => {
    const ring = Math.sin(Math.PI * v);
    const r = radius * (1 + 0.25 * ring * Math.sin(lobes * TURN * u + phase) * Math.cos(bands * v));
    return [x + r * ring * Math.cos(TURN * u), y - r * Math.cos(Math.PI * v), z + r * ring * Math.sin(TURN * u)];
  });
}

/** An upright spindle from `from` to `to`, of `2 * sides * rings` triangles. */
export function limb(from, to, radius, sides, rings) {
  return surface(sides, rings, (u, v) => {
    const r = radius * Math.sqrt(Math.sin(Math.PI * (0.02 + 0.96 * v)));
    const [x, y, z] = from.map((start, axis) => start + (to[axis] - start) * v);
    return [x + r * Math.cos(TURN * u), y, z + r * Math.sin(TURN * u)];
  });
}

/** Randomly turned squares scattered through a ball, each textured from corner to corner. */
export function leaves(random, count, size, radius, height) {
  const inBall = () => {
    const point = [2 * random() - 1, 2 * random() - 1, 2 * random() - 1];
    return Math.hypot(...point) > 1 ? inBall() : point;
  };
  const cards = Array.from({ length: count }, () => {
    const [centre, across, along] = [inBall(), inBall(), inBall()];
    return surface(1, 1, (u, v) =>
      centre.map((c, axis) => radius * c + size * (u * across[axis] + v * along[axis]) + (axis === 1 ? height : 0)),
    );
  });
  return { ...merge(cards), uvs: new Float32Array(cards.flatMap(() => [0, 0, 1, 0, 0, 1, 1, 1])) };
}
