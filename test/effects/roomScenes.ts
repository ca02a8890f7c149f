// Closed rooms on a sunlit ground. Nothing here needs Node, so the browser's tests use it too.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";

/**
 * Builds a room, and puts the scene's camera in it. `walls` is "inward" or "outward" for one-sided walls, "round" or
 * "pentagon", or a thickness as a share of the height. `notch` is the inner corner of an L. It, `eye` and `target` are in
 * shares of the room's sides.
 */
export function addRoomOnGround(scene, material, options) {
  const { size = [4, 3, 4], ground = 400, walls = "inward", at = [0, 0, 0], turn = [0, 0, 0] } = options;
  const { eye = [-0.3, 0.1, -0.35], target = [0.5, -0.1, 0.5], isMerged = false, fov = 1.4, notch = null } = options;
  const root = new TransformNode("room", scene);
  root.position.set(at[0], at[1] + size[1] / 2, at[2]);
  root.rotation.fromArray(turn);
  const place = (mesh, sides) => Object.assign(mesh, { parent: root, scaling: Vector3.FromArray(sides), material });
  /** From `low` to `high`, in shares of the sides, and thickened on every side. */
  const slab = (low, high) => {
    const sides = size.map((side, k) => (high[k] - low[k]) * side + walls * size[1]);
    const position = Vector3.FromArray(size.map((side, k) => ((high[k] + low[k]) / 2) * side));
    return Object.assign(place(CreateBox("wall", {}, scene), sides), { position });
  };
  const slabs = () => {
    const [x, y, z] = size.map((side) => 0.5 + (walls * size[1]) / 2 / side);
    const [u, v] = notch === null ? [x, z] : [notch, notch];
    const plan = [
      [-x, z],
      [-x, -z],
      [x, -z],
      [x, v],
      ...(notch === null
        ? []
        : [
            [u, v],
            [u, z],
          ]),
    ];
    const uprights = plan.map(([x0, z0], i) => {
      const [x1, z1] = plan[(i + 1) % plan.length];
      return slab([Math.min(x0, x1), -y, Math.min(z0, z1)], [Math.max(x0, x1), y, Math.max(z0, z1)]);
    });
    const levels = [-y, y].flatMap((level) => [
      slab([-x, level, -z], [x, level, v]),
      ...(notch === null ? [] : [slab([-x, level, v], [u, level, z])]),
    ]);
    return [...uprights, ...levels];
  };
  const sideOrientation = walls === "outward" ? Mesh.FRONTSIDE : Mesh.BACKSIDE;
  const create = { round: CreateSphere, pentagon: CreateCylinder }[walls] ?? CreateBox;
  const shape = { sideOrientation, segments: 8, tessellation: 5, height: 1 };
  const parts = typeof walls === "number" ? slabs() : [place(create("room", shape, scene), size)];
  const land = Object.assign(CreateGround("ground", { width: ground, height: ground }, scene), { material });
  // Only rays see it: drawn, it would need shadows, and it would fight with the floor for depth.
  if (isMerged) Mesh.MergeMeshes([land, ...parts]);
  else land.layerMask = 0;
  const toWorld = (shares) =>
    Vector3.TransformCoordinates(Vector3.FromArray(shares).multiplyByFloats(...size), root.computeWorldMatrix(true));
  const camera = Object.assign(scene.activeCamera, { position: toWorld(eye), fov });
  camera.setTarget(toWorld(target));
  Object.assign(camera, { minZ: Math.min(...size) / 50, maxZ: 10 * Math.max(...size) });
  return { root, parts, land, toWorld };
}

/** The sun lights the ground alone, so that all light in the room has come through the probes. */
export function addDaylight(scene, land) {
  Object.assign(new HemisphericLight("sky", Vector3.Up(), scene), { groundColor: Color3.White() });
  if (land.isDisposed()) return;
  const sun = new DirectionalLight("sun", new Vector3(0.5, -1, 0.3), scene);
  Object.assign(sun, { intensity: 3, includedOnlyMeshes: [land] });
}

/** A grid around the room alone, which a software driver can afford. It is fine enough to need no help. */
const grid = (x, z) => ({
  probeSpacing: 0.9,
  bounds: { min: { x: x - 3, y: 0, z: z - 3 }, max: { x: x + 3, y: 3.3, z: z + 3 } },
});

/** `effect` has options for the illumination. `peak` is for a crease that is not along the room's box. */
export const CLOSED_ROOMS = {
  "on a ground of 400": {},
  "of 0.1 units on a ground of 100,000": { size: [0.1, 0.1, 0.1], ground: 1e5 },
  "of 100 units": { size: [100, 100, 100], ground: 1e5 },
  "with thick walls": { walls: 0.05, ground: 3000, effect: { probeSpacing: 50 } },
  "of thin slabs, turned and off the centre": {
    walls: 0.002,
    turn: [0, 0.6, 0],
    at: [131, 0, -77],
    effect: grid(131, -77),
  },
  "that the scene's own grid resolves": { effect: grid(0.2, 0.3) },
  "tilted in the air": { turn: [0.5, 0.9, 0.2], at: [10, 5, 20] },
  "merged with the ground": { isMerged: true, ground: 2000 },
  "that is a turned corridor": {
    size: [2, 3, 60],
    turn: [0, 0.8, 0],
    ground: 1e4,
    eye: [0, 0, -0.45],
    effect: { probeSpacing: 900 },
  },
  "that is a low hall": { size: [60, 3, 60], ground: 1e4, walls: 0.05, effect: { probeSpacing: 900 } },
  "that is round": { walls: "round", size: [5, 4, 6], eye: [-0.2, 0, -0.2] },
  "that is a pentagon": { walls: "pentagon", size: [6, 3, 6], eye: [-0.2, 0, -0.2], peak: 0.01 },
  "that is an L": { peak: 0.01, walls: 0.002, notch: -0.05, size: [8, 3, 8], effect: { probeSpacing: 900 } },
  "seen through a culled wall": { eye: [0.1, 0.1, -0.8], target: [0, 0, 0.5], fov: 0.7 },
};
