import { overLand } from "./generated.js";
import { placement, worldVertex } from "./model.js";
import { limb, merge, surface } from "./shapes.js";

export const BONE_COUNT = 16;
const HEIGHT = 1.8;

/** A figure of 5,120 triangles. Bones are stacked from feet to head, and each vertex follows the two nearest. */
function figure() {
  const { positions, indices } = merge([
    limb([0, 0.8, 0], [0, 1.55, 0], 0.2, 32, 24),
    limb([0, 1.5, 0], [0, HEIGHT, 0], 0.11, 32, 16),
    ...[-1, 1].map((side) => limb([0.15 * side, 0, 0], [0.1 * side, 0.95, 0], 0.09, 16, 20)),
    ...[-1, 1].map((side) => limb([0.4 * side, 0.8, 0], [0.17 * side, 1.45, 0], 0.06, 16, 20)),
  ]);
  const joints = new Float32Array((4 * positions.length) / 3);
  const weights = new Float32Array(joints.length);
  for (let vertex = 0; vertex < positions.length / 3; vertex++) {
    const level = (positions[3 * vertex + 1] / HEIGHT) * (BONE_COUNT - 1);
    const below = Math.min(Math.floor(level), BONE_COUNT - 2);
    joints.set([below, below + 1], 4 * vertex);
    weights.set([1 - (level - below), level - below], 4 * vertex);
  }
  return { positions, indices, joints, weights };
}

/** The transform of a bone of the `character`-th figure, from the rest pose. */
export function boneTransform(character, bone, time) {
  const phase = time + character + bone / 4;
  return placement(0.15 * Math.sin(phase), 0, 0.1 * Math.cos(1.3 * phase), 0.8 * Math.sin(0.7 * phase));
}

function pose({ positions, joints, weights }, character, time) {
  const bones = Array.from({ length: BONE_COUNT }, (_, bone) => boneTransform(character, bone, time));
  const posed = new Float32Array(positions.length);
  const point = new Float64Array(3);
  for (let at = 0; at < joints.length; at++) {
    if (weights[at] === 0) continue;
    const vertex = at >> 2;
    worldVertex(bones[joints[at]], positions, vertex, point);
    for (let axis = 0; axis < 3; axis++) posed[3 * vertex + axis] += weights[at] * point[axis];
  }
  return posed;
}

/** Skinned figures on a floor. `positions` are posed at `time`; `skin` holds the rest pose, joints and weights. */
export function crowd(count, time = 0) {
  const skin = figure();
  const side = Math.ceil(Math.sqrt(count));
  const geometries = Array.from({ length: count }, (_, i) => ({
    positions: pose(skin, i, time),
    indices: skin.indices,
    skin,
  }));
  const instances = geometries.map((_, i) => ({
    geometry: i,
    transform: placement(1.5 * (i % side), 0, 1.5 * Math.floor(i / side), i),
  }));
  geometries.push(surface(1, 1, (u, v) => [1.5 * (side + 3) * u - 3, 0, 1.5 * (side + 3) * v - 3]));
  instances.push({ geometry: count, transform: placement() });
  return { geometries, instances, view: overLand };
}
