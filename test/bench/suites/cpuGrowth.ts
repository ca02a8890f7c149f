import { Ray } from "@babylonjs/core/Culling/ray.js";
import { Matrix, Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateLines } from "@babylonjs/core/Meshes/Builders/linesBuilder.js";
import { SubMesh } from "@babylonjs/core/Meshes/subMesh.js";
import { Scene } from "@babylonjs/core/scene.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";
import { createNullEngine, toBabylonScene } from "../models/babylonScene.js";
import { crowd } from "../models/crowd.js";

const down = (x, z) => new Ray(new Vector3(x, 9, z), Vector3.Down());
const oneRay = Float32Array.of(0.1, 9, 0.2, 0, 0, -1, 0, 99);
/** Work of microseconds is repeated, for the clock to see it. */
const REPEATS = 2000;

function expectHit(isHit) {
  if (!isHit) throw new Error("A ray missed what it was aimed at");
}

function repeat(query) {
  return () => {
    for (let i = 0; i < REPEATS; i++) expectHit(query().hit);
  };
}

function groundOf(scene, triangleCount) {
  return CreateGround("ground", { width: 9, height: 9, subdivisions: Math.round(Math.sqrt(triangleCount / 2)) }, scene);
}

async function thinInstances(scene, count) {
  const host = CreateBox("host", {}, scene);
  const matrices = new Float32Array(16 * count);
  const side = Math.ceil(Math.sqrt(count));
  for (let i = 0; i < count; i++)
    Matrix.Translation(2 * (i % side), 0, 2 * Math.floor(i / side)).toArray(matrices, 16 * i);
  host.thinInstanceSetBuffer("matrix", matrices, 16, false);
  const rt = scene.enableRayTracing();
  const trace = async () => expectHit((await rt.traceRaysAsync(oneRay)).isHit(0));
  await trace();
  return { host, trace };
}

/** Each has the smaller size, and sets up a scene of some size. That gives the work to time, which may be run again. */
const cases = {
  "a partial updateDirectly of each mesh's colours, with no query": [
    2000,
    (scene, count) => {
      scene.enableRayTracing();
      const color = Float32Array.of(1, 0, 0, 1);
      const meshes = Array.from({ length: count }, () => CreateBox("box", {}, scene));
      // Babylon drops its copy of a buffer at the first partial update, so each run needs new ones.
      const prepare = () => meshes.forEach((mesh) => mesh.setVerticesData("color", new Float32Array(96), true));
      return { prepare, work: () => meshes.forEach((mesh) => mesh.getVertexBuffer("color").updateDirectly(color, 4)) };
    },
  ],
  "pose one character and cast at it, for each": [
    50,
    async (empty, count) => {
      const camera = { eye: [0, 9, 0], forward: [0, 0, 1] };
      const scene = toBabylonScene(empty.getEngine(), { ...crowd(count), camera });
      const rt = scene.enableRayTracing();
      await rt.whenReadyAsync();
      const characters = scene.meshes.filter((mesh) => mesh.skeleton);
      const pose = ({ skeleton, position }) => {
        skeleton.bones[8].translate(new Vector3(0.001, 0, 0));
        expectHit(rt.castRay(down(position.x, position.z)).hit);
      };
      return { work: () => characters.forEach(pose) };
    },
  ],
  "add a box beside thin instances, then a batch": [
    100_000,
    async (scene, count) => {
      const { trace } = await thinInstances(scene, count);
      return { work: () => ((CreateBox("box", {}, scene).position.x = -5), trace()) };
    },
  ],
  "edit one thin instance, then a batch": [
    100_000,
    async (scene, count) => {
      const { host, trace } = await thinInstances(scene, count);
      let height = 0;
      return {
        work: () => (host.thinInstanceSetMatrixAt(1, Matrix.Translation(2, (height += 0.1), 0), false), trace()),
      };
    },
  ],
  "the 33rd cast of a frame at a fresh mesh, by triangles": [
    500_000,
    (scene, count) => {
      groundOf(scene, count);
      let rt;
      const cast = () => expectHit(rt.castRay(down(0.1, 0.2)).hit);
      const prepare = () => {
        rt?.dispose();
        rt = scene.enableRayTracing();
        for (let i = 0; i < 32; i++) cast();
      };
      return { prepare, work: cast };
    },
  ],
  [`${REPEATS} casts beside distant, unpickable lines`]: [
    1000,
    (scene, count) => {
      CreateBox("box", {}, scene);
      for (let i = 0; i < count; i++) {
        CreateLines("line", { points: [new Vector3(i, 0, 99), new Vector3(i, 1, 99)] }, scene).isPickable = false;
      }
      const [rt, ray] = [scene.enableRayTracing(), down(0.1, 0.2)];
      return { work: repeat(() => rt.castRay(ray)) };
    },
  ],
  [`${REPEATS} picks of one mesh, by submeshes`]: [
    1000,
    async (scene, count) => {
      const ground = groundOf(scene, 20_000);
      const length = ground.getTotalIndices() / count;
      ground.subMeshes = [];
      for (let i = 0; i < count; i++) SubMesh.CreateFromIndices(0, i * length, length, ground, undefined, false);
      await scene.enableRayTracing().whenReadyAsync();
      const ray = down(0.1, 0.2);
      return { work: repeat(() => scene.pickWithRay(ray)) };
    },
  ],
};

async function withEmptyScene(use) {
  const engine = createNullEngine();
  try {
    return await use(new Scene(engine));
  } finally {
    engine.dispose();
  }
}

function timeCase(setUp, count, { rounds, time }) {
  return withEmptyScene(async (scene) => {
    const { prepare, work } = await setUp(scene, count);
    const [ms] = await bestOf(2 + 2 * rounds, () => (prepare?.(), time(work)));
    return ms;
  });
}

function growthOf(small, large, unit) {
  return { value: large / small, unit: "times", atMost: 12, note: `${format(small)} to ${format(large)} ${unit}` };
}

/** Threads that building has started. */
async function threadsOf(sceneCount) {
  const engine = createNullEngine();
  let count = 0;
  const onWorker = () => count++;
  process.on("worker", onWorker);
  try {
    const scenes = Array.from({ length: sceneCount }, () => groundOf(new Scene(engine), 50_000).getScene());
    await Promise.all(scenes.map((scene) => scene.enableRayTracing().whenReadyAsync()));
    return count;
  } finally {
    process.off("worker", onWorker);
    engine.dispose();
  }
}

/** Math that has nothing to do with the scene, before ray tracing and while it follows moving and frozen meshes. */
function mathRow({ rounds, time }) {
  const [a, b, c] = [Matrix.RotationX(1), Matrix.RotationY(1), new Matrix()];
  const [point, rotation, result] = [new Vector3(1.5, 2.5, 3.5), new Quaternion(), new Vector3()];
  const work = () => {
    for (let i = 0; i < 100_000; i++) {
      Matrix.ComposeToRef(point, rotation, point, c).multiplyToRef(b, c).copyFrom(a).invert();
      Vector3.TransformCoordinatesToRef(point, c, result).addInPlace(point);
    }
  };
  return withEmptyScene(async (scene) => {
    const boxes = Array.from({ length: 2000 }, () => CreateBox("box", {}, scene));
    const measure = async (query) => {
      for (let step = 0; step < 20; step++) {
        boxes.forEach((box, i) => ((box.position.x = 2 * i + step / 99), i % 2 && box.freezeWorldMatrix()));
        query();
      }
      return (await bestOf(20 * rounds, () => time(work)))[0];
    };
    const peer = await measure(() => scene.pickWithRay(down(0.1, 0.2)));
    const value = await measure(() => scene.enableRayTracing().castRay(down(0.1, 0.2)));
    return { value, peer, unit: "ms", minRatio: 0.95 };
  });
}

/** How the cost of an edit or a query grows with the scene, on a NullEngine. */
export async function cpuGrowth(report, options) {
  report.table("Growth: what other code on the page pays");
  await report.row("vector and matrix math, beside stock", () => mathRow(options));
  report.table("Growth: from one size to ten times that");
  for (const [name, [size, setUp]] of Object.entries(cases)) {
    const count = options.small ? size / 10 : size;
    await report.row(`${name}: ${format(count)}`, async () =>
      growthOf(await timeCase(setUp, count, options), await timeCase(setUp, 10 * count, options), "ms"),
    );
  }
  await report.row("threads for 2 scenes", async () => growthOf(await threadsOf(2), await threadsOf(20), "threads"));
}
