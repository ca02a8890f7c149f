import type { Scene } from "@babylonjs/core/scene.pure.js";
import { fail } from "../../dxr/errors.js";
import type { BakeData, Receiver } from "../bakeData.js";
import { UV_UNITS, type StoredBake } from "./format.js";
import { identifyLight, identifyMesh } from "./identity.js";

/** Where a pose has its translation. */
const TRANSLATION = 12;
/** So many namesakes of the first receiver are tried as its new place, which keeps a refusal quick. */
const MAX_SHIFTS = 64;

function isNear(stored: number[], found: number[], shift: number[] = []): boolean {
  return stored.every((value, i) => {
    const difference = value + (shift[i - TRANSLATION] ?? 0) - found[i];
    return Math.abs(difference) < 1e-4 + 3e-7 * (Math.abs(value) + Math.abs(found[i]));
  });
}

/** Finds the meshes and lights of a stored bake, or throws. The receivers may have moved, if all by the same step. */
export function matchBake(scene: Scene, stored: StoredBake): BakeData {
  const shapes = new Map();
  const names = new Set(stored.receivers.map(({ mesh }) => mesh.name));
  const found = scene.meshes
    .filter(({ name }) => names.has(name))
    .map((mesh) => ({ mesh, ...identifyMesh(mesh, shapes) }));
  const geometries = stored.geometries.map((geometry) => ({
    ...geometry,
    uvs: new Float32Array(geometry.uvs).map((uv) => uv / UV_UNITS),
  }));
  const first = stored.receivers[0]?.mesh;
  const shifts = found
    .filter(({ name }) => name === first.name)
    .slice(0, MAX_SHIFTS)
    .map(({ pose }) => [0, 1, 2].map((axis) => pose[TRANSLATION + axis] - first.pose[TRANSLATION + axis]));
  let problem = "";
  for (const shift of [[0, 0, 0], ...shifts]) {
    const left = [...found];
    const receivers: Receiver[] = [];
    const missed = stored.receivers.find((receiver) => {
      const { name, shape, pose } = receiver.mesh;
      const at = left.findIndex(
        (one) => one.name === name && isNear(shape, one.shape) && isNear(pose, one.pose, shift),
      );
      return (
        at < 0 ||
        !receivers.push({ ...receiver, mesh: left.splice(at, 1)[0].mesh, geometry: geometries[receiver.geometry] })
      );
    })?.mesh;
    if (!missed) {
      const { probes } = stored;
      shift.forEach((step, axis) => probes && (probes.origin[axis] += step));
      return {
        ...stored,
        receivers,
        lights: scene.lights.filter((light) => stored.lights.includes(identifyLight(light))),
      };
    }
    const namesakes = left.filter(({ name }) => name === missed.name);
    const isMoved = namesakes.some(({ shape }) => isNear(missed.shape, shape));
    problem ||= `the mesh "${missed.name}" ${isMoved ? "has moved" : namesakes[0] ? "has other vertices or faces" : "is missing"}`;
  }
  fail("scene", `no longer matches the bake: ${problem}`);
}
