// Meshes that are broken or huge either work or are named, and the rest of the scene goes on.
import { Buffer } from "@babylonjs/core/Buffers/buffer.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { CapacityError } from "../../src/index.js";
import { createMesh, createNullEngine, createScene, packRays, rayAt, translations } from "../support/scenes.js";
import { createWebGpuEngine, renderPicture } from "../support/webgpuEngine.js";

const GOOD = [0, 0, 0, 1, 0, 0, 0, 1, 0];
const withSecond = (scene, corners, indices = [0, 1, 2, 3, 4, 5]) => createMesh(scene, [...GOOD, ...corners], indices);

/** Each makes a mesh at the origin, and says whether its good triangle is still hit. */
const CASES = {
  "a NaN vertex": [true, (scene) => withSecond(scene, [NaN, 0, 0, 3, 0, 0, 2, 1, 0])],
  "a NaN first vertex": [true, (scene) => createMesh(scene, [NaN, NaN, NaN, ...GOOD], [0, 1, 2, 1, 2, 3])],
  "an infinite vertex": [true, (scene) => withSecond(scene, [2, Infinity, 0, 3, -Infinity, 0, 2, 1, 0])],
  "a vertex near the end of f32": [true, (scene) => withSecond(scene, [2, 0, 3e38, 3, 0, -3e38, 2, 1, 0])],
  "an index out of range": [true, (scene) => withSecond(scene, [], [0, 1, 2, 0, 1, 999])],
  "a stray index": [true, (scene) => withSecond(scene, [], [0, 1, 2, 0])],
  "a submesh past its indices": [
    true,
    (scene) => {
      const mesh = withSecond(scene, [], [0, 1, 2]);
      mesh.subMeshes[0].indexCount = 300;
      return mesh;
    },
  ],
  "an empty submesh": [true, (scene) => new SubMesh(0, 0, 3, 3, 0, withSecond(scene, [], [0, 1, 2])).getMesh()],
  "interleaved positions, of which Babylon counts a fraction": [
    true,
    (scene) => {
      const mesh = new Mesh("mesh", scene);
      const floats = Float32Array.from(
        [0, 1, 2].flatMap((corner) => [9, 9, ...GOOD.slice(3 * corner, 3 * corner + 3)]),
      );
      mesh.setVerticesBuffer(new Buffer(scene.getEngine(), floats, false, 5).createVertexBuffer("position", 2, 3));
      return mesh.setIndices([0, 1, 2]);
    },
  ],
  "a NaN thin instance": [
    true,
    (scene) => {
      const mesh = Object.assign(createMesh(scene, GOOD, [0, 1, 2]), { thinInstanceEnablePicking: true });
      mesh.thinInstanceSetBuffer("matrix", translations([NaN, 0, 0], [0, 0, 0], [0, Infinity, 0]));
      return mesh;
    },
  ],
  "zero scale": [false, (scene) => Object.assign(CreateBox("mesh", {}, scene), { scaling: Vector3.Zero() })],
  "a NaN position": [
    false,
    (scene) => Object.assign(CreateBox("mesh", {}, scene), { position: new Vector3(NaN, 0, 0) }),
  ],
  "no geometry": [false, (scene) => new Mesh("mesh", scene)],
  "no indices": [false, (scene) => createMesh(scene, GOOD, [])],
  "only NaN": [
    false,
    (scene) =>
      createMesh(
        scene,
        GOOD.map(() => NaN),
        [0, 1, 2],
      ),
  ],
};

describe.each(["cpu", "gpu"])("on the %s", (backend) => {
  let engine;
  beforeAll(async () => void (engine = backend === "gpu" ? await createWebGpuEngine() : createNullEngine()));
  afterEach(() => [...engine.scenes].forEach((scene) => scene.dispose()));
  afterAll(() => engine.dispose());

  function stage(options = {}) {
    const scene = createScene(engine);
    for (const x of [-4, -8]) CreateBox(`box ${x}`, {}, scene).position.x = x;
    return { scene, rt: scene.enableRayTracing(options) };
  }

  async function expectHit({ scene, rt }, x, name) {
    const ray = rayAt(x, 0.2, 100);
    // Picks scan triangles at first, and go through trees once they are built.
    const early = scene.pickWithRay(ray);
    await rt.whenReadyAsync();
    const batch = rt.toPickingInfo(await rt.traceRaysAsync(packRays([ray])), 0);
    const infos = [early, scene.pickWithRay(ray), rt.castRay(ray), batch];
    expect(infos.map((info) => info.pickedMesh?.name)).toEqual([name, name, name, name]);
  }

  it.each(Object.keys(CASES))("%s harms nothing else", async (name) => {
    const [isHit, create] = CASES[name];
    const app = stage();
    create(app.scene);
    await expectHit(app, 0.2, isHit ? "mesh" : undefined);
    await expectHit(app, -4, "box -4");
    expect(app.rt.closestPoint(new Vector3(-4, 0, -2)).distance).toBeCloseTo(1.5);
    expect(app.rt.backend).toBe(backend);
    expect(engine.gpuErrors ?? []).toEqual([]);
  });

  // A software driver would take minutes.
  const isSlow = backend === "gpu" && !process.env.RAYTRACING_LARGE_SCENES;
  it.skipIf(isSlow)("a million instances are traced (on a GPU, with RAYTRACING_LARGE_SCENES)", async () => {
    const app = stage();
    const matrices = new Float32Array(16e6);
    const one = translations([0, 0, 0]);
    for (let i = 0; i < 1e6; i++)
      matrices.set(one.fill(2 * (i % 1000), 12, 13).fill(2 * Math.floor(i / 1000), 13, 14), 16 * i);
    Object.assign(createMesh(app.scene, GOOD, [0, 1, 2]), { thinInstanceEnablePicking: true }).thinInstanceSetBuffer(
      "matrix",
      matrices,
    );
    const ray = rayAt(1234.2, 1752.2, 100);
    const hits = await app.rt.traceRaysAsync(packRays([ray]));
    expect([hits.instanceID(0), app.scene.pickWithRay(ray).thinInstanceIndex]).toEqual([876_617, 876_617]);
    expect(app.rt.backend).toBe(backend);
  });

  it.runIf(backend === "cpu")(
    "a mesh too large for a tree is still picked, and otherwise refused by name",
    async () => {
      const { scene, rt } = stage();
      const indices = new Uint16Array(3 * (2 ** 25 + 1));
      indices.set([0, 1, 2]);
      createMesh(scene, GOOD, indices, { name: "huge", updatable: false });
      expect(scene.pickWithRay(rayAt(0.2, 0.2)).pickedMesh.name).toBe("huge");
      await expect(rt.whenReadyAsync()).rejects.toThrow(/"huge" has 33554433 triangles/);
      expect(() => rt.closestPoint(new Vector3(0, 0, -1))).toThrow(CapacityError);
      expect(scene.pickWithRay(rayAt(-4, 0.2)).pickedMesh.name).toBe("box -4");
    },
  );

  /** Seven million copies of one triangle: more than a default device's heap holds. */
  function addTooMuch(scene) {
    const indices = new Uint16Array(21e6);
    for (let i = 0; i < indices.length; i++) indices[i] = i % 3;
    const mesh = createMesh(scene, GOOD, [0, 1, 2], { name: "huge" });
    mesh.setIndices(indices);
    mesh.material = new StandardMaterial("", scene);
    mesh.position.z = -50;
    return mesh;
  }

  it.runIf(backend === "gpu")(
    "a scene past the device's limits is refused by name, and still drawn and picked",
    async () => {
      const app = stage({ backend });
      const huge = addTooMuch(app.scene);
      const refusal = await app.rt.traceRaysAsync(packRays([rayAt(-4, 0, 100)])).catch((error) => error);
      expect(refusal).toBeInstanceOf(CapacityError);
      expect(refusal.message).toMatch(/MiB.*setMaximumLimits/);
      expect(app.scene.pickWithRay(rayAt(-4, 0.2)).pickedMesh.name).toBe("box -4");
      await renderPicture(app.scene);
      huge.dispose();
      await expectHit(app, -4, "box -4");
    },
  );
});
