import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { describe, expect, it } from "vitest";
import { OverlapsSphere, SweepSphere } from "../../src/index.js";
import { createNullEngine, createScene, packRays, translations } from "../support/scenes.js";

// 64-bit matrices are a setting of the whole process, so these have a file of their own.
describe("far from the origin", () => {
  it.each([true, false])("picks and batches resolve a millimetre (floating origin: %s)", async (useFloatingOrigin) => {
    const engine = createNullEngine({ useHighPrecisionMatrix: true });
    const scene = createScene(engine, { useFloatingOrigin });
    const far = new Vector3(2 ** 23, -(2 ** 22), 2 ** 23);
    const box = CreateBox("box", { size: 0.01 }, scene);
    box.position = far.add(new Vector3(0.004, 0, 0.25));
    const host = CreateBox("host", { size: 0.01 }, scene);
    host.position = far.add(new Vector3(0.5, 0, 0.125));
    host.thinInstanceSetBuffer("matrix", translations([0.506, 0, 0], [1.5, 0, 0]));
    scene.activeCamera.position = far.add(new Vector3(0, 0, -2));
    scene.render();
    const rt = scene.enableRayTracing();

    const rays = [0, 1, 2].map((x) => new Ray(far.add(new Vector3(x, 0, -1)), new Vector3(0, 0, 1), 9));
    const hits = await rt.traceRaysAsync(packRays(rays));
    const expected = [1.245, 0, 1.12].map((distance) => expect.closeTo(distance, 5));
    expect(rays.map((ray) => rt.castRay(ray).distance)).toEqual(expected);
    expect(rays.map((_, i) => rt.toPickingInfo(hits, i).distance)).toEqual(expected);
    expect(Vector3.Distance(rt.anchor, far)).toBeLessThan(4);
    expect(rt.toPickingInfo(hits, 0).pickedPoint.z).toBeCloseTo(far.z + 0.245, 5);
    expect([100, 99.7].map((x) => scene.pick(x, 100).pickedMesh)).toEqual([box, null]);
    engine.dispose();
  });

  it("lines of sight, sweeps and overlaps resolve a hundredth of one", () => {
    const engine = createNullEngine({ useHighPrecisionMatrix: true });
    const scene = createScene(engine);
    const top = new Vector3(6378137.1, -4000000.3, 2 ** 23);
    CreateBox("box", { size: 4 }, scene).position = top.add(new Vector3(0, -2, 0));
    const rt = scene.enableRayTracing();
    const above = (height, x = 0) => top.add(new Vector3(x, height, 0));
    expect([0, 1e-5].map((gap) => OverlapsSphere(rt, above(0.3 + gap), 0.3))).toEqual([true, false]);
    expect([0, 1e-5].map((gap) => rt.castRay(new Ray(above(1, 2 + gap), Vector3.Down())).hit)).toEqual([true, false]);
    expect([0, 1e-4].map((depth) => rt.isOccluded(above(-depth), above(1e7)))).toEqual([false, true]);
    expect(SweepSphere(rt, above(0.3 + 1e-5), 0.3, Vector3.Down()).distance).toBeCloseTo(1e-5, 8);
    expect(SweepSphere(rt, above(0.3, -1), 0.3, new Vector3(2, 0, 1)).hit).toBe(false);
    engine.dispose();
  });
});
