// The search for the camera's room, against rooms whose shape is known.
import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Ray } from "@babylonjs/core/Culling/ray.js";
import { NullEngine } from "@babylonjs/core/Engines/nullEngine.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Scene } from "@babylonjs/core/scene.js";
import { afterAll, expect, it } from "vitest";
import { ProbeSchedule } from "../../src/effects/illumination/probeSchedule.js";
import { ProbeVolume } from "../../src/effects/illumination/probeVolume.js";
import { findRoom } from "../../src/effects/illumination/room.js";
import { RoomGrid } from "../../src/effects/illumination/roomGrid.js";
import { EnableRayTracing } from "../../src/pure.js";
import { seededRandom } from "../support/random.js";
import { addRoomOnGround } from "./roomScenes.js";

const engine = new NullEngine();
afterAll(() => engine.dispose());

function createRoom(options) {
  const scene = new Scene(engine);
  new FreeCamera("camera", Vector3.Zero(), scene);
  const room = addRoomOnGround(scene, null, options);
  const rt = EnableRayTracing(scene);
  const cast = (origin, direction) => {
    const hit = rt.castRay(new Ray(origin, direction));
    return hit.hit ? { point: hit.pickedPoint, normal: hit.getNormal(true, false) } : null;
  };
  return { ...room, find: (shares) => findRoom(cast, room.toWorld(shares)) };
}

const sorted = (values) => [...values].sort((a, b) => a - b);

it("finds a box of any size, shape and turn from anywhere in it, and puts every probe inside", () => {
  const random = seededRandom(5);
  for (let i = 0; i < 60; i++) {
    const unit = 10 ** (2 * random() - 1);
    const size = [0, 1, 2].map(() => unit * 30 ** (random() ** 2));
    const turn = [0, 1, 2].map((axis) => (axis === 1 || i % 2 ? 6 * random() : 0));
    const at = [50 * unit * random(), (i % 2) * 40 * unit, 0];
    const { find, root } = createRoom({ size, turn, at, ground: 1e5, walls: ["inward", "outward", 0.02][i % 3] });
    const room = find([0, 1, 2].map(() => 0.96 * (random() - 0.5)));
    expect(sorted(room.sides).map((side, k) => side / sorted(size)[k])).toEqual(Array(3).fill(expect.closeTo(1, 3)));
    expect(room.hasWall.flat(), `room ${i}`).not.toContain(false);
    const grid = new RoomGrid(room, 2048, null);
    expect(grid.holds(room.points)).toBe(true);
    for (const sign of [-1, 1]) {
      const probe = Vector3.FromArray(grid.corner).scale(sign).applyRotationQuaternion(grid.rotation).add(grid.center);
      const local = Vector3.TransformCoordinates(probe, root.getWorldMatrix().clone().invert()).asArray();
      expect(local.every((x, axis) => Math.abs(x) < size[axis] / 2)).toBe(true);
    }
  }
});

it("finds no room outdoors, and leaves out what a window shows", () => {
  const { find, parts } = createRoom({ walls: 0.02 });
  for (const place of [
    [0.55, -0.45, 0],
    [0, 0.6, 0],
    [3, 0, 3],
  ])
    expect(find(place)).toBeNull();
  parts[0].scaling.z /= 2;
  expect(Math.max(...find([0.2, 0, 0.1]).sides)).toBeLessThan(4.2);
});

it("gives a room probes only where the cascades are too coarse, and keeps them while the camera walks about", () => {
  const { find, toWorld } = createRoom({});
  const eye = toWorld([0, 0, 0]).asArray();
  const [fine, coarse] = [4, 400].map((meshSize) => new ProbeVolume([-200, 0, -200, 200, 3, 200], meshSize, null));
  for (const volume of [fine, coarse]) volume.enter(find([0, 0, 0]), eye);
  expect([fine.roomProbes.count, coarse.roomProbes.count]).toEqual([0, 7 * 5 * 7]);
  const place = coarse.placeFor(eye);
  for (const shares of [
    [0.4, 0.3, -0.2],
    [3, 0, 0],
    [-0.1, -0.4, 0.45],
  ])
    coarse.enter(find(shares), eye);
  expect(coarse.placeFor(eye)).toBe(place);

  const tables = { version: 1, lights: { copyRecords: () => [] }, sky: {}, emitters: {} };
  const batch = new ProbeSchedule(coarse.probeCount, 1).plan(tables, place, 128_000, coarse.roomProbes);
  expect([batch.room.count, batch.count * batch.raysPerProbe]).toEqual([245, 64_000]);
});
