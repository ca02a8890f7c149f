import { MultiMaterial } from "@babylonjs/core/Materials/multiMaterial.js";
import { StandardMaterial } from "@babylonjs/core/Materials/standardMaterial.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { TransformNode } from "@babylonjs/core/Meshes/transformNode.js";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { transformPoint } from "../support/bruteForce.js";
import { seededRandom } from "../support/random.js";
import { RandomScene, refreshForStock } from "../support/randomScene.js";
import { aimedRays, checkAgainstBruteForce } from "../support/sceneChecks.js";
import { createNullEngine, createScene, drawnInstances, packRays, rayAt, translations } from "../support/scenes.js";
import { createWebGpuEngine } from "../support/webgpuEngine.js";

/** The nearest crossing of triangles in world space, in doubles, and how near its edge it is. */
function nearestCrossing(instances, { origin, direction }) {
  let nearest = { t: Infinity };
  let margin = Infinity;
  for (const { geometries, transform } of instances) {
    for (const corners of geometries) {
      for (let at = 0; at < corners.length; at += 9) {
        const [a, b, c] = [0, 3, 6].map((k) =>
          Vector3.FromArray(transformPoint(transform, [...corners.subarray(at + k, at + k + 3)])),
        );
        const [e1, e2, s] = [b.subtract(a), c.subtract(a), origin.subtract(a)];
        const det = direction.cross(e2).dot(e1);
        if (Math.abs(det) < 1e-5) continue;
        const [u, v] = [direction.cross(e2).dot(s) / det, s.cross(e1).dot(direction) / det];
        const t = s.cross(e1).dot(e2) / det;
        const inside = Math.min(u, v, 1 - u - v);
        margin = Math.min(margin, Math.abs(inside));
        if (inside > 0 && t > 0 && t < nearest.t) nearest = { t };
      }
    }
  }
  return { t: nearest.t, margin };
}

describe.each(["cpu", "gpu"])("the scene's TLAS on the %s", (backend) => {
  let engine;
  beforeAll(async () => (engine = backend === "gpu" ? await createWebGpuEngine() : createNullEngine()));
  afterAll(() => engine.dispose());
  afterEach(() => {
    vi.restoreAllMocks();
    for (const scene of [...engine.scenes]) scene.dispose();
    expect(engine.gpuErrors?.splice(0) ?? []).toEqual([]);
  });

  async function namesAt(rt, xs) {
    const hits = await rt.traceRaysAsync(packRays(xs.map((x) => rayAt(x, 0.1, 100))));
    expect(rt.backend).toBe(backend);
    return xs.map((_, i) => hits.hitGroup(i)?.mesh.name ?? null);
  }

  const flat = new Vector3(2, 0, 3);
  const turn = new Vector3(0.4, 0.9, -0.7);
  const turned = (scaling, x, angle) =>
    Matrix.Compose(scaling, Quaternion.FromEulerAngles(angle, 1, 2), new Vector3(x, 0, 0)).m;
  const parent = (scene, settings) => Object.assign(new TransformNode("parent", scene), settings);
  const flatteners = {
    "its own scale": (box) => (box.scaling = flat),
    "its own scale, mirrored": (box) => (box.scaling = new Vector3(-1, 2, 0)),
    "its own scale under a turned parent": (box, scene) =>
      Object.assign(box, { scaling: flat, parent: parent(scene, { rotation: turn }) }),
    "a parent, under which it is turned": (box, scene) =>
      Object.assign(box, { rotation: turn, parent: parent(scene, { scaling: flat, rotation: turn.scale(2) }) }),
    "an instance's scale": (box) =>
      Object.assign(box.createInstance("copy"), { scaling: flat, rotation: turn, position: new Vector3(4, 0, 0) }),
    "thin instances' scales": (box) =>
      box.thinInstanceSetBuffer("matrix", Float32Array.of(...turned(flat, 0, 1), ...turned(flat, 5, 2))),
    "the host of turned thin instances": (box) => {
      box.thinInstanceSetBuffer(
        "matrix",
        Float32Array.from([0, 1, 2].flatMap((i) => [...turned(Vector3.One(), 3 * i, i)])),
      );
      box.scaling = flat;
    },
  };

  it.each(Object.keys(flatteners))("holds a mesh that is flattened by %s", async (how) => {
    const scene = createScene(engine);
    const box = CreateBox("box", {}, scene);
    for (const z of [6, 8]) CreateBox("other", {}, scene).position.z = z;
    flatteners[how](box, scene);
    const rt = scene.enableRayTracing();
    for (const round of [1, 2]) {
      const instances = drawnInstances(scene);
      const targets = instances.filter(({ mesh }) => mesh.name !== "other");
      const rays = aimedRays(targets, 100, seededRandom(round), 20).map((ray) => Object.assign(ray, { length: 1e9 }));
      const hits = await rt.traceRaysAsync(packRays(rays));
      let flatHits = 0;
      rays.forEach((ray, i) => {
        const { t, margin } = nearestCrossing(instances, ray);
        if (margin < 1e-3) return;
        expect(hits.isHit(i)).toBe(t < Infinity);
        if (t < Infinity) expect(Math.abs(hits.t(i) - t)).toBeLessThan(5e-5 * t);
        if (t < Infinity && hits.hitGroup(i).mesh.name !== "other") flatHits++;
      });
      expect(flatHits).toBeGreaterThan(10);
      box.rotation = box.rotation.add(turn);
    }
    box.dispose();
    expect((await rt.getDescsAsync()).blases.length).toBeLessThanOrEqual(2);
    expect(rt.update().store.blases.size).toBeLessThanOrEqual(2);
  });

  it("holds neither wireframe parts nor a skybox", async () => {
    const scene = createScene(engine);
    const ball = CreateSphere("ball", { segments: 4 }, scene);
    const box = CreateBox("box", {}, scene);
    box.position.x = 3;
    const [solid, wires, own] = [0, 1, 2].map(() => new StandardMaterial("", scene));
    wires.wireframe = own.wireframe = true;
    ball.material = own;
    box.material = Object.assign(new MultiMaterial("", scene), { subMaterials: [solid, wires] });
    box.subMeshes = [];
    // The second face is the one at z = -0.5.
    [0, 1].forEach((face) => new SubMesh(face, 0, 24, 6 * face, 6, box));
    CreateBox("sky", { size: 50 }, scene).infiniteDistance = true;
    const rt = scene.enableRayTracing();
    const distances = async () => {
      const hits = await rt.traceRaysAsync(packRays([rayAt(0.1, 0.1, 100), rayAt(3, 0.1, 100)]));
      return [hits.isHit(0), hits.t(1), hits.hitGroup(1).subMesh.materialIndex];
    };
    expect(await distances()).toEqual([false, 5.5, 0]);
    wires.wireframe = own.wireframe = false;
    solid.pointsCloud = true;
    expect(await distances()).toEqual([true, 4.5, 1]);
  });

  it("follows random edits beside many instances, also before it is built", async () => {
    const [scene, twin] = [createScene(engine), createScene()];
    const editors = [scene, twin].map((one) => new RandomScene(one, 201));
    // Masked out, and large enough for a worker to build.
    const crowd = CreateSphere("crowd", { segments: 24 }, scene);
    crowd.thinInstanceSetBuffer("matrix", translations(...Array.from({ length: 1100 }, (_, i) => [i / 9, 0, 0])));
    const rt = scene.enableRayTracing();
    rt.setMeshOptions(crowd, { mask: 0x80 });
    const traceRaysAsync = (rays) => rt.traceRaysAsync(rays, { mask: 0x7f });
    const view = { traceRaysAsync, toPickingInfo: rt.toPickingInfo };
    const random = seededRandom(1);
    const checks = [];
    for (let round = 0; round < 25; round++) {
      for (let i = 0; i < 3; i++) for (const editor of editors) editor.edit();
      refreshForStock(twin);
      const instances = drawnInstances(twin);
      checks.push(checkAgainstBruteForce(view, instances, aimedRays(instances, 24, random, 5), { casts: false }));
      if (round >= 6) await Promise.all(checks);
    }
    const results = await Promise.all(checks);
    expect(results.flatMap(({ faults }) => faults)).toEqual([]);
    expect(results.reduce((sum, { hitCount }) => sum + hitCount, 0)).toBeGreaterThan(100);
    twin.getEngine().dispose();
  });

  it("lets meshes and thin instances come, move and go beside many others, with no new build", async () => {
    const scene = createScene(engine);
    const host = CreateBox("host", {}, scene);
    const matrices = translations(...Array.from({ length: 2100 }, (_, i) => [2 * i, 0, 0]));
    host.thinInstanceSetBuffer("matrix", matrices, 16, false);
    host.thinInstanceCount = 2000;
    const rt = scene.enableRayTracing();
    expect(await namesAt(rt, [0, 3998, 4000, -9])).toEqual(["host", "host", null, null]);
    const build = vi.spyOn(rt.device, "build");
    const builtTlases = () => build.mock.calls.filter(([, destination]) => destination === rt.tlas).length;

    const box = CreateBox("box", {}, scene);
    box.position.x = -9;
    host.thinInstanceCount = 2002;
    expect(await namesAt(rt, [4002, 4004, -9])).toEqual(["host", null, "box"]);
    box.setVerticesData(
      "position",
      box.getVerticesData("position").map((x) => 4 * x),
    );
    host.thinInstanceSetMatrixAt(5, Matrix.Translation(-20, 0, 0));
    host.thinInstanceCount = 1990;
    expect(await namesAt(rt, [10, -20, -10.5, 3978, 3980])).toEqual([null, "host", "box", "host", null]);
    box.dispose();
    host.thinInstanceCount = 2100;
    const hits = await rt.traceRaysAsync(packRays([-9, 3980, 4198].map((x) => rayAt(x, 0.1, 100))));
    expect([hits.isHit(0), hits.instanceID(1), hits.instanceID(2)]).toEqual([false, 1990, 2099]);
    expect(builtTlases()).toBe(0);

    // More than there are spare descs.
    const random = seededRandom(1);
    const boxes = [];
    for (let round = 0; round < 12; round++) {
      for (let i = 0; i < 20; i++) {
        const x = -30 - 2 * (20 * round + i);
        boxes.push(Object.assign(CreateBox(`${x}`, {}, scene), { position: new Vector3(x, 0, 0) }));
      }
      for (let i = 0; i < 5; i++) boxes[Math.floor(random() * boxes.length)].dispose();
      const xs = boxes.map(({ name }) => +name);
      expect(await namesAt(rt, xs)).toEqual(boxes.map((one) => (one.isDisposed() ? null : one.name)));
    }
  });
});
