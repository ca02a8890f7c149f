// Closed rooms on a sunlit ground. Nothing here needs Node, so the browser's tests use it too.
import { DirectionalLight } from "@babylonjs/core/Lights/directionalLight.js";
import { HemisphericLight } from "@babylonjs/core/Lights/hemisphericLight.js";
import { Color3 } from "@babylonjs/core/Maths/math.color.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";

/**
 * Builds a room, and puts the scene's camera in it. `walls` is "inward" or "outward" for one-sided walls, "round" for
 * an ellipsoid, or a thickness as a share of the height. `eye` and `target` are in shares of the room's sides.
 */
export function addRoomOnGround(scene, material, options) {
  const { size = [4, 3, 4], ground = 400, walls = "inward", at = [0, 0, 0], turn = [0, 0, 0] } = options;
  const { eye = [-0.3, 0.1, -0.35], target = [0.5, -0.1, 0.5], isMerged = false, fov = 1.4 } = options;
  const root = new TransformNode("room", scene);
  root.position.set(at[0], at[1] + size[1] / 2, at[2]);
  root.rotation.fromArray(turn);
  const place = (mesh, sides) => Object.assign(mesh, { parent: root, scaling: Vector3.FromArray(sides), material });
  const slab = (axis, sign) => {
    const thickness = walls * size[1];
    const sides = size.map((side, k) => (k === axis ? thickness : side + 2 * thickness));
    const mesh = place(CreateBox("wall", {}, scene), sides);
    mesh.position["xyz"[axis]] = (sign * (size[axis] + thickness)) / 2;
    return mesh;
  };
  const sideOrientation = walls === "outward" ? Mesh.FRONTSIDE : Mesh.BACKSIDE;
  const create = walls === "round" ? CreateSphere : CreateBox;
  const parts =
    typeof walls === "number"
      ? [0, 1, 2].flatMap((axis) => [slab(axis, -1), slab(axis, 1)])
      : [place(create("room", { sideOrientation, segments: 8 }, scene), size)];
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

/** `effect` has options for the illumination. */
export const CLOSED_ROOMS = {
  "on a ground of 400": {},
  "on a ground of 100,000": { ground: 1e5 },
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
  "seen from its corner": { eye: [-0.47, -0.46, -0.47] },
  "seen through a culled wall": { eye: [0.1, 0.1, -0.8], target: [0, 0, 0.5], fov: 0.7 },
};
