// Scenes with glass, as plain data that both Babylon and Cycles are given. They are right-handed, with y up.
// After an edit, `node scripts/cycles/main.js` renders their pictures again.
import { Matrix } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBoxVertexData } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";

export const SIZE = [64, 48];
export const BOUNCES = 32;
export const CAMERA = { eye: [0, 3, 4], target: [0, 0.6, 0], fov: 0.6 };
/** The radiance of a direction is `horizon + rise * y`. */
export const SKY = { horizon: [0.3, 0.3, 0.35], rise: [0.05, 0.15, 0.3] };

const SEGMENTS = 96;
const TILES = 24;
const TILE = 0.7;
/** Glass floats this far above the floor, so that no two faces coincide. */
const GAP = 0.01;

/** Triangles run counter-clockwise, seen from outside. A quad's corners are each a position and a normal. */
function surface(material, quads) {
  const isFlat = (a, b) => a[0].every((value, axis) => Math.abs(value - b[0][axis]) < 1e-9);
  const corners = quads
    .flatMap(([a, b, c, d]) => [
      [a, b, c],
      [a, c, d],
    ])
    .filter(([a, b, c]) => !isFlat(a, b) && !isFlat(b, c) && !isFlat(c, a))
    .flat();
  return {
    material,
    positions: corners.flatMap(([position]) => position),
    normals: corners.flatMap(([, normal]) => normal),
  };
}

function square([x, y, z], side) {
  return [
    [0, 0],
    [0, 1],
    [1, 1],
    [1, 0],
  ].map(([i, k]) => [
    [x + i * side, y, z + k * side],
    [0, 1, 0],
  ]);
}

/** Turns pairs of points `[radius, y, normal's radius, normal's y]` around an upright axis. The outside is to their right. */
function lathe(edges, [x, y, z]) {
  const at = ([radius, height, outward, upward], segment) => {
    const angle = (2 * Math.PI * (segment % SEGMENTS)) / SEGMENTS;
    const [sin, cos] = [Math.sin(angle), Math.cos(angle)];
    return [
      [x + radius * sin, y + height, z + radius * cos],
      [outward * sin, upward, outward * cos],
    ];
  };
  return edges.flatMap(([a, b]) =>
    Array.from({ length: SEGMENTS }, (_, i) => [at(a, i), at(a, i + 1), at(b, i + 1), at(b, i)]),
  );
}

/** The straight edges through points `[radius, y]`. */
function outline(...points) {
  return points.slice(1).map((b, i) => {
    const a = points[i];
    const length = Math.hypot(b[0] - a[0], b[1] - a[1]);
    return [a, b].map((point) => [...point, (b[1] - a[1]) / length, (a[0] - b[0]) / length]);
  });
}

function ball(radius, x, z) {
  const rings = SEGMENTS / 2;
  const at = (ring) => {
    const [outward, upward] = [Math.sin((Math.PI * ring) / rings), -Math.cos((Math.PI * ring) / rings)];
    return [radius * outward, radius * upward, outward, upward];
  };
  return lathe(
    Array.from({ length: rings }, (_, ring) => [at(ring), at(ring + 1)]),
    [x, radius + GAP, z],
  );
}

function slab([width, height, depth], x, z, yaw) {
  const pose = Matrix.RotationY(yaw).multiply(Matrix.Translation(x, height / 2 + GAP, z));
  const { positions, normals } = CreateBoxVertexData({ width, height, depth }).transform(pose);
  const at = (vertex) => [positions, normals].map((values) => [...values.slice(3 * vertex, 3 * vertex + 3)]);
  return Array.from({ length: 6 }, (_, face) => [3, 2, 1, 0].map((corner) => at(4 * face + corner)));
}

/** A checked floor under a glowing panel. No light is a point, since no unbiased tracer finds a point's caustics. */
function stage() {
  const tiles = [[], []];
  for (let i = 0; i < TILES; i++)
    for (let k = 0; k < TILES; k++)
      tiles[(i + k) % 2].push(square([(i - TILES / 2) * TILE, 0, (k - TILES / 2) * TILE], TILE));
  return [
    surface({ albedo: [0.7, 0.7, 0.6] }, tiles[0]),
    surface({ albedo: [0.15, 0.1, 0.1] }, tiles[1]),
    surface({ emission: [5, 4.5, 4] }, [square([-3.5, 3.5, -3.5], 3)]),
  ];
}

/** `color` is what is left of white after one unit inside. */
const glass = (ior, roughness, color = [1, 1, 1]) => ({ ior, roughness, color });

function solids(ballRoughness, slabRoughness) {
  return [
    ...stage(),
    surface(glass(1.5, ballRoughness), ball(0.8, -0.85, 0.2)),
    surface(glass(1.5, slabRoughness, [0.25, 0.7, 0.5]), slab([1.4, 1.5, 0.6], 0.95, 0, -0.5)),
  ];
}

/** Our liquid reaches a little way into its glass, as models' do. Cycles needs one surface where the two meet. */
function drink() {
  const [outer, inner, base, level, rim, overlap] = [0.9, 0.8, 0.2, 1, 1.45, 0.002];
  const [tumbler, liquid] = [glass(1.5, 0), glass(1.33, 0, [0.9, 0.55, 0.2])];
  const turned = (material, ...points) => surface(material, lathe(outline(...points), [0, GAP, 0]));
  const dry = [
    [0, 0],
    [outer, 0],
    [outer, rim],
    [inner, rim],
    [inner, level],
  ];
  const wet = (grown, top = level) => [
    [0, base - grown],
    [inner + grown, base - grown],
    [inner + grown, top],
  ];
  return {
    surfaces: [
      ...stage(),
      turned(tumbler, ...dry, [inner, base], [0, base]),
      turned(liquid, ...wet(overlap), [0, level]),
    ],
    forCycles: [
      ...stage(),
      turned(tumbler, ...dry),
      turned(glass(liquid.ior / tumbler.ior, 0), ...wet(0)),
      turned(glass(liquid.ior, 0), [inner, level], [0, level]),
      // Cycles leaves a volume only by the material that it came in by, so the colour has a boundary of its own.
      turned({ color: liquid.color }, ...wet(-overlap / 2, level - overlap / 2), [0, level - overlap / 2]),
    ],
  };
}

/** Each gives its `surfaces`, and others `forCycles` if that needs them. */
export const GLASS_SCENES = {
  smooth: () => ({ surfaces: solids(0, 0) }),
  // Cycles loses the light that microfacets mask, which comes to 8% of this picture at roughnesses of 0.3 and 0.5.
  rough: () => ({ surfaces: solids(0.2, 0.25) }),
  drink,
};
