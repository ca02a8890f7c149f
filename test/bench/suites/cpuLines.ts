import { FreeCamera } from "@babylonjs/core/Cameras/freeCamera.js";
import { Material } from "@babylonjs/core/Materials/material.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { BufferAttribute, BufferGeometry, LineSegments, Points, Raycaster } from "three";
import { LineSegmentsBVH, PointsBVH } from "three-mesh-bvh";
import { SnapToEdge, SnapToVertex } from "../../../src/pure.js";
import { createLines } from "../../support/lines.js";
import { seededRandom } from "../../support/random.js";
import { createNullEngine, createScene } from "../../support/scenes.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";
import { pick, withPlugin, withScene } from "./pickingScene.js";

const [WIDTH, HEIGHT] = [1920, 1080];
const HOVERS = 2048;
const SNAPS = 128;
const MICROSECONDS_PER_MS = 1000;
/** Each side hovers for this long in each round. */
const ROUND_MS = 200;
const heightAt = (x, z) => 4 * Math.sin(x / 7) * Math.cos(z / 9) + Math.sin(x + z);

/** The edges of parts that fill a hall: short, in any direction, and many deep along each ray. */
function edges(count, random) {
  const positions = new Float32Array(6 * count);
  for (let at = 0; at < positions.length; at += 6) {
    for (let axis = 0; axis < 3; axis++) {
      positions[at + axis] = (random() - 0.5) * (axis === 1 ? 20 : 100);
      positions[at + 3 + axis] = positions[at + axis] + random() - 0.5;
    }
  }
  return positions;
}

/** A laser scan of hills, in no order. */
function scan(count, random) {
  const positions = new Float32Array(3 * count);
  for (let at = 0; at < positions.length; at += 3) {
    const [x, z] = [(random() - 0.5) * 100, (random() - 0.5) * 100];
    positions[at] = x;
    positions[at + 1] = heightAt(x, z) + 0.02 * random();
    positions[at + 2] = z;
  }
  return positions;
}

const WORKLOADS = [
  { name: "segments", count: 1e6, fillMode: Material.LineListDrawMode, generate: edges },
  { name: "points", count: 1e6, fillMode: Material.PointListDrawMode, generate: scan },
  { name: "points", count: 1e7, fillMode: Material.PointListDrawMode, generate: scan },
];

/** Answers all the items again and again. Gives the µs of one in the best pass, and the answers. */
function repeat(items, answer, clock) {
  let [best, answers] = [Infinity, []];
  for (const end = clock() + ROUND_MS; clock() < end;) {
    const start = clock();
    answers = items.map(answer);
    best = Math.min(best, clock() - start);
  }
  return { time: (best / items.length) * MICROSECONDS_PER_MS, answers };
}

/** three-mesh-bvh's first hit, within the same threshold. */
function createPeer(positions, isPoints, threshold) {
  const geometry = new BufferGeometry().setAttribute("position", new BufferAttribute(positions, 3));
  const [object, bvh] = isPoints
    ? [new Points(geometry), new PointsBVH(geometry)]
    : [new LineSegments(geometry), new LineSegmentsBVH(geometry)];
  const raycaster = Object.assign(new Raycaster(), { firstHitOnly: true });
  raycaster.params.Line.threshold = raycaster.params.Points.threshold = threshold;
  return ({ origin, direction }) => {
    raycaster.set(origin, direction);
    return bvh.raycastObject3D(object, raycaster)[0]?.distance ?? -1;
  };
}

/** The peer measures to the ray's nearest point, and Babylon to the line's, so they may choose different near hits. */
function compare(ours, theirs, threshold) {
  const differing = ours.filter((t, i) => t < 0 !== theirs[i] < 0 || Math.abs(t - theirs[i]) > threshold / 10).length;
  return { differing, total: ours.length, agree: differing === 0 };
}

async function snapRow(rt, snap, pixels, { rounds, clock }) {
  let last;
  const some = pixels.slice(0, SNAPS);
  const [value] = await bestOf(rounds, () => (last = repeat(some, (pixel) => snap(rt, pixel), clock)).time);
  return { value, unit: "µs", note: `${format((100 * last.answers.filter(Boolean).length) / SNAPS)}% find one` };
}

async function rows(report, options, scene, { name, count, fillMode, generate }) {
  const { clock, rounds } = options;
  const random = seededRandom(1);
  const label = `${format(count / 1e6)} M ${name}`;
  const positions = generate(count, random);
  // Babylon's default.
  const threshold = 0.1;
  createLines(scene, fillMode, positions);
  const pixels = Array.from({ length: HOVERS }, () => ({ x: random() * WIDTH, y: random() * HEIGHT }));
  const rt = scene.enableRayTracing();
  const build = await options.time(() => rt.whenReadyAsync());
  let peerPick;
  const hasPeer = options.withPeer && count <= options.peerTriangles;
  const isPoints = fillMode === Material.PointListDrawMode;
  const peerBuild = hasPeer
    ? await options.time(() => (peerPick = createPeer(positions, isPoints, threshold)))
    : undefined;
  const bytes = rt.getStatistics().cpuBytes / count;
  report.add({ name: `${label}, build`, value: build, peer: peerBuild, unit: "ms", note: `${format(bytes)} B each` });

  await report.row(`${label}, scene.pick`, async () => {
    let last;
    const [value] = await bestOf(rounds, () => (last = repeat(pixels, ({ x, y }) => scene.pick(x, y).hit, clock)).time);
    return {
      value,
      unit: "µs",
      atMost: 100,
      note: `${format((100 * last.answers.filter(Boolean).length) / HOVERS)}% hit`,
    };
  });
  const snap = isPoints ? SnapToVertex : SnapToEdge;
  await report.row(`${label}, ${isPoints ? "SnapToVertex" : "SnapToEdge"}`, () => snapRow(rt, snap, pixels, options));
  if (hasPeer) {
    await report.row(`${label}, scene.pickWithRay`, async () => {
      const rays = pixels.map(({ x, y }) => scene.pick(x, y).ray);
      let ours, theirs;
      const [value, peer] = await bestOf(
        rounds,
        () => (ours = repeat(rays, (ray) => pick(scene, ray), clock)).time,
        () => (theirs = repeat(rays, peerPick, clock)).time,
      );
      return { value, peer, unit: "µs", minRatio: 2, answers: compare(ours.answers, theirs.answers, threshold) };
    });
  }
}

/** Snaps on a model that fills the picture, and on the same from so far that it is a few dozen pixels wide. */
async function modelRows(report, options, name, scene, rt) {
  const { min, max } = scene.getWorldExtends();
  const [centre, size] = [Vector3.Center(min, max), Vector3.Distance(min, max)];
  const camera = (scene.activeCamera = new FreeCamera("view", centre.clone(), scene));
  Object.assign(camera, { minZ: size / 100, maxZ: 100 * size });
  scene.getEngine().getRenderWidth = () => WIDTH;
  scene.getEngine().getRenderHeight = () => HEIGHT;
  for (const distance of [1, 20]) {
    camera.position = centre.add(new Vector3(0.6, 0.4, -0.7).scale(distance * size));
    camera.setTarget(centre);
    const random = seededRandom(2);
    const around = (side) => side / 2 + ((random() - 0.5) * HEIGHT) / 2 / distance;
    const pixels = Array.from({ length: SNAPS }, () => ({ x: around(WIDTH), y: around(HEIGHT) }));
    for (const [title, snap] of Object.entries({ SnapToVertex, SnapToEdge })) {
      await report.row(`${name}, ${distance > 1 ? "far" : "near"}, ${title}`, () => snapRow(rt, snap, pixels, options));
    }
  }
}

/** Hovers over lines and point clouds, on a NullEngine. */
export async function cpuLines(report, options) {
  report.table("Lines and points: hovers, beside three-mesh-bvh's first hit");
  for (const workload of WORKLOADS) {
    const scene = createScene(createNullEngine({ renderWidth: WIDTH, renderHeight: HEIGHT }));
    scene.activeCamera = new FreeCamera("view", new Vector3(10, 45, -55), scene);
    scene.activeCamera.setTarget(new Vector3(0, 0, -10));
    const count = options.small ? workload.count / 100 : workload.count;
    await report.guard(workload.name, () => rows(report, options, scene, { ...workload, count }));
    scene.getEngine().dispose();
  }
  report.table("Snapping within 10 pixels to what is visible");
  for (const name of options.select("dragon", "town-hall")) {
    const measure = (scene) => withPlugin(scene, (rt) => modelRows(report, options, name, scene, rt));
    await report.guard(name, () => withScene(name, options, measure));
  }
}
