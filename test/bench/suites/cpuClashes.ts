import { Quaternion, Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { CreateBox } from "@babylonjs/core/Meshes/Builders/boxBuilder.js";
import { CreateCylinder } from "@babylonjs/core/Meshes/Builders/cylinderBuilder.js";
import { CreateGround } from "@babylonjs/core/Meshes/Builders/groundBuilder.js";
import { CreateSphere } from "@babylonjs/core/Meshes/Builders/sphereBuilder.js";
import * as three from "three";
import { MeshBVH, SAH } from "three-mesh-bvh";
import { DistanceBetweenMeshes, FindClashes, FindClashesAsync } from "../../../src/index.js";
import { seededRandom } from "../../support/random.js";
import { createScene, translations } from "../../support/scenes.js";
import { format } from "../harness/report.js";
import { bestOf, elapsed } from "../harness/timing.js";
import { bakeModel } from "../peers/threeCpu.js";
import { pickRays, withPlugin, withScene } from "./pickingScene.js";
import { compareQueries, queryCount } from "./queryRows.js";

/** Of the model's diagonal. */
const TOLERANCE = 2e-4;

/** In the world, since the peer measures in the space of its first geometry. */
function toPeer(mesh, matrix) {
  const geometry = new three.BufferGeometry();
  geometry.setAttribute("position", new three.BufferAttribute(Float32Array.from(mesh.getVerticesData("position")), 3));
  geometry.setIndex([...mesh.getIndices()]);
  if (matrix) geometry.applyMatrix4(new three.Matrix4().fromArray(matrix.m));
  geometry.computeBoundingBox();
  geometry.boundsTree = new MeshBVH(geometry, { strategy: SAH });
  return geometry;
}

/** `b` takes each of the world matrices in `poses`. */
async function distanceRow(rt, a, b, poses, options) {
  await rt.whenReadyAsync();
  const [first, second] = [toPeer(a, a.computeWorldMatrix(true)), toPeer(b)];
  const matrices = poses.map(({ m }) => new three.Matrix4().fromArray(m));
  const [onFirst, onSecond] = [{}, {}];
  const row = await compareQueries(
    { bounds: { diagonal: first.boundingBox.getSize(new three.Vector3()).length() } },
    poses.length,
    options,
    (i) => DistanceBetweenMeshes(rt, a, b.freezeWorldMatrix(poses[i])).distance,
    (i) => first.boundsTree.closestPointToGeometry(second, matrices[i], onFirst, onSecond).distance,
  );
  return { ...row, note: `${format(a.getTotalIndices() / 3)} and ${format(b.getTotalIndices() / 3)} triangles` };
}

function poseOf(mesh, position, angles) {
  Object.assign(mesh, { position, rotationQuaternion: Quaternion.FromEulerAngles(...angles) });
  return mesh.computeWorldMatrix(true).clone();
}

async function withEmptyScene(use) {
  const scene = createScene();
  try {
    return await use(scene, scene.enableRayTracing());
  } finally {
    scene.getEngine().dispose();
  }
}

/** Pairs that defeat pruning by boxes. They are small, since the peer takes seconds on larger ones. */
async function shapeRows(report, options) {
  const random = seededRandom(1);
  const turn = () => [7 * random(), 7 * random(), 7 * random()];
  const ground = (scene) => CreateGround("", { width: 10, height: 10, subdivisions: 24 }, scene);
  const tilted = (scene) =>
    Object.assign(ground(scene), { rotation: new Vector3(0.5, 0, 0.6) }).bakeCurrentTransformIntoVertices();
  const ball = (diameter) => (scene) => CreateSphere("", { diameter, segments: 16 }, scene);
  const pipe = (diameter) => (scene) =>
    CreateCylinder("", { diameter, height: 8, tessellation: 64, subdivisions: 8, cap: 0 }, scene);
  const box = (scene) => CreateBox("", {}, scene);
  for (const [name, makeA, makeB, count, place] of [
    ["two boxes", box, box, 64, () => [new Vector3(3 * random(), 2, random()), turn()]],
    ["parallel faces", ground, ground, 2, () => [new Vector3(random(), 1, random()), [0, 7 * random(), 0]]],
    ["parallel faces, tilted", tilted, tilted, 2, () => [new Vector3(random(), 2, random()), [0, 0, 0]]],
    ["concentric balls", ball(2), ball(1.6), 2, () => [Vector3.Zero(), turn()]],
    ["a pipe in a pipe", pipe(2), pipe(1.6), 2, () => [Vector3.Zero(), [0, 7 * random(), 0]]],
  ]) {
    await report.row(`distance: ${name}`, () =>
      withEmptyScene((scene, rt) => {
        const [a, b] = [makeA(scene), makeB(scene)];
        return distanceRow(
          rt,
          a,
          b,
          Array.from({ length: count }, () => poseOf(b, ...place())),
          options,
        );
      }),
    );
  }
}

/** A model of one mesh, and a copy of it in poses around it. */
function modelRow(rt, { bounds }, options) {
  const random = seededRandom(2);
  const [mesh] = rt.scene.meshes;
  const copy = mesh.createInstance("copy");
  const poses = Array.from({ length: 4 }, () => {
    const away = new Vector3(random() - 0.5, random() - 0.5, random() - 0.5).normalize().scale(0.7 * bounds.diagonal);
    return poseOf(copy, away.addInPlace(mesh.position), [7 * random(), 7 * random(), 7 * random()]);
  });
  return distanceRow(rt, mesh, copy, poses, options);
}

/** The answer is the distance of the last hit, since the peer reports a shared edge twice. */
function allHitsRow(rt, model, options) {
  const bvh = new MeshBVH(bakeModel(model), { strategy: SAH });
  const rays = pickRays(model, queryCount(options) / 4);
  const theirs = rays.map(
    ({ origin, direction }) => new three.Ray(new three.Vector3().copy(origin), new three.Vector3().copy(direction)),
  );
  const askPeer = (i) => bvh.raycast(theirs[i], three.DoubleSide).sort((a, b) => a.distance - b.distance);
  const last = (hits) => hits.at(-1)?.distance ?? -1;
  return compareQueries(
    model,
    rays.length,
    options,
    (i) => last(rt.castRayAll(rays[i])),
    (i) => last(askPeer(i)),
  ).then((row) => ({ ...row, minRatio: undefined }));
}

async function clashRow(rt, tolerance, { clock }) {
  let [count, last, longest] = [0, performance.now(), 0];
  const timer = setInterval(() => (longest = Math.max(longest, -last + (last = performance.now()))), 0);
  const value = await elapsed(async () => (count = (await FindClashesAsync(rt, { tolerance })).length), clock);
  clearInterval(timer);
  return { value, unit: "ms", note: `${format(count)} clashes; the longest stall is ${format(longest)} ms` };
}

/** A cube of touching boxes, of which one in a hundred has slipped. */
function stackRow(side, { clock, rounds }) {
  return withEmptyScene(async (scene, rt) => {
    const place = (_, i) => [(i % side) + (i % 100 ? 0 : 0.1), Math.floor(i / side) % side, Math.floor(i / side ** 2)];
    const places = Array.from({ length: side ** 3 }, place);
    CreateBox("", {}, scene).thinInstanceSetBuffer(
      "matrix",
      Float32Array.from(places.flatMap((one) => [...translations(one)])),
    );
    const [ms] = await bestOf(Math.min(rounds, 2), () => elapsed(() => FindClashes(rt), clock));
    return { value: (1000 * ms) / places.length, unit: "µs", note: "for each box" };
  });
}

/** The queries of a CAD viewer that go beyond one hit or one pair of triangles. */
export async function cpuClashes(report, options) {
  report.table("Distances and all hits, beside three-mesh-bvh, and clashes");
  await shapeRows(report, options);
  for (const name of options.select("dragon", "saw", "car", "town-hall")) {
    const run = (scene, model) =>
      withPlugin(scene, async (rt) => {
        await report.row(`${name}: all hits`, () => allHitsRow(rt, model, options));
        if (model.instances.length === 1)
          await report.row(`${name}: distance to a copy`, () => modelRow(rt, model, options));
        else await report.row(`${name}: clashes`, () => clashRow(rt, TOLERANCE * model.bounds.diagonal, options));
      });
    await report.guard(name, () => withScene(name, options, run));
  }
  for (const side of options.small ? [4] : [10, 30]) {
    await report.row(`clashes among ${format(side ** 3)} stacked boxes`, () => stackRow(side, options));
  }
}
