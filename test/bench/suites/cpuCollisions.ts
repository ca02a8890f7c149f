import "@babylonjs/core/Collisions/collisionCoordinator.js";
import { Vector3 } from "@babylonjs/core/Maths/math.vector.js";
import { Mesh } from "@babylonjs/core/Meshes/mesh.js";
import { MeshBuilder } from "@babylonjs/core/Meshes/meshBuilder.js";
import { RayTracedCharacterController } from "../../../src/pure.js";
import { seededRandom } from "../../support/random.js";
import { format } from "../harness/report.js";
import { bestOf } from "../harness/timing.js";
import { createNullEngine } from "../models/babylonScene.js";
import { loadUserScene } from "../models/userScene.js";

/** The least ratio to stock. */
const TARGETS = { sponza: 100, dragon: 100, car: 20, saw: 20, "town-hall": 20, boxes: 1 };
/** The ellipsoid's radius across, in diagonals of the model. It is twice as tall. In Sponza this is a person. */
const RADIUS = 0.012;
const MOVES = 1024;
/** On real models stock makes one move in this many. */
const STOCK_STRIDE = 19;
/** Each side moves for this long in each round. Or once through. */
const ROUND_MS = 100;

/** Each gives the start and the displacement of its moves. `move` makes one, and returns where it ends. */
const WORKLOADS = {
  /** Bodies fall, walk a fifth of their radius in each frame, and turn now and then. */
  walking({ anywhere, anyWay, radius, move }) {
    const moves = [];
    for (let tries = 0; moves.length < MOVES; tries++) {
      let position = move(anywhere(), new Vector3(0, -radius / RADIUS, 0), false);
      if (!move.hasHit && tries < 100 * MOVES) continue;
      const step = anyWay()
        .multiplyByFloats(1, 0, 1)
        .normalize()
        .addInPlaceFromFloats(0, -0.5, 0)
        .scale(radius / 5);
      for (let frame = 0; frame < 4; frame++) {
        moves.push([position, step]);
        position = move(position, step);
      }
    }
    return moves;
  },
  /** They start anywhere in the bounds, within the model too, and go two radii in any direction. */
  "from random points": ({ anywhere, anyWay, radius }) =>
    Array.from({ length: MOVES }, () => [anywhere(), anyWay().scale(2 * radius)]),
};

function createMover(scene, radius) {
  const body = new Mesh("body", scene);
  body.ellipsoid.set(radius, 2 * radius, radius);
  for (const mesh of scene.meshes) {
    mesh.computeWorldMatrix(true);
    mesh.checkCollisions = mesh !== body;
  }
  const move = (position, displacement, slides = true) => {
    body.position.copyFrom(position);
    body.computeWorldMatrix(true);
    body.moveWithCollisions(displacement, slides);
    move.hasHit = !!body.collider.collidedMesh;
    return body.position.clone();
  };
  return move;
}

/** The µs of one call of `ask` in the best pass over `count`, and the last answers. */
function time(count, ask, clock) {
  let best = Infinity;
  const answers = new Array(count);
  for (const end = clock() + ROUND_MS; clock() < end;) {
    const start = clock();
    for (let i = 0; i < count; i++) answers[i] = ask(i);
    best = Math.min(best, clock() - start);
  }
  return { time: (1000 * best) / count, answers };
}

/** Stock answers only every `stride`-th question. */
async function compare(count, stride, askOurs, askStock, rounds, clock) {
  let ours, stock;
  const [value, peer] = await bestOf(
    rounds,
    () => (ours = time(count, askOurs, clock)).time,
    () => (stock = time(Math.ceil(count / stride), (i) => askStock(i * stride), clock)).time,
  );
  const differing = stock.answers.filter((answer, i) => String(answer) !== String(ours.answers[i * stride])).length;
  return { value, peer, unit: "µs", answers: { differing, total: stock.answers.length, agree: differing === 0 } };
}

async function measure(report, engine, name, options) {
  const { scene, model } = await loadUserScene(engine, name, options);
  const stockScene = (await loadUserScene(engine, name, options)).scene;
  const { centre, size, diagonal } = model.bounds;
  const radius = RADIUS * diagonal;
  const [move, moveStock] = [scene, stockScene].map((one) => createMover(one, radius));
  const rt = scene.enableRayTracing();
  await rt.whenReadyAsync();
  const random = seededRandom(1);
  const anywhere = () => Vector3.FromArray(centre.map((middle, axis) => middle + (random() - 0.5) * size[axis]));
  const anyWay = () => new Vector3(random() - 0.5, random() - 0.5, random() - 0.5).normalize();
  for (const [workload, makeMoves] of Object.entries(WORKLOADS)) {
    const moves = makeMoves({ anywhere, anyWay, radius, move });
    const hitCount = moves.filter((one) => (move(...one), move.hasHit)).length;
    const [stride, rounds] = name === "boxes" ? [1, 4 * options.rounds] : [STOCK_STRIDE, Math.min(options.rounds, 2)];
    const ask = (mover) => (i) => mover(...moves[i]);
    const row = await compare(MOVES, stride, ask(move), ask(moveStock), rounds, options.clock);
    const note = `${format((100 * hitCount) / MOVES)}% collide`;
    report.add({ name: `${name}, ${workload}`, ...row, minRatio: TARGETS[name], note });
  }
  if (name === "sponza" || name === "town-hall") report.add(characterRow(name, rt, centre, radius, anyWay, options));
  if (name === "dragon")
    await report.row("dragon, MeshBuilder.CreateDecal", () => decalRow(rt, stockScene, anywhere, radius, options));
}

/** It drops from the centre, and then walks its height in a second, turns twice a second and jumps now and then. */
function characterRow(name, rt, centre, radius, anyWay, { clock }) {
  const height = 4 * radius;
  const character = new RayTracedCharacterController(rt, { height, gravity: 5 * height });
  const ways = Array.from({ length: MOVES / 32 }, () => anyWay().multiplyByFloats(1, 0, 1).normalize().scale(height));
  const update = (i) => {
    if (i === 0) character.position.fromArray(centre);
    if (i % 128 === 0) character.jump(2 * height);
    character.update(ways[i >> 5], 1 / 64);
    return character.isGrounded;
  };
  time(MOVES, update, clock);
  const { time: value, answers } = time(MOVES, update, clock);
  const note = `${format((100 * answers.filter(Boolean).length) / MOVES)}% on the ground`;
  return { name: `${name}, a character's update`, value, unit: "µs", note };
}

function decalRow(rt, stockScene, anywhere, radius, options) {
  const hits = Array.from({ length: 2 }, () => rt.closestPoint(anywhere()));
  const stick = (scene) => (i) => {
    const { pickedMesh, pickedPoint: position } = hits[i];
    const source = scene.meshes[rt.scene.meshes.indexOf(pickedMesh)];
    const size = Vector3.One().scale(2 * radius);
    const decal = MeshBuilder.CreateDecal("decal", source, { position, normal: hits[i].getNormal(true), size });
    const positions = decal.getVerticesData("position");
    decal.dispose();
    return positions;
  };
  return compare(hits.length, 1, stick(rt.scene), stick(stockScene), 2, options.clock);
}

/** `moveWithCollisions` with the plugin and without it, on two copies of a scene. The positions must be identical. */
export async function cpuCollisions(report, options) {
  report.table("CPU: moveWithCollisions, beside stock");
  for (const name of options.select(...Object.keys(TARGETS))) {
    const engine = createNullEngine();
    await report.guard(name, () => measure(report, engine, name, options));
    engine.dispose();
  }
}
